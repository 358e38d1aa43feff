"""Choosing the few objects and relations that a person would agree with."""

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import best_of_each, group_maximum
from vidsg_vision.scoring.geometry import SUPPORTING
from vidsg_vision.scoring.prior import Prior
from vidsg_vision.scoring.scenes import SAME_THING_IOU, Scene
from vidsg_vision.tracking.tracks import mean_along_tracks

PREDICATES_PER_PAIR = 2
SECOND_PREDICATE_SHARE = 0.65
# Something that holds in one frame and in none this near is a blip, unless it has twice the least score.
BLIP_RADIUS_S = 0.75
# Objects that are in no relation are shown from these scores on.
LEAST_ACTOR_SCORE = 0.4
LEAST_THING_SCORE = 0.65
INSIDE = 0.75
PART_AREA_RATIO = 8


def distinct_objects(scene: Scene, prior: Prior) -> tuple[np.ndarray, np.ndarray]:
    """Which objects [N] are no second name or faint part of another, and which of those are worth showing alone.

    Whole tracks compete, so that names do not flicker.
    """
    objects, acts = scene.objects, prior.acts[scene.objects.classes]
    tracks = np.unique(objects.ids, return_inverse=True)[1]
    strength = np.bincount(tracks, objects.scores**2)[tracks]
    distinct, worn = np.zeros(len(objects), bool), np.zeros(len(objects), bool)
    order = np.lexsort((-strength, objects.frames))
    for rows in np.split(order, np.flatnonzero(np.diff(objects.frames[order])) + 1):
        found, scores, classes = objects.boxes[rows], objects.scores[rows], objects.classes[rows]
        inside = boxes.covered(found[:, None], found) > INSIDE  # [a, b]: a lies in b
        share = scores[:, None] / scores
        # A strong track that has faded in this frame does not hide what is clear in it.
        doubles = (boxes.iou(found[:, None], found) > SAME_THING_IOU) & (share > 0.25)
        areas = boxes.area(found)
        # A keyboard on a laptop, but not a cup on a table or anything on a person.
        component = inside.T & (areas[:, None] < PART_AREA_RATIO * areas) & ~acts[rows, None] & ~acts[rows]
        parts = (component | ((inside | inside.T) & (classes[:, None] == classes))) & (share > 1.3)
        distinct[rows] = boxes.suppress(doubles | parts)
        worn[rows] = (inside & acts[rows] & (scores > LEAST_ACTOR_SCORE)).any(axis=1)
    sure = np.where(acts, objects.scores >= LEAST_ACTOR_SCORE, (objects.scores >= LEAST_THING_SCORE) & ~worn)
    return distinct, distinct & sure


def shown_relations(scene: Scene, prior: Prior, scores: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs and slots to show: what a pair does and, only if that is nothing, where it is."""
    best_actions = scores[:, prior.actions].max(axis=1, initial=0)
    idle = group_maximum(scene.pair_tracks, best_actions) < min_score
    pairs, slots = np.nonzero((scores >= min_score) & ~prior.negative)
    values, acting = scores[pairs, slots], prior.actions[slots]
    # An actor rests on one thing, in one way.
    resting = acting & SUPPORTING[prior.layouts[slots]]
    posture = group_maximum(pairs * len(SUPPORTING) + prior.layouts[slots], values * resting)
    possible = ~resting | (posture == group_maximum(scene.pairs.actors[pairs], values * resting))
    chosen = []
    for wanted, count in (
        (acting & possible & (values >= SECOND_PREDICATE_SHARE * best_actions[pairs]), PREDICATES_PER_PAIR),
        (~acting & idle[pairs], 1),
    ):
        rows = np.flatnonzero(wanted)
        chosen.append(rows[best_of_each(pairs[rows], values[rows], count)])
    rows = np.concatenate(chosen)
    pairs, slots, values = pairs[rows], slots[rows], values[rows]

    runs, radius = scene.pair_tracks[pairs] * len(prior.slots) + slots, int(BLIP_RADIUS_S * scene.fps)
    _, present = mean_along_tracks(runs, scene.pairs.frames[pairs], values[:, None], radius, len(scene.frames))
    lasting = (present > 0.5) | (values >= 2 * min_score)
    return pairs[lasting], slots[lasting]
