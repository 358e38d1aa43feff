"""Reading OWL-ViT's outputs. Its class terms are each box's logit shift and logit scale."""

from functools import cache

import numpy as np
from scipy.special import expit

from vidsg_core import boxes
from vidsg_core.arrays import unit
from vidsg_vision.backbones.detections import Detections
from vidsg_vision.backbones.patches import PatchGrid


def raw_logits(found: Detections, queries: np.ndarray) -> np.ndarray:
    """queries [Q, C] -> the network's own logits [R, Q]"""
    return (found.embeddings @ queries.T + found.class_terms[:, :1]) * found.class_terms[:, 1:]


@cache
def _box_bias(grid: PatchGrid, grid_side: int) -> np.ndarray:
    """Boxes are predicted as offsets, in logits, from one patch's size at the patch's far corner."""
    rows, columns = np.divmod(grid.cells(grid_side).numpy(), grid_side)
    anchors = np.stack([columns + 1, rows + 1, np.ones_like(rows), np.ones_like(rows)], axis=1) / grid_side
    return (np.log(anchors + 1e-4) - np.log1p(-anchors + 1e-4)).astype(np.float32)


def decode_detections(outputs: np.ndarray, grid: PatchGrid, grid_side: int) -> Detections:
    """The backbone's outputs [N, O] for a picture that fills `grid`."""
    to_picture = np.array([grid_side / grid.columns, grid_side / grid.rows] * 2, np.float32)
    centre_and_size = expit(outputs[:, :4] + _box_bias(grid, grid_side)) * to_picture
    shift, raw_scale = outputs[:, -2:].T
    scale = np.where(raw_scale > 0, raw_scale + 1, np.exp(np.minimum(raw_scale, 0)))
    return Detections(
        boxes=boxes.from_centres(centre_and_size[:, :2], centre_and_size[:, 2:]).clip(0, 1),
        embeddings=unit(outputs[:, 4:-2]),
        class_terms=np.column_stack([shift, scale]),
    )
