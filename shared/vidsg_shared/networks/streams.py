"""A backbone run over a video's frames, computing only the patches that changed."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from vidsg_shared.networks.devices import device
from vidsg_shared.networks.patches import PatchGrid, resize_to_patches
from vidsg_shared.networks.runtime import Runtime
from vidsg_shared.networks.settings import network_settings

# A patch has changed when one colour of one of its 4 x 4 blocks has, so a small moving hand counts.
BLOCKS_PER_SIDE = 4
CHANGE_LEVELS = 28  # of 255, in a picture of at least the usual contrast
USUAL_CONTRAST = 60
CALL_COST = 0.12  # Reading the weights costs as much as this share of the patches.
# Past this share it is a cut or a pan, and what seems unchanged is so by chance.
REFRESH_SHARE = 0.85

# changed patches [N] -> the patches [N] whose outputs describe what changed
Dependants = Callable[[np.ndarray], np.ndarray]


def block_colours(pixels: np.ndarray, grid: PatchGrid) -> np.ndarray:
    """uint8 [H, W, 3] -> int16 [patches, blocks * 3]"""
    return resize_to_patches(torch.from_numpy(pixels), grid, BLOCKS_PER_SIDE, "bilinear").numpy().astype(np.int16)


def changed_patches(colours: np.ndarray, earlier: np.ndarray, levels: float = CHANGE_LEVELS) -> np.ndarray:
    contrast = np.clip(colours[:, ::5].std() / USUAL_CONTRAST, 0.3, 1)  # In a dim room every change is faint.
    return np.abs(colours - earlier).max(axis=1) > levels * contrast


def reuses_tokens() -> bool:
    # A GPU is quicker on a batch of whole frames than on scraps of one.
    return network_settings().reuse and device().type == "cpu"


class Allowance:
    """Holds a pass to so many whole pictures a second: a steady scene gets every frame, and a busy one fewer."""

    def __init__(self, pictures_per_s: float) -> None:
        self._cost_s, self._due_s = 1 / pictures_per_s, 0.0

    def permits(self, time_s: float) -> bool:
        return time_s >= self._due_s or not reuses_tokens()

    def spend(self, time_s: float, computed_share: float) -> None:
        if computed_share:
            self._due_s = max(self._due_s, time_s - self._cost_s / 2) + self._cost_s * (computed_share + CALL_COST)


class PictureStream:
    """Unchanged patches keep their outputs, and their keys and values still inform the changed ones."""

    def __init__(self, runtime: Runtime, grid: PatchGrid, levels: float, dependants: Dependants | None = None) -> None:
        self._runtime, self._grid, self._levels, self._dependants = runtime, grid, levels, dependants
        self._cells = grid.cells(runtime.grid_side)
        self._session = runtime.session(len(self._cells)) if reuses_tokens() else None
        self._colours: np.ndarray | None = None  # of each patch when it was last computed, so drift adds up
        self._outputs = np.empty(0)
        self.computed_share = 1.0  # of the last picture's patches

    def run(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Outputs [N, O] for each picture. One in which nothing changed gets the same array again."""
        if self._session is not None:
            return [self._update(pixels) for pixels in pictures]
        if not pictures:
            return []
        patches = torch.stack([self._patches(pixels) for pixels in pictures])
        return list(self._runtime.run_whole(patches, self._cells))

    def _patches(self, pixels: np.ndarray) -> torch.Tensor:
        picture = torch.from_numpy(pixels)
        if device().type == "cuda":
            picture = picture.pin_memory().to(device(), non_blocking=True)
        return resize_to_patches(picture, self._grid, self._runtime.patch_px)

    def _update(self, pixels: np.ndarray) -> np.ndarray:
        assert self._session is not None
        colours, everything = block_colours(pixels, self._grid), np.ones(len(self._cells), bool)
        stale = everything if self._colours is None else changed_patches(colours, self._colours, self._levels)
        if stale.mean() > REFRESH_SHARE:
            stale = everything
        elif stale.any() and self._dependants:
            stale |= self._dependants(stale)
        self.computed_share = float(stale.mean())
        if stale.any():
            inputs = (self._patches(pixels).numpy()[stale], self._cells.numpy()[stale], np.flatnonzero(stale))
            computed = self._session(*map(torch.from_numpy, inputs))
            if self._colours is None:
                self._colours, self._outputs = colours, computed
            else:
                self._outputs = self._outputs.copy()
                self._colours[stale], self._outputs[stale] = colours[stale], computed
        return self._outputs
