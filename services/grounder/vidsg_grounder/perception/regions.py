"""Choosing the regions to keep: those that look like something, above all near people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidsg_grounder.perception.close_ups import CloseUps
from vidsg_grounder.perception.passes import Candidates, DetectorPass
from vidsg_shared import boxes
from vidsg_shared.networks.detector import embed_names
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.runtime import Runtime
from vidsg_shared.networks.streams import reuses_tokens
from vidsg_shared.vocabulary.knowledge import knowledge

KEPT_REGIONS = 64
DUPLICATE_IOU = 0.8
LEAST_PERSON_LOGIT = -2.5
PERSON_LEAD_LOGITS = 2.0
NEARNESS_LOGITS = 6.0  # what a region loses for lying a whole frame away from the nearest person


class FrameRegions(NamedTuple):
    kept: Candidates
    person_box: np.ndarray | None  # the most prominent person's


class RegionFinder:
    """For consecutive frames of one size."""

    def __init__(self, runtime: Runtime, first_frame: np.ndarray) -> None:
        self._whole = DetectorPass(runtime, PatchGrid.fitting(first_frame, runtime.grid_side), reuse=True)
        self._close_ups = CloseUps(runtime, np.array(first_frame.shape[1::-1]))
        self._person = embed_names(knowledge().looks_of("person"))

    def find(self, times_s: Sequence[float], pictures: Sequence[np.ndarray]) -> list[FrameRegions]:
        if reuses_tokens() and len(pictures) > 1:  # What to compute for a frame depends on the one before.
            return [self.find([time_s], [pixels])[0] for time_s, pixels in zip(times_s, pictures, strict=True)]
        wholes, people = zip(*map(self._people_first, self._whole.run(pictures)), strict=True)
        main_people = [present[0] if len(present) else None for present in people]
        close_ups = self._close_ups.find(times_s, pictures, wholes, main_people)
        return [
            FrameRegions(_select(whole if close is None else Candidates.concatenate([whole, close]), present), main)
            for whole, close, present, main in zip(wholes, close_ups, people, main_people, strict=True)
        ]

    def _people_first(self, whole: Candidates) -> tuple[Candidates, np.ndarray]:
        """The candidates, with people ranked above clothes in the same box; and their boxes, the main one first."""
        logits = whole.logits(self._person).max(axis=1)
        found = logits > LEAST_PERSON_LOGIT
        prominence = logits[found] + 0.5 * np.log(boxes.area(whole.boxes[found]) + boxes.TINY)
        ranks = np.where(found, np.maximum(logits + PERSON_LEAD_LOGITS, whole.best_logits), whole.best_logits)
        return replace(whole, best_logits=ranks), whole.boxes[found][np.argsort(-prominence)]


def _select(candidates: Candidates, people: np.ndarray) -> Candidates:
    distance = boxes.gap(candidates.boxes[:, None], people).min(axis=1) if len(people) else 0
    order = np.argsort(NEARNESS_LOGITS * distance - candidates.best_logits, kind="stable")[: KEPT_REGIONS * 3 // 2]
    ranked = candidates.boxes[order]
    return candidates[order[boxes.suppress(boxes.iou(ranked[:, None], ranked) > DUPLICATE_IOU)][:KEPT_REGIONS]]
