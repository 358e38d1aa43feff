"""Telling the things in a frame from second names for them and from their parts."""

import numpy as np

from vidsg_core import boxes
from vidsg_vision.tracking.naming import Objects

SAME_THING_IOU = 0.7
# Objects that are in no relation are shown from these scores on.
LEAST_ACTOR_SCORE = 0.4
LEAST_THING_SCORE = 0.65
INSIDE = 0.75
PART_AREA_RATIO = 8


def distinct_objects(objects: Objects, acts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which objects [N] are no second name or faint part of another, and which of those are worth showing alone.

    Whole tracks compete, so that names do not flicker. `acts` [classes] says which can be subjects.
    """
    acts = acts[objects.classes]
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
