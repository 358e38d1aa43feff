"""The detector over one series of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation

from vidsg_vision.backbones.changes import changed_share
from vidsg_vision.backbones.detections import Detections
from vidsg_vision.backbones.owlvit.outputs import decode_detections, raw_logits
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.runtime import Runtime
from vidsg_vision.backbones.streams import PictureStream

# A box comes from one patch, but is out of date once this much of the area under it has changed.
OUTDATED_SHARE = 0.04
LEAST_WATCHED_LOGIT = -3.0
LEAST_CONFIDENT_LOGIT = -2.0


class Queries(NamedTuple):
    """Embeddings [N, C] of the names that guide the passes."""

    things: np.ndarray
    people: np.ndarray
    hand: np.ndarray


@dataclass
class Candidates(Detections):
    best_logits: np.ndarray  # [R], for any everyday thing: whether the region is anything at all


class DetectorPass:
    """One candidate for each patch of each picture. The methods are those of a `PictureStream`."""

    def __init__(self, runtime: Runtime, queries: Queries, grid: PatchGrid) -> None:
        self._grid, self._grid_side = grid, runtime.grid_side
        self._names = queries.things
        self._stream = PictureStream(runtime, grid)
        self._outputs: np.ndarray | None = None
        self._latest: Candidates

    def run_whole(self, pictures: Sequence[np.ndarray]) -> list[Candidates]:
        return [self._read(outputs) for outputs in self._stream.run_whole(pictures)]

    def stale(self, pixels: np.ndarray, watched: np.ndarray) -> np.ndarray:
        return self._stream.stale(pixels, watched, self._outdated)

    def update(self, pixels: np.ndarray, stale: np.ndarray) -> Candidates:
        return self._read(self._stream.update(pixels, stale))

    def _read(self, outputs: np.ndarray) -> Candidates:
        if outputs is not self._outputs:
            regions = decode_detections(outputs, self._grid, self._grid_side)
            if self._outputs is None:
                best = raw_logits(regions, self._names).max(axis=1)
            else:
                best, fresh = self._latest.best_logits.copy(), (outputs[:, :4] != self._outputs[:, :4]).any(axis=1)
                best[fresh] = raw_logits(regions[fresh], self._names).max(axis=1)
            self._outputs, self._latest = outputs, Candidates(**regions.columns(), best_logits=best)
        return self._latest

    def _outdated(self, changed: np.ndarray) -> np.ndarray:
        outdated = self._latest.best_logits > LEAST_WATCHED_LOGIT
        outdated[outdated] = changed_share(self._latest.boxes[outdated], changed, self._grid) > OUTDATED_SHARE
        # As a thing moves, a neighbouring patch may take over its box.
        confident = outdated & (self._latest.best_logits > LEAST_CONFIDENT_LOGIT)
        return outdated | binary_dilation(confident.reshape(self._grid), np.ones((3, 3))).ravel()
