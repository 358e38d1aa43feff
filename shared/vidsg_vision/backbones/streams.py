"""A backbone run over a video's frames, computing only the patches that changed."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch

from vidsg_core import boxes
from vidsg_vision.backbones.changes import BLOCKS_PER_SIDE, block_colours, urgency
from vidsg_vision.backbones.devices import device
from vidsg_vision.backbones.patches import PatchGrid, resize_to_patches
from vidsg_vision.backbones.runtime import Runtime, Session
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.vit import COUNT_STEP

# Past this share it is a cut or a pan, and what seems unchanged is so by chance.
REFRESH_SHARE = 0.85
# Unchanged patches are seen in a context that goes out of date, so this many partial passes end in a whole one,
# unless all that ever changed is something small, such as a clock.
REFRESH_AFTER = 16
LEAST_REFRESHED_SHARE = 0.15
WATCHED_SHARE = 0.3  # of a patch, inside a watched box
REACH = 0.03  # of the frame, on each side of a person
NOWHERE = np.zeros((0, 4), np.float32)

# changed patches [N] -> the patches [N] whose outputs describe what changed
Dependants = Callable[[np.ndarray], np.ndarray]


def reuses_tokens() -> bool:
    # A GPU is quicker on a batch of whole frames than on scraps of one.
    return network_settings().reuse and device().type == "cpu"


def within_reach(people: np.ndarray) -> np.ndarray:
    """The boxes [P, 4] in which people handle things, and which are therefore watched."""
    return people + np.array([-REACH, -REACH, REACH, REACH], np.float32)


class PictureStream:
    """Unchanged patches keep their outputs, and their keys and values still inform the changed ones."""

    def __init__(self, runtime: Runtime, grid: PatchGrid) -> None:
        self._runtime, self._grid = runtime, grid
        self._cells = grid.cells(runtime.grid_side)
        self._colours: np.ndarray | None = None  # of each patch when it was last computed, so drift adds up
        self._outputs = np.empty(0)
        self._partial_passes, self._touched = 0, np.zeros(len(self._cells), bool)  # since the last whole pass

    def run_whole(self, pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Outputs [N, O] for each picture, with nothing reused or remembered."""
        if not pictures:
            return []
        patches = torch.stack([self._patches(pixels) for pixels in pictures])
        return list(self._runtime.run_whole(patches, self._cells))

    def stale(self, pixels: np.ndarray, watched: np.ndarray, dependants: Dependants | None = None) -> np.ndarray:
        """The numbers of the patches that `update` has to compute. Faint changes count in the boxes `watched`."""
        everything = np.arange(len(self._cells))
        if self._colours is None:
            return everything
        under = boxes.covered(boxes.grid_boxes(*self._grid)[:, None], watched).max(axis=1, initial=0) > WATCHED_SHARE
        changes = urgency(block_colours(pixels, self._grid), self._colours, under)
        stale = changes > 1
        if not stale.any():
            return everything[:0]
        is_overdue = self._partial_passes >= REFRESH_AFTER and self._touched.mean() > LEAST_REFRESHED_SHARE
        if stale.mean() > REFRESH_SHARE or is_overdue:
            return everything
        if dependants:
            stale |= dependants(stale)
        count = -(-stale.sum() // COUNT_STEP) * COUNT_STEP
        return np.sort(np.argsort(-(changes + stale), kind="stable")[:count])

    def update(self, pixels: np.ndarray, stale: np.ndarray) -> np.ndarray:
        """Outputs [N, O]. With nothing `stale`, the same array as before."""
        if not len(stale):
            return self._outputs
        inputs = (self._patches(pixels).numpy()[stale], self._cells.numpy()[stale], stale)
        computed, colours = self._session(*map(torch.from_numpy, inputs)), block_colours(pixels, self._grid)
        if self._colours is None or len(stale) == len(self._cells):
            self._colours, self._outputs, self._partial_passes = colours, computed, 0
        else:
            rows, columns = np.divmod(stale, self._grid.columns)
            by_patch = (self._grid.rows, BLOCKS_PER_SIDE, self._grid.columns, -1)
            self._colours.reshape(by_patch)[rows, :, columns] = colours.reshape(by_patch)[rows, :, columns]
            self._outputs = self._outputs.copy()
            self._outputs[stale] = computed
            self._partial_passes += 1
        self._touched[stale] = self._partial_passes > 0
        return self._outputs

    @cached_property
    def _session(self) -> Session:
        return self._runtime.session(len(self._cells))

    def _patches(self, pixels: np.ndarray) -> torch.Tensor:
        picture = torch.from_numpy(pixels)
        if device().type == "cuda":
            picture = picture.pin_memory().to(device(), non_blocking=True)
        return resize_to_patches(picture, self._grid, self._runtime.patch_px)
