"""What a detector finds in one picture."""

from dataclasses import dataclass

import numpy as np

from vidsg_core.arrays import Table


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
