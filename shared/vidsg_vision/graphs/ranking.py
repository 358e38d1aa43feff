"""Each frame's ranked list of relations, for measures of recall."""

from collections.abc import Sequence

import numpy as np

from vidsg_core.arrays import group_maximum
from vidsg_vision.actions.model import ActionModel, Scored
from vidsg_vision.graphs.writer import Links
from vidsg_vision.scoring.prior import Prior
from vidsg_vision.scoring.scenes import Scene

RANKED_RELATIONS = 100
LEAST_ACTION_CHANCE = 0.02
ACTION_WEIGHT = 0.3  # An action may be right and its best box wrong.


def pair_links(
    scene: Scene,
    prior: Prior,
    scores: np.ndarray,
    chosen: tuple[np.ndarray, np.ndarray],
    chances: np.ndarray | None = None,
) -> Links:
    """`chosen` are rows and columns of `scores` [P, predicates], and of the predicates' own `chances`."""
    pairs, columns = chosen
    actors, things = scene.pairs.actors[pairs], scene.pairs.things[pairs]
    backwards = np.array([each.reversed for each in prior.predicates])[columns]
    return Links.of(
        np.where(backwards, things, actors),
        np.where(backwards, actors, things),
        np.array([each.predicate for each in prior.predicates], object)[columns],
        scores[chosen],
        predicate_scores=np.nan if chances is None else chances[chosen],
    )


def best_triplets(scene: Scene, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of `scores` [P, predicates] that each frame lists."""
    count = scores.shape[1]
    best = [
        start * count + np.argsort(-scores[start:stop].ravel())[:RANKED_RELATIONS]
        for start, stop in zip(scene.frame_starts, scene.frame_starts[1:], strict=False)
    ]
    return np.divmod(np.concatenate(best), count)


def with_actions(
    scene: Scene,
    prior: Prior,
    scores: np.ndarray,
    own_chances: np.ndarray,
    model: ActionModel,
    subjects: Sequence[Scored],
) -> np.ndarray:
    """What a subject is seen to do raises the pairs that it could be done to, the likeliest most."""
    pairs, classes = scene.pairs, scene.objects.classes[scene.pairs.things]
    shares = pairs.scores / group_maximum(pairs.actors * len(prior.labels) + classes, pairs.scores)
    seen = np.zeros_like(scores)
    for scored in subjects:
        places = np.full(len(scene.objects), -1)
        places[scored.subjects.rows] = np.arange(len(scored.subjects))
        for deed, values in scored.chances.items():
            if deed.thing and values.max() >= LEAST_ACTION_CHANCE and (spelt := model.spell(deed)):
                rows = np.flatnonzero((classes == spelt[1]) & (places[pairs.actors] >= 0))
                column = prior.column_of[f">{spelt[0]}"]
                chances = (values * scored.clarity)[places[pairs.actors[rows]]]
                seen[rows, column] = np.maximum(seen[rows, column], chances * shares[rows])
    # Whatever is done to a thing, the pair is engaged, and so its other predicates hold as they usually do.
    seen = np.maximum(seen, seen.max(axis=1, keepdims=True) * own_chances)
    return 1 - (1 - scores) * (1 - ACTION_WEIGHT * seen)
