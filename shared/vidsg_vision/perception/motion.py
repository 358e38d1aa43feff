"""What changes from one frame to the next: how much, whether it is a cut, and whether it is nothing at all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vidsg_vision.backbones.changes import block_colours, changed_patches, faintly_changed_patches, is_cut
from vidsg_vision.backbones.patches import PatchGrid

FINE_GRID, MOTION_GRID = PatchGrid(24, 24), PatchGrid(12, 12)
FLICKER_SHARE = 0.015  # of the frame
LEAST_FLICKERS = 4


class Change(NamedTuple):
    motion: float  # the share of the frame that differs from the one before
    is_cut: bool
    is_still: bool  # Not even a faint change has added up since the last frame that was not still.


class MotionMeter:
    def __init__(self) -> None:
        self._before: np.ndarray | None = None  # the last frame's coarse colours
        self._reference: np.ndarray | None = None  # the fine colours of the last frame that was not still
        self._flickers = np.zeros(FINE_GRID.rows * FINE_GRID.columns, int)  # small changes since the last large one

    def measure(self, pixels: np.ndarray, is_deserted: Callable[[], bool] = lambda: False) -> Change:
        """Where nobody is, a few patches that keep changing in one place, such as a clock's, count as still."""
        fine = block_colours(pixels, FINE_GRID)
        if self._reference is not None:
            faint = faintly_changed_patches(fine, self._reference)
            is_small = faint.mean() <= FLICKER_SHARE
            if not faint.any() or (is_small and self._flickers[faint].min() >= LEAST_FLICKERS and is_deserted()):
                return Change(0.0, is_cut=False, is_still=True)
            self._flickers = (self._flickers + faint) * is_small
        before, self._before, self._reference = self._before, block_colours(pixels, MOTION_GRID), fine
        if before is None:
            return Change(0.0, is_cut=False, is_still=False)
        changed = changed_patches(self._before, before)
        return Change(float(changed.mean()), is_cut(self._before, before, changed), is_still=False)

    def forget_reference(self) -> None:
        """The next frame counts as changed."""
        self._reference, self._flickers = None, 0 * self._flickers
