"""An encoder's attention pooling, stopped short so that any part of the picture can be pooled."""

from collections.abc import Callable, Sequence

import numpy as np

from vidsg_core import boxes


class Cells:
    def __init__(self, values: np.ndarray, logits: np.ndarray) -> None:
        """Of a square grid, row by row: values [N, D] and attention logits [N, heads]."""
        side = round(len(values) ** 0.5)
        self._boxes = boxes.grid_boxes(side, side)
        self._weights = np.exp(logits - logits.max(axis=0)) + 1e-20
        self._weighted = (values.reshape(*logits.shape, -1) * self._weights[..., None]).reshape(values.shape)

    def pool(self, areas: np.ndarray) -> np.ndarray:
        """Boxes [B, 4] -> [B, D], for the encoder to finish. The whole frame gives its ordinary embedding."""
        coverage = boxes.covered(self._boxes, areas[:, None]) + 1e-9  # [B, N]
        totals = coverage @ self._weights  # [B, heads]
        return ((coverage @ self._weighted).reshape(*totals.shape, -1) / totals[..., None]).reshape(len(areas), -1)


# Consecutive frames of one video, each uint8 [H, W, 3], and the boxes [B, 4] to watch in them -> each one's cells
EncodeFrames = Callable[[Sequence[np.ndarray], np.ndarray], list[Cells]]
