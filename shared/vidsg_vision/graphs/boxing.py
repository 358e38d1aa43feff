"""An action finds its object's box, or stands without one."""

import numpy as np

from vidsg_vision.actions.model import Scored
from vidsg_vision.actions.scorer import layout_of
from vidsg_vision.graphs.deeds import Stated

NO_BOX = -1
LEAST_FIT = 0.05  # of the detector's score times the box's fit to the predicate
LOYALTY = 2.0  # Another box has to fit this many times as well to take an event over.
MEMORY_S = 2.0  # For this long after its box was missed, an event takes no other.


class BoxFinder:
    """For one video, in order of time."""

    def __init__(self) -> None:
        self._chosen: dict[tuple[int, str, int], tuple[int, float]] = {}  # a track's id, and when it last fitted

    def find(self, scored: Scored, stated: Stated, rows: np.ndarray) -> np.ndarray:
        """For these rows of the subjects, the rows of the scene's objects that the deed is done to, or NO_BOX."""
        found = np.full(len(rows), NO_BOX)
        if stated.thing_class is None:
            return found
        subjects, nearby = scored.subjects, scored.nearby
        fits = nearby.fits[:, layout_of(stated.deed.predicate)]
        usable = np.flatnonzero((nearby.classes == stated.thing_class) & (fits >= LEAST_FIT))
        tracks = subjects.scene.objects.ids[nearby.things]
        for place, row in enumerate(rows):
            key, time_s = (int(subjects.ids[row]), stated.predicate, stated.thing_class), subjects.times_s[row]
            candidates = usable[nearby.owners[usable] == row]
            track, seen_s = self._chosen.get(key, (0, -np.inf))
            same = tracks[candidates] == track
            if len(candidates) and (same.any() or time_s - seen_s > MEMORY_S):
                best = candidates[np.argmax(fits[candidates] * np.where(same, LOYALTY, 1))]
                found[place], self._chosen[key] = nearby.things[best], (int(tracks[best]), time_s)
        return found

    def forget_before(self, time_s: float) -> None:
        self._chosen = {key: chosen for key, chosen in self._chosen.items() if chosen[1] >= time_s - MEMORY_S}
