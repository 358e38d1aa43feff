"""Following objects from frame to frame, and pooling the evidence along each track."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from vidsg_core import boxes
from vidsg_core.arrays import Table
from vidsg_vision.tracking.naming import Objects

LEAST_LIKENESS = 0.1
STRONG_SCORE = 0.3
# How long a track waits for its object to show again.
STRONG_PATIENCE_S = 8.0
WEAK_PATIENCE_S = 2.5
MOST_FILLED_S = 2.0
LEAST_FILLED_IOU = 0.3
FILLED_SCORE_SHARE = 0.6
EVIDENCE_RADIUS_S = 3.0
OWN_SCORE_SHARE = 0.4


@dataclass
class _Tracks(Table):
    ids: np.ndarray
    classes: np.ndarray
    scores: np.ndarray  # a running mean
    boxes: np.ndarray
    velocities: np.ndarray  # [N, 2], frame sides a second
    embeddings: np.ndarray
    seen_s: np.ndarray


class Tracker:
    """Gives ids to one frame's objects after another's."""

    def __init__(self, fps: float) -> None:
        self._step_s = 1 / fps
        self._tracks: _Tracks | None = None
        self._next_id = 1

    def follow(self, objects: Objects, time_s: float, *, after_cut: bool = False) -> Objects:
        count = len(objects)
        seen = _Tracks(
            ids=np.zeros(count, int),
            classes=objects.classes,
            scores=objects.scores.copy(),
            boxes=objects.boxes,
            velocities=np.zeros((count, 2), np.float32),
            embeddings=objects.embeddings,
            seen_s=np.full(count, time_s),
        )
        tracks = seen[:0] if self._tracks is None or after_cut else self._tracks
        old, new = self._match(tracks, seen, time_s)
        seen.ids[new] = tracks.ids[old]
        seen.scores[new] = 0.7 * tracks.scores[old] + 0.3 * seen.scores[new]
        moved = boxes.centres(seen.boxes[new]) - boxes.centres(tracks.boxes[old])
        seen.velocities[new] = (tracks.velocities[old] + moved / (time_s - tracks.seen_s[old, None])) / 2
        born = np.flatnonzero(seen.ids == 0)
        seen.ids[born] = self._next_id + np.arange(len(born))
        self._next_id += len(born)

        patience_s = np.where(tracks.scores > STRONG_SCORE, STRONG_PATIENCE_S, WEAK_PATIENCE_S)
        waiting = time_s - tracks.seen_s < patience_s
        waiting[old] = False
        self._tracks = _Tracks.concatenate([seen, tracks[waiting]])
        objects.ids = seen.ids
        return objects

    def _match(self, tracks: _Tracks, seen: _Tracks, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        old, new = np.nonzero(tracks.classes[:, None] == seen.classes)
        missed_s = time_s - tracks.seen_s[old] - self._step_s
        drift = tracks.velocities[old] * min(self._step_s, 0.5)
        expected, found = tracks.boxes[old] + np.tile(drift, 2), seen.boxes[new]
        size_before, size_now = (np.sqrt(boxes.area(box)) + 1e-3 for box in (expected, found))
        distance = np.linalg.norm(boxes.centres(expected) - boxes.centres(found), axis=1)
        reach = (size_before + size_now) / 2 + 0.25 * np.minimum(self._step_s + missed_s, 2)
        size_ratio = np.minimum(size_before, size_now) / np.maximum(size_before, size_now)
        place = (boxes.iou(expected, found) + np.exp(-((distance / reach) ** 2)) * size_ratio) / 2
        likeness = place * (tracks.embeddings @ seen.embeddings.T)[old, new].clip(0)
        # Sure tracks and sure objects go together, so that a faint double cannot take a person's id.
        confidence = np.sqrt(tracks.scores[old] * seen.scores[new]) / (1 + 0.2 * missed_s)
        weights = np.zeros((len(tracks), len(seen)))
        weights[old, new] = np.where(likeness > LEAST_LIKENESS, likeness * confidence, 0)
        old, new = linear_sum_assignment(weights, maximize=True)
        matched = weights[old, new] > 0
        return old[matched], new[matched]


def fill_gaps(objects: Objects, fps: float) -> Objects:
    """Carries boxes over the frames in which the detector missed them for a moment."""
    order = np.lexsort((objects.frames, objects.ids))
    steps = np.diff(objects.frames[order])
    gaps = np.flatnonzero((np.diff(objects.ids[order]) == 0) & (steps > 1) & (steps <= MOST_FILLED_S * fps))
    # Where something went in between is only plain if it did not go far.
    gaps = gaps[boxes.iou(objects.boxes[order[gaps]], objects.boxes[order[gaps + 1]]) > LEAST_FILLED_IOU]
    missing = steps[gaps] - 1
    each = np.repeat(gaps, missing)
    offsets = np.arange(len(each)) - np.repeat(np.cumsum(missing) - missing, missing) + 1
    filled, after = objects[order[each]], order[each + 1]
    filled.frames += offsets
    filled.boxes += (objects.boxes[after] - filled.boxes) * (offsets / steps[each])[:, None]
    filled.scores = FILLED_SCORE_SHARE * np.sqrt(filled.scores * objects.scores[after])
    return Objects.concatenate([objects, filled])


def mean_along_tracks(
    tracks: np.ndarray, frames: np.ndarray, values: np.ndarray, radius: int, frame_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `values` [N, K], the mean over its track's rows within `radius` frames.

    Also gives the share [N] of those frames that the track is in.
    """
    keys = tracks * (frame_count + 2 * radius) + frames
    order = np.argsort(keys)
    first = np.searchsorted(keys[order], keys - radius)
    last = np.searchsorted(keys[order], keys + radius, side="right")
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values[order], axis=0, out=sums[1:])
    window = np.minimum(frames + radius, frame_count - 1) - np.maximum(frames - radius, 0) + 1
    return ((sums[last] - sums[first]) / (last - first)[:, None]).astype(np.float32), (last - first) / window


def pool_scores(objects: Objects, fps: float, frame_count: int) -> np.ndarray:
    """Scores [N] that favour what is seen steadily over what flickers."""
    radius = round(EVIDENCE_RADIUS_S * fps)
    mean, present = mean_along_tracks(objects.ids, objects.frames, objects.scores[:, None], radius, frame_count)
    pooled = OWN_SCORE_SHARE * objects.scores + (1 - OWN_SCORE_SHARE) * mean[:, 0] * np.sqrt(present)
    return pooled.astype(np.float32)
