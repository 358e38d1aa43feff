"""Finding the regions worth keeping: a pass over the whole frame, and a close-up of the main person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vidsg_shared import boxes
from vidsg_shared.features.frames import Regions
from vidsg_shared.networks.detector import decode_regions, embed_names
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.runtime import Runtime
from vidsg_shared.networks.streams import PictureStream, reuses_tokens
from vidsg_shared.vocabulary.knowledge import knowledge

KEPT_REGIONS = 64
DUPLICATE_IOU = 0.8
LEAST_PERSON_LOGIT = -2.5
NEARNESS_LOGITS = 5.0  # what a region loses for lying a whole frame away from the nearest person

# A box comes from one patch, but is out of date once this much of the area under it has changed.
OUTDATED_SHARE = 0.04
LEAST_WATCHED_LOGIT = -4.0

CLOSE_UP_GRID = PatchGrid(14, 14)
CLOSE_UP_LEAST_ZOOM = 1.2
CLOSE_UP_INTERVAL_S = 1.0
CLOSE_UP_LARGEST_AREA = 0.2  # of the crop; the whole frame shows larger things better
CLOSE_UP_STEADY_IOU = 0.6


class FrameRegions(NamedTuple):
    regions: Regions
    person_box: np.ndarray | None


class _Pass:
    """The detector over one series of pictures, giving each patch's region and its best logit for any name."""

    def __init__(self, runtime: Runtime, grid: PatchGrid) -> None:
        self._grid, self._grid_side = grid, runtime.grid_side
        self._patch_boxes = boxes.grid_boxes(*grid)
        self._names = embed_names(knowledge().things)
        self._stream = PictureStream(runtime, grid, self._outdated)
        self._outputs: np.ndarray | None = None
        self._best = np.empty(len(self._patch_boxes), np.float32)

    def run(self, pictures: Sequence[np.ndarray]) -> list[tuple[Regions, np.ndarray]]:
        if reuses_tokens():  # `_outdated` needs the boxes of the frame just before.
            return [self._read(self._stream.run([pixels])[0]) for pixels in pictures]
        return [self._read(outputs) for outputs in self._stream.run(pictures)]

    def _read(self, outputs: np.ndarray) -> tuple[Regions, np.ndarray]:
        if outputs is not self._outputs:
            fresh = (
                slice(None) if self._outputs is None else (outputs[:, :4] != self._outputs[:, :4]).any(axis=1)
            )
            self._outputs, self._regions = outputs, decode_regions(outputs, self._grid, self._grid_side)
            self._best = self._best.copy()
            self._best[fresh] = self._regions[fresh].logits(self._names).max(axis=1)
        return self._regions, self._best

    def _outdated(self, outputs: np.ndarray, changed: np.ndarray) -> np.ndarray:
        outdated = self._best > LEAST_WATCHED_LOGIT
        watched = self._regions.boxes[outdated]
        outdated[outdated] = (
            boxes.covered(watched[:, None], self._patch_boxes[changed]).sum(axis=1) > OUTDATED_SHARE
        )
        return outdated


class RegionFinder:
    """For consecutive frames of one size."""

    def __init__(self, runtime: Runtime, first_frame: np.ndarray) -> None:
        self._runtime = runtime
        self._size_px = np.array(first_frame.shape[1::-1])
        self._whole = _Pass(runtime, PatchGrid.fitting(first_frame, runtime.grid_side))
        self._close = _Pass(runtime, CLOSE_UP_GRID)
        self._person = embed_names(knowledge().looks_of("person"))
        self._crop_px: np.ndarray | None = None
        self._next_close_up_s = 0.0

    def find(self, times_s: Sequence[float], pictures: Sequence[np.ndarray]) -> list[FrameRegions]:
        wholes = self._whole.run(pictures)
        people = [self._people(regions) for regions, _ in wholes]
        crops_px = {
            index: crop_px
            for index, time_s in enumerate(times_s)
            if (crop_px := self._plan_close_up(time_s, people[index])) is not None
        }
        crops = [
            pictures[index][top:bottom, left:right] for index, (left, top, right, bottom) in crops_px.items()
        ]
        for (index, crop_px), (regions, best) in zip(crops_px.items(), self._close.run(crops), strict=True):
            wholes[index] = self._merge(*wholes[index], regions, best, crop_px)
        return [
            FrameRegions(_select(regions, best, present), present[0] if len(present) else None)
            for (regions, best), present in zip(wholes, people, strict=True)
        ]

    def _people(self, regions: Regions) -> np.ndarray:
        """Boxes [P, 4], the most prominent first."""
        logits = regions.logits(self._person).max(axis=1)
        found = np.flatnonzero(logits > LEAST_PERSON_LOGIT)
        prominence = logits[found] + 0.5 * np.log(boxes.area(regions.boxes[found]) + boxes.TINY)
        return regions.boxes[found[np.argsort(-prominence)]]

    def _plan_close_up(self, time_s: float, people: np.ndarray) -> np.ndarray | None:
        """A square around the main person's reach, if one is due and would show more than the whole frame does."""
        if not len(people) or time_s < self._next_close_up_s:
            return None
        left, top, right, bottom = people[0] * np.tile(self._size_px, 2)
        width, height = right - left, bottom - top
        side = max(0.8 * height, width + 0.25 * max(width, height), 8)
        largest_side = (
            self._size_px.max() * CLOSE_UP_GRID.rows / self._runtime.grid_side / CLOSE_UP_LEAST_ZOOM
        )
        if side > 1.25 * largest_side:
            return None
        side = min(side, largest_side, self._size_px.min())
        corner = np.clip(np.array([left + width / 2, top + 0.4 * height]) - side / 2, 0, self._size_px - side)
        crop_px = np.concatenate([corner, corner + side]).round().astype(int)
        # A crop that holds still lets unchanged patches be reused.
        if self._crop_px is None or boxes.iou(crop_px, self._crop_px) < CLOSE_UP_STEADY_IOU:
            self._crop_px = crop_px
        self._next_close_up_s = time_s + (CLOSE_UP_INTERVAL_S if reuses_tokens() else 0)
        return self._crop_px

    def _merge(
        self,
        whole: Regions,
        whole_best: np.ndarray,
        close: Regions,
        close_best: np.ndarray,
        crop_px: np.ndarray,
    ) -> tuple[Regions, np.ndarray]:
        crop = (crop_px / np.tile(self._size_px, 2)).astype(np.float32)
        inner_edges = (crop > 0) & (crop < 1)
        cut_off = (np.abs(close.boxes - [0, 0, 1, 1]) < 0.015) & inner_edges
        usable = ~cut_off.any(axis=1) & (boxes.area(close.boxes) < CLOSE_UP_LARGEST_AREA)
        close = close[usable]
        close.boxes = close.boxes * np.tile(boxes.sizes(crop), 2) + np.tile(crop[:2], 2)
        return Regions.concatenate([whole, close]), np.concatenate([whole_best, close_best[usable]])


def _select(regions: Regions, best_logits: np.ndarray, people: np.ndarray) -> Regions:
    distance = boxes.gap(regions.boxes[:, None], people).min(axis=1) if len(people) else 0
    order = np.argsort(NEARNESS_LOGITS * distance - best_logits, kind="stable")[: KEPT_REGIONS * 3 // 2]
    ranked = regions.boxes[order]
    return regions[order[boxes.suppress(boxes.iou(ranked[:, None], ranked) > DUPLICATE_IOU)][:KEPT_REGIONS]]
