"""What is kept of one frame."""

from dataclasses import dataclass

import numpy as np

from vidsg_shared import boxes
from vidsg_shared.tables import Table


@dataclass
class Regions(Table):
    """Boxes that can be scored against any name later on."""

    boxes: np.ndarray  # [R, 4]
    embeddings: np.ndarray  # [R, C], unit length
    logit_shift: np.ndarray  # [R]
    logit_scale: np.ndarray  # [R]

    def logits(self, queries: np.ndarray) -> np.ndarray:
        """queries [Q, C] -> [R, Q]"""
        return (self.embeddings @ queries.T + self.logit_shift[:, None]) * self.logit_scale[:, None]


@dataclass
class Cells(Table):
    """The encoder's attention pooling, stopped short on a square grid, so that any area can be pooled later."""

    values: np.ndarray  # [G * G, D]
    logits: np.ndarray  # [G * G, heads]

    def coverage(self, areas: np.ndarray) -> np.ndarray:
        """How much of each cell lies in each of the boxes [N, 4]: [N, G * G]."""
        side = round(len(self) ** 0.5)
        return boxes.covered(boxes.grid_boxes(side, side)[None], areas[:, None])

    def pool(self, coverage: np.ndarray) -> np.ndarray:
        """coverage [N, G * G] -> [N, D], to be finished by the encoder."""
        heads = self.logits.shape[1]
        attention = np.exp(self.logits - self.logits.max(axis=0)).T[:, None] * (coverage + 1e-9)  # [H, N, G * G]
        attention /= attention.sum(axis=-1, keepdims=True)
        by_head = self.values.reshape(len(self), heads, -1).transpose(1, 0, 2)  # [H, G * G, D / H]
        return (attention @ by_head).transpose(1, 0, 2).reshape(len(coverage), self.values.shape[1])


@dataclass
class FrameFeatures:
    time_s: float
    regions: Regions
    cells: Cells
