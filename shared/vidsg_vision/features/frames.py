"""What is kept of one frame."""

from dataclasses import dataclass

import numpy as np

from vidsg_vision.backbones.detections import Detections


@dataclass
class Regions(Detections):
    encoder_embeddings: np.ndarray  # [R, D], unit length: the encoder's embedding, pooled over the box


@dataclass
class FrameFeatures:
    time_s: float
    regions: Regions
    after_cut: bool = False
