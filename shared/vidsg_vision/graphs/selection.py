"""Choosing the few relations that a person would agree with, from the scores of pairs alone."""

import numpy as np

from vidsg_core.arrays import best_of_each, group_maximum
from vidsg_vision.scoring.geometry import SUPPORTING
from vidsg_vision.scoring.prior import Prior
from vidsg_vision.scoring.scenes import Scene
from vidsg_vision.tracking.tracks import mean_along_tracks

PREDICATES_PER_PAIR = 2
SECOND_PREDICATE_SHARE = 0.65
# Something that holds in one frame and in none this near is a blip, unless it has twice the least score.
BLIP_RADIUS_S = 0.75


def shown_relations(scene: Scene, prior: Prior, scores: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs and predicates to show: what a pair does and, only if that is nothing, where it is."""
    best_actions = scores[:, prior.actions].max(axis=1, initial=0)
    idle = group_maximum(scene.pair_tracks, best_actions) < min_score
    pairs, columns = np.nonzero((scores >= min_score) & ~prior.negative)
    values, acting = scores[pairs, columns], prior.actions[columns]
    # An actor rests on one thing, in one way.
    resting = acting & SUPPORTING[prior.layouts[columns]]
    posture = group_maximum(pairs * len(SUPPORTING) + prior.layouts[columns], values * resting)
    possible = ~resting | (posture == group_maximum(scene.pairs.actors[pairs], values * resting))
    chosen = []
    for wanted, count in (
        (acting & possible & (values >= SECOND_PREDICATE_SHARE * best_actions[pairs]), PREDICATES_PER_PAIR),
        (~acting & idle[pairs], 1),
    ):
        rows = np.flatnonzero(wanted)
        chosen.append(rows[best_of_each(pairs[rows], values[rows], count)])
    rows = np.concatenate(chosen)
    pairs, columns, values = pairs[rows], columns[rows], values[rows]

    runs, radius = scene.pair_tracks[pairs] * len(prior.predicates) + columns, int(BLIP_RADIUS_S * scene.fps)
    _, present = mean_along_tracks(runs, scene.pairs.frames[pairs], values[:, None], radius, len(scene.frames))
    lasting = (present > 0.5) | (values >= 2 * min_score)
    return pairs[lasting], columns[lasting]
