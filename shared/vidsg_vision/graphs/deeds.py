"""Choosing which of a subject's likely deeds to state."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidsg_core.vocabulary.activities import HOLDING, PICKING_UP, PUTTING_DOWN, activities
from vidsg_vision.actions.catalogue import Chances, Deed
from vidsg_vision.actions.model import ActionModel, Scored
from vidsg_vision.actions.subjects import Subjects

TWO_HANDED = (HOLDING, PICKING_UP, PUTTING_DOWN)  # Any other predicate has one thing at a time.
CHOOSING_REACH_S = 2.0
CONTRARY_REACH_S = 1.0  # as far as an event is carried over a gap
# What holds in one frame and in none this near is a blip, unless it has twice the least score.
BLIP_REACH_S = 0.75
SHORT_TRACK_FRAMES = 5  # In fewer, one frame is a fair part of all that was seen.


class Stated(NamedTuple):
    deed: Deed
    predicate: str  # as the vocabulary spells it
    thing_class: int | None
    scores: np.ndarray  # [N], 0 where it is not stated


def stated_deeds(scored: Scored, model: ActionModel, min_score: float) -> Iterator[Stated]:
    subjects = scored.subjects
    likely = {deed: values * scored.clarity for deed, values in scored.chances.items() if values.max() >= min_score}
    spelt = {deed: spelling for deed in likely if (spelling := model.spell(deed))}
    chances = _one_thing_at_a_time(subjects, {deed: likely[deed] for deed in spelt}, min_score)
    merged: dict[tuple[str, int | None], Stated] = {}
    for deed, values in without_contraries(subjects, chances).items():
        scores = values * _lasting(subjects, values, min_score)
        if earlier := merged.get(spelt[deed]):  # Two names of general knowledge can be one label.
            scores = np.maximum(scores, earlier.scores)
        merged[spelt[deed]] = Stated(deed, *spelt[deed], scores)
    return (stated for stated in merged.values() if stated.scores.any())


def _one_thing_at_a_time(subjects: Subjects, chances: Chances, min_score: float) -> Chances:
    """Also, "throwing" beside "throwing pillow" is the same event, and takes its thing."""
    chosen, rivals = dict(chances), defaultdict(list)
    for deed in chances:
        if deed.thing:
            rivals[deed.predicate].append(deed)
    for predicate, deeds in rivals.items():
        values = np.column_stack([chances[deed] for deed in deeds])
        best = subjects.around(values, CHOOSING_REACH_S).argmax(axis=1)[:, None] == np.arange(len(deeds))
        if predicate not in TWO_HANDED:
            values = values * best
        if (alone := chances.get(Deed(predicate))) is not None:
            named = best & (subjects.peak(values, -CHOOSING_REACH_S, CHOOSING_REACH_S) >= min_score)
            values = np.maximum(values, named * alone[:, None])
            chosen[Deed(predicate)] = alone * ~(values >= min_score).any(axis=1)
        chosen |= dict(zip(deeds, values.T, strict=True))
    return chosen


def without_contraries(subjects: Subjects, chances: Chances) -> Chances:
    """Of two that cannot hold at once, the one that is likelier nearby stays."""
    kept = dict(chances)
    peaks = {deed: subjects.peak(values, -CONTRARY_REACH_S, CONTRARY_REACH_S) for deed, values in chances.items()}
    for pair in activities().contrary_pairs:
        for first, second in ((a, b) for a in chances for b in chances if (a.predicate, b.predicate) == pair):
            if first.predicate not in TWO_HANDED or first.thing == second.thing:
                kept[first] = kept[first] * (peaks[first] >= peaks[second])
                kept[second] = kept[second] * (peaks[first] < peaks[second])
    return kept


def _lasting(subjects: Subjects, values: np.ndarray, min_score: float) -> np.ndarray:
    holds = values >= min_score
    reach_s = max(BLIP_REACH_S, 1.5 / subjects.scene.fps)
    first, stop = subjects.reach(-reach_s, reach_s)
    counts = np.concatenate([[0], np.cumsum(holds)])
    short = np.diff(subjects.reach(-4 * reach_s, 4 * reach_s), axis=0)[0] <= SHORT_TRACK_FRAMES
    return holds & ((counts[stop] - counts[first] > 1) | short | (values >= 2 * min_score))
