"""The detector's pass over whole frames, which finds the people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidsg_core import boxes
from vidsg_vision.backbones.detections import Scan
from vidsg_vision.backbones.owlvit.outputs import raw_logits
from vidsg_vision.backbones.owlvit.passes import Candidates, DetectorPass, Queries
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.runtime import Runtime
from vidsg_vision.backbones.streams import NOWHERE, reuses_tokens, within_reach

SMALL_SIDE_PX = 480
MOST_PATCHES_SHARE = 0.55  # of the detector's square: what a 16:9 frame fills
LEAST_PERSON_LOGIT = -2.5
PERSON_LEAD_LOGITS = 2.0


@dataclass
class View(Scan):
    detections: Candidates
    computed_share: float  # of its patches


class WholeFrames:
    """For consecutive frames of one size."""

    def __init__(self, runtime: Runtime, queries: Queries, first_frame: np.ndarray) -> None:
        self._pass = DetectorPass(runtime, queries, _grid(first_frame, runtime.grid_side))
        self._person = queries.people
        self._watched = NOWHERE

    def find(self, pictures: Sequence[np.ndarray]) -> list[View]:
        if not reuses_tokens():
            return list(map(self.view, pictures, self._pass.run_whole(pictures)))
        views = []
        for pixels in pictures:
            stale = self._pass.stale(pixels, self._watched)
            found = self._pass.update(pixels, stale)
            views.append(self.view(pixels, found, len(stale) / len(found)))
            self._watched = within_reach(views[-1].people)
        return views

    def view(self, pixels: np.ndarray, whole: Candidates, computed_share: float = 1.0) -> View:
        """People are ranked above clothes in the same box."""
        logits = raw_logits(whole, self._person).max(axis=1)
        found = logits > LEAST_PERSON_LOGIT
        prominence = logits[found] + 0.5 * np.log(boxes.area(whole.boxes[found]) + boxes.TINY)
        ranks = np.where(found, np.maximum(logits + PERSON_LEAD_LOGITS, whole.best_logits), whole.best_logits)
        people = whole.boxes[found][np.argsort(-prominence)]
        return View(pixels, replace(whole, best_logits=ranks), people, computed_share)


def _grid(pixels: np.ndarray, grid_side: int) -> PatchGrid:
    """A small frame is enlarged anyway, so a squarer one gets no more patches than a wide one."""
    short_px, long_px = sorted(pixels.shape[:2])
    share = MOST_PATCHES_SHARE * long_px / short_px if reuses_tokens() and long_px <= SMALL_SIDE_PX else 1
    return PatchGrid.fitting(pixels, round(grid_side * min(share, 1) ** 0.5))
