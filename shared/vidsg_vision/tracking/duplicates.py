"""Telling the things in a frame from second names for them and from their parts."""

import numpy as np

from vidsg_core import boxes
from vidsg_vision.tracking.objects import Objects
from vidsg_vision.tracking.overlaps import SAME_THING_IOU
from vidsg_vision.tracking.tracks import mean_along_tracks

RADIUS_FRAMES = 4
# Objects that are in no relation are shown from these scores on.
LEAST_ACTOR_SCORE = 0.45
LEAST_THING_SCORE = 0.65
# Things of one class that look this alike bear each other out, and need less.
REPEATED_SIMILARITY, LEAST_REPEATED_SCORE = 0.8, 0.55
# They need still less where a subject could handle them, unlike the trees and windows behind.
LEAST_HANDLED_SCORE = 0.35
REACH, HANDLED_SHARE = 0.1, 0.35  # of the frame, and of a subject's box
DETAIL_SHARE = 0.06  # of a subject's box: things this small on it are their shoes or gloves
INSIDE = 0.75
PART_AREA_RATIO = 8


def distinct_objects(objects: Objects, acts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which objects [N] are no second name or faint part of another, and which of those are worth showing alone.

    Stretches of tracks compete, so that names do not flicker. `acts` [classes] says which can be subjects.
    """
    acts, given, frame_count = acts[objects.classes], objects.given, objects.frames.max(initial=0) + 1
    squares = objects.scores[:, None] ** 2
    mean, present = mean_along_tracks(objects.ids, objects.frames, squares, RADIUS_FRAMES, frame_count)
    strength = np.sqrt(mean[:, 0]) * np.cbrt(present)
    clear_actors = acts & (np.minimum(objects.scores, strength) >= LEAST_ACTOR_SCORE)
    distinct, worn, repeated = np.zeros((3, len(objects)), bool)
    # Subjects come before things, so that their shirt or apron does not hide them.
    order = np.lexsort((-strength, ~clear_actors, ~given, objects.frames))
    for rows in np.split(order, np.flatnonzero(np.diff(objects.frames[order])) + 1):
        found, scores = objects.boxes[rows], objects.scores[rows] + boxes.TINY
        same_class = objects.classes[rows, None] == objects.classes[rows]
        inside = boxes.covered(found[:, None], found) > INSIDE  # [a, b]: a lies in b
        share = scores[:, None] / scores
        # A strong track that has faded in this frame does not hide what is clear in it.
        doubles = (boxes.iou(found[:, None], found) > SAME_THING_IOU) & (share > 0.25)
        areas = boxes.area(found)
        # A keyboard on a laptop, but not a cup on a table or anything on a person.
        component = inside.T & (areas[:, None] < PART_AREA_RATIO * areas) & ~acts[rows, None] & ~acts[rows]
        parts = (component | ((inside | inside.T) & same_class)) & (share > 1.3)
        distinct[rows] = boxes.suppress((doubles | parts) & ~given[rows])
        subjects = np.flatnonzero(clear_actors[rows])
        gaps, size_shares = boxes.gap(found[:, None], found[subjects]), areas[:, None] / (areas[subjects] + boxes.TINY)
        detail = ((gaps == 0) & (size_shares < DETAIL_SHARE)).any(axis=1)
        worn[rows] = detail | inside[:, subjects].any(axis=1)
        at_hand = ((gaps < REACH) & (size_shares < HANDLED_SHARE)).any(axis=1)
        likely = distinct[rows] & (scores >= np.where(at_hand, LEAST_HANDLED_SCORE, LEAST_REPEATED_SCORE)) & ~detail
        alike = objects.embeddings[rows] @ objects.embeddings[rows].T > REPEATED_SIMILARITY
        repeated[rows] = likely & (likely & alike & same_class & ~inside & ~inside.T).any(axis=1)
    clear_things = ~acts & (((objects.scores >= LEAST_THING_SCORE) & ~worn) | repeated)
    return distinct, distinct & (clear_actors | clear_things | given)
