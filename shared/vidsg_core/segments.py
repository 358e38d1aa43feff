"""Stretches of a video, each with one embedding."""

from dataclasses import dataclass

import numpy as np

from vidsg_core.arrays import Table


@dataclass
class Segments(Table):
    starts_s: np.ndarray  # [N]
    ends_s: np.ndarray  # [N]
    embeddings: np.ndarray  # [N, D], unit length
