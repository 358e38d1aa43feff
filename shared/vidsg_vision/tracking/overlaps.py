"""One box for each thing of a class, around the whole of it."""

from dataclasses import replace

import numpy as np

from vidsg_core import boxes
from vidsg_vision.tracking.objects import Objects

DUPLICATE_IOU = 0.5
SAME_THING_IOU = 0.7  # whatever the two are called
PART_COVERED = 0.85
PART_PENALTY = 0.4
LARGE_AREA, UNALIKE_SIMILARITY = 0.15, 0.7
# A subject's box is the whole of them if it has this share of the score of a box inside it.
WHOLE_SHARE = 0.7
# Two subjects whose boxes both score this, and overlap less than this, are two: one is in front of the other.
IN_FRONT_SCORE, IN_FRONT_IOU = 0.75, 0.3


def without_doubles(found: Objects, acts: np.ndarray) -> Objects:
    """One frame's objects, best first. `acts` [N] says which are subjects."""
    same_class = found.classes[:, None] == found.classes
    overlap = boxes.iou(found.boxes[:, None], found.boxes)
    inside = same_class & (boxes.covered(found.boxes[:, None], found.boxes) > PART_COVERED)  # [a, b]: a lies in b
    clear = acts & (found.scores >= IN_FRONT_SCORE)
    inside &= ~(clear & clear[:, None] & (overlap < IN_FRONT_IOU))
    # What hides the middle of a large thing leaves two pieces, which touch and, unlike two such things, look unalike.
    large = ~acts & (boxes.area(found.boxes) > LARGE_AREA)
    unalike = found.embeddings @ found.embeddings.T < UNALIKE_SIMILARITY
    both_large = large & large[:, None]
    pieces = same_class & both_large & (overlap > 0) & unalike
    scores = _favour_wholes(found.scores, inside & acts, overlap)
    order = np.argsort(-scores, kind="stable")
    found, pairs = replace(found, scores=scores)[order], np.ix_(order, order)
    doubles = (same_class & (overlap > DUPLICATE_IOU)) | ((inside | inside.T) & both_large)
    kept = boxes.suppress(doubles[pairs])
    # A box inside or around a better one of its class is mostly a part of it, or a crowd.
    found.scores[np.triu((inside | inside.T | pieces)[pairs], 1)[kept].any(axis=0)] *= PART_PENALTY
    return found[kept]


def beside_given(found: Objects, given: Objects) -> Objects:
    """One frame's given objects, and those found that are other things."""
    overlap = boxes.iou(found.boxes[:, None], given.boxes)
    inside = boxes.covered(found.boxes[:, None], given.boxes) > PART_COVERED
    same_class = found.classes[:, None] == given.classes
    doubles = (overlap > SAME_THING_IOU) | (same_class & (inside | (overlap > DUPLICATE_IOU)))
    return Objects.concatenate([given, found[~doubles.any(axis=1)]])


def _favour_wholes(scores: np.ndarray, inside: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """The detector often prefers a head and shoulders to the whole body. The box around them then gets their score."""
    contents = inside & (scores > WHOLE_SHARE * scores[:, None]) & (scores[:, None] > scores)  # [part, whole]
    crowd = ((overlap < 0.1).astype(np.float32) @ contents * contents).any(axis=0)
    best_part = (contents * scores[:, None]).max(axis=0, initial=0)
    return np.where(contents.any(axis=0) & ~crowd, best_part + 1e-3 * scores, scores).clip(max=1)
