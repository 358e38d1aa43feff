"""Following objects from frame to frame, and pooling the evidence along each track."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from vidsg_core import boxes
from vidsg_core.arrays import Table, best_of_each
from vidsg_vision.tracking.identities import Identities
from vidsg_vision.tracking.objects import Objects

LEAST_LIKENESS = 0.1
STRONG_SCORE = 0.3
# How long a track waits for its object to show again.
STRONG_WAIT_S = 120.0
WEAK_WAIT_S = 2.5
# After this long, only in its old place: someone may have stood in front of it.
MOVED_WAIT_S, SAME_PLACE_IOU = 8.0, 0.6
# From this score on, a subject's box is taken to show what they look like.
CLEAR_SCORE = 0.5
# A subject who was not clearly seen for longer, or who looks less alike than this, has to be recognised again.
MOST_UNCLEAR_S = 0.75
LEAST_STEP_SIMILARITY = 0.4
# A box and a track, of which one has under this share of the other's score, go together only where they overlap.
FAINT_SHARE = 0.3
LEAST_OVERLAP_IOU = 0.3
MOST_FILLED_S = 2.0
FILLED_SCORE_SHARE = 0.6
EVIDENCE_RADIUS_S = 2.0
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
    clear_s: np.ndarray  # when it was last a clearly seen subject; NaN if never
    appearances: np.ndarray  # [N, K], at that time


class Tracker:
    """Gives ids to one frame's objects after another's. Given objects keep theirs."""

    def __init__(self, fps: float, appearances: Callable[[Objects], np.ndarray] | None = None) -> None:
        """With `ObjectNamer.appearances`, subjects are recognised when they show again."""
        self._step_s, self._appearances = 1 / fps, appearances
        self._tracks: _Tracks | None = None
        self._identities = Identities()
        self._next_id = 1

    def follow(self, objects: Objects, time_s: float, *, after_cut: bool = False) -> Objects:
        detected = ~objects.given
        seen = self._as_tracks(objects[detected], time_s)
        clear = ~np.isnan(seen.clear_s)
        tracks = seen[:0] if self._tracks is None or after_cut else self._tracks
        if after_cut:
            self._identities.note_cut()
        old, new = self._match(tracks, seen, time_s)
        seen.ids[new] = tracks.ids[old]
        seen.scores[new] = 0.7 * tracks.scores[old] + 0.3 * seen.scores[new]
        moved = boxes.centres(seen.boxes[new]) - boxes.centres(tracks.boxes[old])
        seen.velocities[new] = (tracks.velocities[old] + moved / (time_s - tracks.seen_s[old, None])) / 2
        faded = ~clear[new]
        seen.clear_s[new[faded]] = tracks.clear_s[old[faded]]
        seen.appearances[new[faded]] = tracks.appearances[old[faded]]
        born = np.flatnonzero(seen.ids == 0)
        seen.ids[born] = self._new_ids(len(born))
        self._recognise(seen, clear, time_s)

        strong_wait_s = np.where(np.isnan(tracks.clear_s), STRONG_WAIT_S, MOVED_WAIT_S)  # Subjects are recognised.
        wait_s = np.where(tracks.scores > STRONG_SCORE, strong_wait_s, WEAK_WAIT_S)
        waiting = (time_s - tracks.seen_s < wait_s) & ~np.isin(tracks.ids, seen.ids)
        waiting[old] = False
        self._tracks = _Tracks.concatenate([seen, tracks[waiting]])
        objects.ids[detected] = seen.ids
        return objects

    def lasting_ids(self, ids: np.ndarray) -> np.ndarray:
        """The ids of recent frames, corrected for those subjects who have been recognised since."""
        distinct, rows = np.unique(ids, return_inverse=True)
        return np.array([self._identities.lasting_id(track) for track in distinct.tolist()], int)[rows]

    def _as_tracks(self, objects: Objects, time_s: float) -> _Tracks:
        count = len(objects)
        appearances = self._appearances(objects) if self._appearances else np.zeros((count, 1))
        return _Tracks(
            ids=np.zeros(count, int),
            classes=objects.classes,
            scores=objects.scores,
            boxes=objects.boxes,
            velocities=np.zeros((count, 2), np.float32),
            embeddings=objects.embeddings,
            seen_s=np.full(count, float(time_s)),
            clear_s=np.where(appearances.any(axis=1) & (objects.scores >= CLEAR_SCORE), time_s, np.nan),
            appearances=appearances,
        )

    def _new_ids(self, count: int) -> np.ndarray:
        self._next_id += count
        return np.arange(self._next_id - count, self._next_id)

    def _recognise(self, seen: _Tracks, clear: np.ndarray, time_s: float) -> None:
        for row in np.flatnonzero(clear):
            self._identities.note(int(seen.ids[row]), seen.classes[row], seen.boxes[row], seen.appearances[row], time_s)
        for new_id, old_id in self._identities.recognise(time_s).items():
            stray = np.flatnonzero(seen.ids == old_id)  # a faint box that had gone on under that id
            seen.ids[stray], seen.clear_s[stray] = self._new_ids(len(stray)), np.nan
            seen.ids[seen.ids == new_id] = old_id

    def _match(self, tracks: _Tracks, seen: _Tracks, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        old, new = np.nonzero(tracks.classes[:, None] == seen.classes)
        missed_s = np.maximum(time_s - tracks.seen_s[old] - self._step_s, 0)
        drift = tracks.velocities[old] * min(self._step_s, 0.5)
        expected, found = tracks.boxes[old] + np.tile(drift, 2), seen.boxes[new]
        size_before, size_now = (np.sqrt(boxes.area(box)) + 1e-3 for box in (expected, found))
        distance = np.linalg.norm(boxes.centres(expected) - boxes.centres(found), axis=1)
        reach = (size_before + size_now) / 2 + 0.25 * np.minimum(self._step_s + missed_s, 2)
        size_ratio = np.minimum(size_before, size_now) / np.maximum(size_before, size_now)
        overlap = boxes.iou(expected, found)
        place = (overlap + np.exp(-((distance / reach) ** 2)) * size_ratio) / 2
        likeness = place * (tracks.embeddings @ seen.embeddings.T)[old, new].clip(0)

        unclear_s = seen.clear_s[new] - tracks.clear_s[old] - self._step_s  # NaN unless both are clear subjects
        similarity = np.where(np.isnan(unclear_s), 1, (tracks.appearances[old] * seen.appearances[new]).sum(axis=1))
        stranger = (unclear_s > MOST_UNCLEAR_S) | (similarity < LEAST_STEP_SIMILARITY)
        fainter, clearer = np.sort([seen.scores[new], tracks.scores[old]], axis=0)
        astray = (fainter < FAINT_SHARE * clearer) & (overlap < LEAST_OVERLAP_IOU)
        astray |= (missed_s > MOVED_WAIT_S) & (boxes.iou(tracks.boxes[old], found) < SAME_PLACE_IOU)
        # Strong tracks and strong objects go together, so that a faint double cannot take a person's id.
        confidence = np.sqrt(tracks.scores[old] * seen.scores[new]) / (1 + 0.2 * missed_s)
        weights = np.zeros((len(tracks), len(seen)))
        possible = (likeness > LEAST_LIKENESS) & ~stranger & ~astray
        weights[old, new] = possible * likeness * similarity * confidence
        old, new = linear_sum_assignment(weights, maximize=True)
        matched = weights[old, new] > 0
        return old[matched], new[matched]


def fill_gaps(objects: Objects, fps: float) -> Objects:
    """Carries boxes over the frames in which the detector missed them for a moment."""
    # Where two tracks have turned out to be one, a frame may have a box of each.
    in_frame = objects.ids * (objects.frames.max(initial=0) + 1) + objects.frames
    objects = objects[np.sort(best_of_each(in_frame, objects.scores, 1))]
    order = np.lexsort((objects.frames, objects.ids))
    steps = np.diff(objects.frames[order])
    gaps = np.flatnonzero((np.diff(objects.ids[order]) == 0) & (steps > 1) & (steps <= MOST_FILLED_S * fps))
    # Where something went in between is only plain if it did not go far.
    gaps = gaps[boxes.iou(objects.boxes[order[gaps]], objects.boxes[order[gaps + 1]]) > LEAST_OVERLAP_IOU]
    gaps = gaps[~objects.given[order[gaps]]]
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
    return np.where(objects.given, objects.scores, pooled).astype(np.float32)
