"""Recognising a subject who shows again after an occlusion, a cut or an absence."""

from dataclasses import dataclass

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import unit

# Someone who has just appeared may turn out to be someone earlier for this long.
DECISION_S = 2.0
# The cosine similarity of appearance that makes two sightings one subject, by the seconds between them.
LEAST_SIMILARITY = {0.5: 0.55, 3.0: 0.78}
SAME_PLACE_ALLOWANCE = 0.1
LEAST_SIMILARITY_ACROSS_CUT = 0.72  # A cut may be a shake of the camera, or another scene.
MEMORY_S = 600.0
MOST_REMEMBERED = 200


@dataclass
class _Identity:
    class_index: int
    first_s: float
    last_s: float
    box: np.ndarray  # the last
    appearance: np.ndarray  # [K], the last
    appearance_sum: np.ndarray  # [K]
    is_before_cut: bool = False


class Identities:
    """The subjects that were clearly seen, by the id of their first track."""

    def __init__(self) -> None:
        self._known: dict[int, _Identity] = {}
        self._earlier_ids: dict[int, int] = {}

    def note(self, track: int, class_index: int, box: np.ndarray, appearance: np.ndarray, time_s: float) -> None:
        """One clear sighting."""
        before = self._known.pop(track, None)  # Putting it back keeps the most recent last.
        first_s, total = (before.first_s, before.appearance_sum + appearance) if before else (time_s, appearance)
        self._known[track] = _Identity(class_index, first_s, time_s, box, appearance, total)

    def note_cut(self) -> None:
        for identity in self._known.values():
            identity.is_before_cut = True

    def recognise(self, time_s: float) -> dict[int, int]:
        """Joins the newcomers of this frame to those whom they resemble. Gives each one's earlier id."""
        self._forget(time_s)
        candidates = [
            (_margin(earlier, newcomer), new_id, old_id)
            for new_id, newcomer in self._known.items()
            if newcomer.last_s == time_s and time_s - newcomer.first_s <= DECISION_S
            for old_id, earlier in self._known.items()
            # Two who were in view together are two.
            if earlier.class_index == newcomer.class_index and earlier.last_s < newcomer.first_s
        ]
        joined: dict[int, int] = {}
        for margin, new_id, old_id in sorted(candidates, reverse=True):
            if margin > 0 and new_id not in joined and old_id not in joined.values():
                joined[new_id] = old_id
                newcomer, earlier = self._known.pop(new_id), self._known.pop(old_id)
                newcomer.first_s = earlier.first_s
                newcomer.appearance_sum = newcomer.appearance_sum + earlier.appearance_sum
                self._known[old_id] = newcomer
        self._earlier_ids |= joined
        return joined

    def lasting_id(self, track: int) -> int:
        while track in self._earlier_ids:
            track = self._earlier_ids[track]
        return track

    def _forget(self, time_s: float) -> None:
        for track, identity in list(self._known.items()):
            if len(self._known) <= MOST_REMEMBERED and time_s - identity.last_s <= MEMORY_S:
                break
            del self._known[track]
        for track in list(self._earlier_ids)[:-MOST_REMEMBERED]:
            del self._earlier_ids[track]


def _margin(earlier: _Identity, newcomer: _Identity) -> float:
    """Above 0 if they are one. The shorter the absence, the less likely that someone else has come instead."""
    absent_s, appearance = newcomer.first_s - earlier.last_s, unit(newcomer.appearance_sum)
    similarity = appearance @ unit(earlier.appearance_sum)
    least = float(np.interp(absent_s, list(LEAST_SIMILARITY), list(LEAST_SIMILARITY.values())))
    if absent_s < max(LEAST_SIMILARITY):
        similarity = max(similarity, appearance @ earlier.appearance)
        if earlier.is_before_cut:
            least = max(least, LEAST_SIMILARITY_ACROSS_CUT)
        else:
            least -= SAME_PLACE_ALLOWANCE * float(boxes.iou(earlier.box, newcomer.box))
    return float(similarity - least)
