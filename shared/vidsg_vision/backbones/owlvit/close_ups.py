"""A second, zoomed pass around the main person's hands, where the small things that matter are."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from vidsg_core import boxes
from vidsg_vision.backbones.changes import block_colours, changed_patches, changed_share
from vidsg_vision.backbones.owlvit.outputs import raw_logits
from vidsg_vision.backbones.owlvit.passes import Candidates, DetectorPass, Queries
from vidsg_vision.backbones.owlvit.whole_frames import View
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.runtime import Runtime
from vidsg_vision.backbones.streams import reuses_tokens

ZOOM = 1.7
GRID_SHARE = 0.75  # of the detector's full side
LARGEST_PERSON_AREA = 0.5  # Anyone larger is a close-up already.
LARGEST_THING_AREA = 0.2  # of the crop; the whole frame shows larger things better
KEPT = 48
# What close-ups may cost, in whole ones a second, by how much of the frame itself had to be computed. So hands at a
# table get one in every frame, and a moving camera, under which nothing can be reused, in one of three.
ALLOWANCE_PER_S = {0.35: 1.1, 0.6: 0.6}
MOST_SAVED = 2.0
MOST_DRIFT = 0.12  # of the crop's side: how far the hands may stray from its centre before it follows them
HAND_ZONE = 0.4  # of the crop's side
WATCH_GRID = PatchGrid(24, 24)
MOVED_SHARE = 0.5


class CloseUps:
    def __init__(self, runtime: Runtime, queries: Queries, first_frame: np.ndarray, fps: float) -> None:
        side = round(GRID_SHARE * runtime.grid_side)
        self._pass, self._hand = DetectorPass(runtime, queries, PatchGrid(side, side)), queries.hand
        self._size_px = np.array(first_frame.shape[1::-1])
        self._side_px = max(1, min(round(self._size_px.max() * GRID_SHARE / ZOOM), self._size_px.min()))
        self._whole_cost, self._fps = side**2, fps
        self._saved = 1.0
        self._corner_px: np.ndarray | None = None
        self._carried: tuple[Candidates, np.ndarray] | None = None  # with the colours of the frame they are from

    def find(self, views: Sequence[View]) -> list[Candidates | None]:
        if reuses_tokens():
            return [self._follow(view) for view in views]
        corners = {index: self._corner(self._hands(view)) for index, view in enumerate(views) if _is_wanted(view)}
        found = self._pass.run_whole([self._crop(views[index], corner) for index, corner in corners.items()])
        placed = dict(zip(corners, map(self._in_frame, found, corners.values()), strict=True))
        return [placed.get(index) for index in range(len(views))]

    def _follow(self, view: View) -> Candidates | None:
        """A frame with no close-up of its own gets those of the last one's regions that have not moved."""
        colours = block_colours(view.pixels, WATCH_GRID)
        if _is_wanted(view) and (fresh := self._zoom_if_affordable(view)) is not None:
            self._carried = fresh, colours
        elif self._carried:
            regions, then = self._carried
            moved = changed_share(regions.boxes, changed_patches(colours, then), WATCH_GRID) > MOVED_SHARE
            self._carried = regions[~moved], then
        allowance = np.interp(view.computed_share, list(ALLOWANCE_PER_S), list(ALLOWANCE_PER_S.values()))
        self._saved = min(self._saved + float(allowance) / self._fps, MOST_SAVED)
        return self._carried[0] if self._carried else None

    def _zoom_if_affordable(self, view: View) -> Candidates | None:
        hands_px = self._hands(view)
        corner_px = self._corner(hands_px)
        # A crop that stays where it is has few patches to compute.
        if self._corner_px is not None and np.abs(corner_px - self._corner_px).max() < MOST_DRIFT * self._side_px:
            corner_px = self._corner_px
        crop = self._crop(view, corner_px)
        watched = boxes.from_centres((hands_px - corner_px) / self._side_px, np.full(2, HAND_ZONE))
        stale = self._pass.stale(crop, watched[None]) if corner_px is self._corner_px else np.arange(self._whole_cost)
        if len(stale) > self._saved * self._whole_cost:
            return None
        self._saved -= len(stale) / self._whole_cost
        self._corner_px = corner_px
        return self._in_frame(self._pass.update(crop, stale), corner_px)

    def _hands(self, view: View) -> np.ndarray:
        """Their centre in pixels; the middle of the body where none is seen."""
        found, person = view.detections.boxes, view.people[0]
        theirs = (boxes.covered(found, person) > 0.5) & (boxes.area(found) < 0.15 * boxes.area(person))
        weights = expit(raw_logits(view.detections, self._hand)[:, 0]) * theirs
        best = np.argsort(-weights)[:3]
        places = np.vstack([boxes.centres(found[best]), boxes.centres(person)])
        return np.average(places, axis=0, weights=[*weights[best], 0.02]) * self._size_px

    def _corner(self, centre_px: np.ndarray) -> np.ndarray:
        """The top left one of the crop around a point."""
        return np.clip(centre_px - self._side_px / 2, 0, self._size_px - self._side_px).round().astype(int)

    def _crop(self, view: View, corner_px: np.ndarray) -> np.ndarray:
        left, top = corner_px
        return view.pixels[top : top + self._side_px, left : left + self._side_px]

    def _in_frame(self, close: Candidates, corner_px: np.ndarray) -> Candidates:
        crop = (np.concatenate([corner_px, corner_px + self._side_px]) / np.tile(self._size_px, 2)).astype(np.float32)
        cut_off = (np.abs(close.boxes - [0, 0, 1, 1]) < 0.015) & (crop > 0) & (crop < 1)
        usable = np.flatnonzero(~cut_off.any(axis=1) & (boxes.area(close.boxes) < LARGEST_THING_AREA))
        close = close[usable[np.argsort(-close.best_logits[usable])[:KEPT]]]
        close.boxes = close.boxes * np.tile(boxes.sizes(crop), 2) + np.tile(crop[:2], 2)
        return close


def _is_wanted(view: View) -> bool:
    return view.main_person is not None and bool(boxes.area(view.main_person) <= LARGEST_PERSON_AREA)
