"""Which patches of a picture differ from an earlier one."""

import numpy as np
import torch

from vidsg_core import boxes
from vidsg_core.arrays import unit
from vidsg_vision.backbones.patches import PatchGrid, resize

# A patch has changed when one colour of one of its 4 x 4 blocks has, so a small moving hand counts.
BLOCKS_PER_SIDE = 4
CHANGE_LEVELS = 28  # of 255, in a picture of at least the usual contrast
FAINT_CHANGE_LEVELS = 14
USUAL_CONTRAST = 60
CUT_SHARE = 0.7
CUT_CORRELATION = 0.3


def block_colours(pixels: np.ndarray, grid: PatchGrid) -> np.ndarray:
    """uint8 [H, W, 3] -> int16 [rows * 4, columns * 4, 3]"""
    return resize(torch.from_numpy(pixels), grid, BLOCKS_PER_SIDE, "bilinear").numpy().astype(np.int16)


def _by_patch(differences: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The largest in each patch [patches], as it would be at the usual contrast: in a dim room all are faint."""
    rows, columns = (side // BLOCKS_PER_SIDE for side in colours.shape[:2])
    largest = differences.reshape(rows, BLOCKS_PER_SIDE, -1).max(axis=1).reshape(rows * columns, -1).max(axis=1)
    return largest / np.clip(colours.ravel()[::5].std() / USUAL_CONTRAST, 0.3, 1)


def changed_patches(colours: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    return _by_patch(np.abs(colours - earlier), colours) > CHANGE_LEVELS


def faintly_changed_patches(colours: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    return _by_patch(np.abs(colours - earlier), colours) > FAINT_CHANGE_LEVELS


def _largest_around(colours: np.ndarray) -> np.ndarray:
    padded = np.pad(colours, ((1, 1), (1, 1), (0, 0)), "edge")
    rows = np.maximum(np.maximum(padded[:-2], padded[1:-1]), padded[2:])
    return np.maximum(np.maximum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def _unexplained(colours: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far each block's colour is from any that `other` has within a block of it."""
    return np.maximum(colours - _largest_around(other), -_largest_around(-other) - colours)


def urgency(colours: np.ndarray, earlier: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """[patches], above 1 for those to compute anew.

    In the `watched` patches a faint change is enough. Elsewhere the tremor of a camera in the hand is none.
    """
    beyond_tremor = np.maximum(_unexplained(colours, earlier), _unexplained(earlier, colours))
    return np.where(
        watched,
        _by_patch(np.abs(colours - earlier), colours) / FAINT_CHANGE_LEVELS,
        _by_patch(beyond_tremor, colours) / CHANGE_LEVELS,
    )


def changed_share(areas: np.ndarray, changed: np.ndarray, grid: PatchGrid) -> np.ndarray:
    """How much [N] of each box lies on the `changed` patches of a grid."""
    return boxes.covered(areas[:, None], boxes.grid_boxes(*grid)[changed]).sum(axis=1)


def is_cut(colours: np.ndarray, earlier: np.ndarray, changed: np.ndarray) -> bool:
    """Most of the picture `changed`, and to something unrelated: a shaken camera or a light switched on is no cut."""
    if changed.mean() < CUT_SHARE:
        return False
    now, then = (unit((picture - picture.mean(axis=(0, 1))).ravel()) for picture in (colours, earlier))
    return bool(now @ then < CUT_CORRELATION)
