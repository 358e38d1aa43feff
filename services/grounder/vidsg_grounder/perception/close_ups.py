"""A second, zoomed pass around the main person's hands, where the small things that matter are."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from vidsg_grounder.perception.passes import Candidates, DetectorPass, changed_share
from vidsg_shared import boxes
from vidsg_shared.networks.detector import embed_names
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.runtime import Runtime
from vidsg_shared.networks.streams import block_colours, changed_patches, reuses_tokens

ZOOM = 1.7
GRID_SHARE = 0.75  # of the detector's full side
INTERVAL_S = 1.5
LARGEST_PERSON_AREA = 0.5  # Anyone larger is a close-up already.
LARGEST_THING_AREA = 0.2  # of the crop; the whole frame shows larger things better
WATCH_GRID = PatchGrid(24, 24)
MOVED_SHARE = 0.5
KEPT = 48


class CloseUps:
    def __init__(self, runtime: Runtime, size_px: np.ndarray) -> None:
        """size_px: the frames' width and height"""
        side = round(GRID_SHARE * runtime.grid_side)
        self._pass, self._hand = DetectorPass(runtime, PatchGrid(side, side), reuse=False), embed_names(["hand"])
        self._size_px = size_px
        self._side_px = max(1, min(round(size_px.max() * GRID_SHARE / ZOOM), size_px.min()))
        self._due_s = 0.0
        self._carried: tuple[Candidates, np.ndarray] | None = None  # with the colours of the frame they are from

    def find(
        self,
        times_s: Sequence[float],
        pictures: Sequence[np.ndarray],
        wholes: Sequence[Candidates],
        people: Sequence[np.ndarray | None],
    ) -> list[Candidates | None]:
        """Between close-ups, a frame gets those of the last one's regions that have not moved."""
        colours = [block_colours(pixels, WATCH_GRID) for pixels in pictures]
        corners = [self._plan(*frame) for frame in zip(times_s, colours, wholes, people, strict=True)]
        crops = [
            pixels[corner[1] : corner[1] + self._side_px, corner[0] : corner[0] + self._side_px]
            for pixels, corner in zip(pictures, corners, strict=True)
            if corner is not None
        ]
        results, found = iter(self._pass.run(crops)), []
        for now, corner in zip(colours, corners, strict=True):
            if corner is not None:
                self._carried = self._in_frame(next(results), corner), now
            elif self._carried:
                regions, then = self._carried
                moved = changed_share(regions.boxes, changed_patches(now, then), WATCH_GRID) > MOVED_SHARE
                self._carried = regions[~moved], then
            found.append(self._carried[0] if self._carried else None)
        return found

    def _plan(
        self, time_s: float, colours: np.ndarray, whole: Candidates, person: np.ndarray | None
    ) -> np.ndarray | None:
        """The top left corner of the crop, if one is due and can show something new."""
        if person is None or boxes.area(person) > LARGEST_PERSON_AREA:
            return None
        if reuses_tokens() and self._carried:
            changed = changed_patches(colours, self._carried[1])
            if time_s < self._due_s or not changed_share(person[None], changed, WATCH_GRID).any():
                return None
        self._due_s = time_s + INTERVAL_S - 1e-6
        centre_px = self._hands(whole, person) * self._size_px
        return np.clip(centre_px - self._side_px / 2, 0, self._size_px - self._side_px).round().astype(int)

    def _hands(self, whole: Candidates, person: np.ndarray) -> np.ndarray:
        """Their centre; the middle of the body where none is seen."""
        theirs = (boxes.covered(whole.boxes, person) > 0.5) & (boxes.area(whole.boxes) < 0.15 * boxes.area(person))
        weights = expit(whole.logits(self._hand)[:, 0]) * theirs
        best = np.argsort(-weights)[:3]
        places = np.vstack([boxes.centres(whole.boxes[best]), boxes.centres(person)])
        return np.average(places, axis=0, weights=[*weights[best], 0.02])

    def _in_frame(self, close: Candidates, corner_px: np.ndarray) -> Candidates:
        crop = (np.concatenate([corner_px, corner_px + self._side_px]) / np.tile(self._size_px, 2)).astype(np.float32)
        cut_off = (np.abs(close.boxes - [0, 0, 1, 1]) < 0.015) & (crop > 0) & (crop < 1)
        usable = np.flatnonzero(~cut_off.any(axis=1) & (boxes.area(close.boxes) < LARGEST_THING_AREA))
        close = close[usable[np.argsort(-close.best_logits[usable])[:KEPT]]]
        close.boxes = close.boxes * np.tile(boxes.sizes(crop), 2) + np.tile(crop[:2], 2)
        return close
