"""What changes from one frame to the next: how much, whether it is a cut, and whether it is nothing at all."""

from typing import NamedTuple

import numpy as np

from vidsg_vision.backbones.changes import block_colours, changed_patches, has_faint_change, is_cut
from vidsg_vision.backbones.patches import PatchGrid

FINE_GRID, MOTION_GRID = PatchGrid(24, 24), PatchGrid(12, 12)


class Change(NamedTuple):
    motion: float  # the share of the frame that differs from the one before
    is_cut: bool
    is_still: bool  # Not even a faint change has added up since the last frame that was not still.


class MotionMeter:
    def __init__(self) -> None:
        self._before: np.ndarray | None = None  # the last frame's coarse colours
        self._reference: np.ndarray | None = None  # the fine colours of the last frame that was not still

    def measure(self, pixels: np.ndarray) -> Change:
        fine = block_colours(pixels, FINE_GRID)
        if self._reference is not None and not has_faint_change(fine, self._reference):
            return Change(0.0, is_cut=False, is_still=True)
        before, self._before, self._reference = self._before, block_colours(pixels, MOTION_GRID), fine
        if before is None:
            return Change(0.0, is_cut=False, is_still=False)
        changed = changed_patches(self._before, before)
        return Change(float(changed.mean()), is_cut(self._before, before, changed), is_still=False)

    def forget_reference(self) -> None:
        """The next frame counts as changed."""
        self._reference = None
