"""A backbone run over a video's frames, computing only the patches that changed."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch

from vidsg_shared.networks.devices import device
from vidsg_shared.networks.patches import PatchGrid, resize_to_patches
from vidsg_shared.networks.runtime import Runtime, Session
from vidsg_shared.networks.settings import network_settings
from vidsg_shared.tables import unit

# A patch has changed when one colour of one of its 4 x 4 blocks has, so a small moving hand counts.
BLOCKS_PER_SIDE = 4
CHANGE_LEVELS = 28  # of 255, in a picture of at least the usual contrast
USUAL_CONTRAST = 60
# Past this share it is a cut or a pan, and what seems unchanged is so by chance.
REFRESH_SHARE = 0.85
# Unchanged patches are seen in a context that goes out of date, so this many partial passes end in a whole one.
REFRESH_AFTER = 6
# The runtime compiles kernels for each new number of patches, so the next most changed ones round it up.
COUNT_STEP = 12
CUT_SHARE = 0.7
CUT_CORRELATION = 0.3

# changed patches [N] -> the patches [N] whose outputs describe what changed
Dependants = Callable[[np.ndarray], np.ndarray]


def block_colours(pixels: np.ndarray, grid: PatchGrid) -> np.ndarray:
    """uint8 [H, W, 3] -> int16 [patches, blocks * 3]"""
    return resize_to_patches(torch.from_numpy(pixels), grid, BLOCKS_PER_SIDE, "bilinear").numpy().astype(np.int16)


def _changes(colours: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """[patches], above 1 for those that have changed."""
    contrast = np.clip(colours[:, ::5].std() / USUAL_CONTRAST, 0.3, 1)  # In a dim room every change is faint.
    return np.abs(colours - earlier).max(axis=1) / (CHANGE_LEVELS * contrast)


def changed_patches(colours: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    return _changes(colours, earlier) > 1


def is_cut(colours: np.ndarray, earlier: np.ndarray) -> bool:
    """Most of the picture changed, and to something unrelated: a shaken camera or a light switched on is no cut."""
    if changed_patches(colours, earlier).mean() < CUT_SHARE:
        return False
    pictures = (picture.reshape(-1, 3) for picture in (colours, earlier))
    now, then = (unit((picture - picture.mean(axis=0)).ravel()) for picture in pictures)
    return bool(now @ then < CUT_CORRELATION)


def reuses_tokens() -> bool:
    # A GPU is quicker on a batch of whole frames than on scraps of one.
    return network_settings().reuse and device().type == "cpu"


class PictureStream:
    """Unchanged patches keep their outputs, and their keys and values still inform the changed ones."""

    def __init__(self, runtime: Runtime, grid: PatchGrid, dependants: Dependants | None = None) -> None:
        self._runtime, self._grid, self._dependants = runtime, grid, dependants
        self._cells = grid.cells(runtime.grid_side)
        self._colours: np.ndarray | None = None  # of each patch when it was last computed, so drift adds up
        self._outputs = np.empty(0)
        self._partial_passes = 0
        self.computed_share = 1.0  # of the last picture's patches

    def run(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Outputs [N, O] for each picture. One in which nothing changed gets the same array again."""
        return [self._update(pixels) for pixels in pictures] if reuses_tokens() else self.run_whole(pictures)

    def run_whole(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        if not pictures:
            return []
        patches = torch.stack([self._patches(pixels) for pixels in pictures])
        return list(self._runtime.run_whole(patches, self._cells))

    @cached_property
    def _session(self) -> Session:
        return self._runtime.session(len(self._cells))

    def _patches(self, pixels: np.ndarray) -> torch.Tensor:
        picture = torch.from_numpy(pixels)
        if device().type == "cuda":
            picture = picture.pin_memory().to(device(), non_blocking=True)
        return resize_to_patches(picture, self._grid, self._runtime.patch_px)

    def _update(self, pixels: np.ndarray) -> np.ndarray:
        colours = block_colours(pixels, self._grid)
        slots = np.arange(len(colours)) if self._colours is None else self._stale(_changes(colours, self._colours))
        self.computed_share = len(slots) / len(colours)
        if len(slots):
            inputs = (self._patches(pixels).numpy()[slots], self._cells.numpy()[slots], slots)
            computed = self._session(*map(torch.from_numpy, inputs))
            if self._colours is None:
                self._colours, self._outputs = colours, computed
            else:
                self._outputs = self._outputs.copy()
                self._colours[slots], self._outputs[slots] = colours[slots], computed
        return self._outputs

    def _stale(self, changes: np.ndarray) -> np.ndarray:
        """The patches to compute."""
        stale = changes > 1
        if not stale.any():
            return np.empty(0, int)
        self._partial_passes += 1
        if stale.mean() > REFRESH_SHARE or self._partial_passes > REFRESH_AFTER:
            self._partial_passes = 0
            return np.arange(len(stale))
        if self._dependants:
            stale |= self._dependants(stale)
        count = -(-stale.sum() // COUNT_STEP) * COUNT_STEP
        return np.sort(np.argsort(-(changes + stale), kind="stable")[:count])
