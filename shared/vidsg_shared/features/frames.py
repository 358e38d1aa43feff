"""What is kept of one frame."""

from dataclasses import dataclass

import numpy as np

from vidsg_shared.tables import Table


@dataclass
class Detections(Table):
    """Boxes that the detector can score against any name later on."""

    boxes: np.ndarray  # [R, 4]
    embeddings: np.ndarray  # [R, C], unit length
    logit_shift: np.ndarray  # [R]
    logit_scale: np.ndarray  # [R]

    def logits(self, queries: np.ndarray) -> np.ndarray:
        """queries [Q, C] -> [R, Q]"""
        return (self.embeddings @ queries.T + self.logit_shift[:, None]) * self.logit_scale[:, None]


@dataclass
class Regions(Detections):
    looks: np.ndarray  # [R, D], unit length: the encoder's embedding, pooled over the box


@dataclass
class FrameFeatures:
    time_s: float
    regions: Regions
    after_cut: bool = False
