"""The detector's pass over whole frames, which finds the people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidsg_core import boxes
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.backbones.detector import embed_names
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.runtime import Runtime
from vidsg_vision.backbones.streams import reuses_tokens
from vidsg_vision.perception.passes import Candidates, DetectorPass

LEAST_PERSON_LOGIT = -2.5
PERSON_LEAD_LOGITS = 2.0
REACH = 0.03  # of the frame, on each side of a person
NOWHERE = np.zeros((0, 4), np.float32)


@dataclass
class View:
    """A frame, and what was found in the whole of it."""

    pixels: np.ndarray  # uint8 [H, W, 3]
    candidates: Candidates
    people: np.ndarray  # [P, 4], the most prominent first
    computed_share: float  # of its patches

    @property
    def main_person(self) -> np.ndarray | None:
        return self.people[0] if len(self.people) else None

    @property
    def within_reach(self) -> np.ndarray:
        """The boxes [P, 4] in which people handle things."""
        return self.people + np.array([-REACH, -REACH, REACH, REACH], np.float32)


class WholeFrames:
    """For consecutive frames of one size."""

    def __init__(self, runtime: Runtime, first_frame: np.ndarray) -> None:
        self._pass = DetectorPass(runtime, PatchGrid.fitting(first_frame, runtime.grid_side))
        self._person = embed_names(knowledge().detector_names_of("person"))
        self._watched = NOWHERE

    def find(self, pictures: Sequence[np.ndarray]) -> list[View]:
        if not reuses_tokens():
            return list(map(self.view, pictures, self._pass.run_whole(pictures)))
        views = []
        for pixels in pictures:
            stale = self._pass.stale(pixels, self._watched)
            found = self._pass.update(pixels, stale)
            views.append(self.view(pixels, found, len(stale) / len(found)))
            self._watched = views[-1].within_reach
        return views

    def view(self, pixels: np.ndarray, whole: Candidates, computed_share: float = 1.0) -> View:
        """People are ranked above clothes in the same box."""
        logits = whole.logits(self._person).max(axis=1)
        found = logits > LEAST_PERSON_LOGIT
        prominence = logits[found] + 0.5 * np.log(boxes.area(whole.boxes[found]) + boxes.TINY)
        ranks = np.where(found, np.maximum(logits + PERSON_LEAD_LOGITS, whole.best_logits), whole.best_logits)
        people = whole.boxes[found][np.argsort(-prominence)]
        return View(pixels, replace(whole, best_logits=ranks), people, computed_share)
