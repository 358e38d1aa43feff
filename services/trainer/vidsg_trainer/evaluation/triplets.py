"""One frame under the SGDet protocol of Action Genome."""

import math
from typing import NamedTuple

import numpy as np

from vidsg_core.boxes import iou
from vidsg_core.schemas.graphs import FrameGraph, Relation

_MATCHING_IOU = 0.5
_DUPLICATE_IOU = 0.7
_SINGLE_LABEL_FAMILY = "attention"


class Ranks(NamedTuple):
    """For each true triplet, the place of the first prediction that matches it, from 0; infinite for none."""

    with_constraint: list[float]
    semi_constraint: list[float]
    no_constraint: list[float]


def rank_truth(
    truth: FrameGraph,
    predicted: FrameGraph,
    family_of: dict[str, str],
    semi_threshold: float,
    pixel_size: tuple[float, float],
) -> Ranks:
    """Boxes grow by `pixel_size`, as fractions of the frame, to include their last row and column."""
    ranked = sorted(predicted.relations, key=lambda relation: -relation.score)
    best = _best_of_each_family(ranked, predicted, family_of)
    scores = {thing.id: thing.score for thing in predicted.objects}
    confident = [
        is_best
        if family_of.get(relation.predicate) == _SINGLE_LABEL_FAMILY
        else _predicate_score(relation, scores) > semi_threshold
        for relation, is_best in zip(ranked, best, strict=True)
    ]
    same = _same_objects(truth, predicted, _MATCHING_IOU, pixel_size)
    hits = np.array([[_is_same(true, guess, same) for guess in ranked] for true in truth.relations], bool)  # [T, P]
    kept = np.array([best, confident, [True] * len(ranked)], bool)
    return Ranks(*([int(row.argmax()) if row.any() else math.inf for row in hits[:, keep]] for keep in kept))


def _best_of_each_family(ranked: list[Relation], frame: FrameGraph, family_of: dict[str, str]) -> list[bool]:
    """A copy of a box under another id is the same object, so copies win a pair no second guess."""
    same = _same_objects(frame, frame, _DUPLICATE_IOU, (0, 0)) | {(thing.id, thing.id) for thing in frame.objects}
    kept: list[Relation] = []
    flags = []
    for relation in ranked:
        rivals = (other for other in kept if family_of.get(other.predicate) == family_of.get(relation.predicate))
        flags.append(not any(_has_same_ends(relation, rival, same) for rival in rivals))
        if flags[-1]:
            kept.append(relation)
    return flags


def _is_same(first: Relation, second: Relation, same: set[tuple[int, int]]) -> bool:
    return first.predicate == second.predicate and _has_same_ends(first, second, same)


def _has_same_ends(first: Relation, second: Relation, same: set[tuple[int, int]]) -> bool:
    return (first.subject, second.subject) in same and (first.object, second.object) in same


def _same_objects(
    first: FrameGraph, second: FrameGraph, least_iou: float, pixel_size: tuple[float, float]
) -> set[tuple[int, int]]:
    """Pairs of ids with equal labels and boxes that overlap enough."""
    a, b = (
        np.reshape([thing.box for thing in frame.objects], (-1, 4)) + np.r_[0, 0, pixel_size]
        for frame in (first, second)
    )
    # Rounding must not decide a match that is exactly at the threshold.
    close = np.argwhere(iou(a[:, None], b[None]) >= least_iou - 1e-6)
    pairs = ((first.objects[i], second.objects[j]) for i, j in close)
    return {(one.id, other.id) for one, other in pairs if one.label == other.label}


def _predicate_score(relation: Relation, object_scores: dict[int, float]) -> float:
    if relation.predicate_score is not None:
        return relation.predicate_score
    return relation.score / max(object_scores[relation.subject] * object_scores[relation.object], 1e-12)
