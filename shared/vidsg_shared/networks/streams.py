"""A backbone run over a video's frames, computing only the patches that changed."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn import functional

from vidsg_shared.networks.devices import device
from vidsg_shared.networks.patches import PatchGrid, cut_patches
from vidsg_shared.networks.runtime import Runtime
from vidsg_shared.networks.settings import network_settings

# A patch has changed when one colour of one of its 4 x 4 blocks has, so a small moving hand counts.
BLOCKS_PER_SIDE = 4
CHANGE_LEVELS = 28
# Past this share it is a cut or a pan, and what seems unchanged is so by chance.
REFRESH_SHARE = 0.85

# (outputs so far [N, O], changed patches [N]) -> patches [N] whose outputs depend on the changed ones
Dependants = Callable[[np.ndarray, np.ndarray], np.ndarray]


def block_colours(pixels: np.ndarray, grid: PatchGrid) -> np.ndarray:
    """uint8 [H, W, 3] -> int16 [patches, blocks * 3]"""
    size = (grid.rows * BLOCKS_PER_SIDE, grid.columns * BLOCKS_PER_SIDE)
    channels = torch.from_numpy(pixels)[None].permute(0, 3, 1, 2)
    small = (
        functional.interpolate(channels, size, mode="bilinear", antialias=True)[0].permute(1, 2, 0).numpy()
    )
    by_patch = small.reshape(grid.rows, BLOCKS_PER_SIDE, grid.columns, -1).transpose(0, 2, 1, 3)
    return by_patch.reshape(grid.rows * grid.columns, -1).astype(np.int16)


def changed_patches(colours: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    return np.abs(colours - earlier).max(axis=1) > CHANGE_LEVELS


def reuses_tokens() -> bool:
    # A GPU is quicker on a batch of whole frames than on scraps of one.
    return network_settings().reuse and device().type == "cpu"


class PictureStream:
    """Unchanged patches keep their outputs, and their keys and values still inform the changed ones."""

    def __init__(self, runtime: Runtime, grid: PatchGrid, dependants: Dependants | None = None) -> None:
        self._runtime, self._grid, self._dependants = runtime, grid, dependants
        self._cells = grid.cells(runtime.grid_side)
        self._session = runtime.session(len(self._cells)) if reuses_tokens() else None
        self._colours: np.ndarray | None = None  # of each patch when it was last computed, so drift adds up
        self._outputs = np.empty(0)

    def run(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Outputs [N, O] for each picture. One in which nothing changed gets the same array again."""
        if self._session is not None:
            return [self._update(pixels) for pixels in pictures]
        if not pictures:
            return []
        patches = torch.cat([self._patches(pixels) for pixels in pictures])
        return list(self._runtime.run_whole(patches, self._cells))

    def _patches(self, pixels: np.ndarray) -> torch.Tensor:
        picture = torch.from_numpy(pixels)[None]
        if device().type == "cuda":
            picture = picture.pin_memory().to(device(), non_blocking=True)
        return cut_patches(picture, self._grid, self._runtime.patch_px)

    def _update(self, pixels: np.ndarray) -> np.ndarray:
        assert self._session is not None
        colours = block_colours(pixels, self._grid)
        stale = (
            np.ones(len(colours), bool) if self._colours is None else changed_patches(colours, self._colours)
        )
        if self._colours is None or stale.mean() > REFRESH_SHARE:
            self._colours = colours
            self._outputs = self._session(self._patches(pixels)[0], self._cells, torch.arange(len(colours)))
        elif stale.any():
            if self._dependants:
                stale |= self._dependants(self._outputs, stale)
            slots = torch.from_numpy(np.flatnonzero(stale))
            self._colours[stale] = colours[stale]
            self._outputs = self._outputs.copy()
            self._outputs[stale] = self._session(self._patches(pixels)[0, slots], self._cells[slots], slots)
        return self._outputs
