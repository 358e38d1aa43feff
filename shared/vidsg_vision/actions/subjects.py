"""The subjects of a scene, as tracks along which evidence is pooled and compared."""

from functools import cached_property

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import group_maximum, unit
from vidsg_vision.scoring.scenes import Scene

FRAME_SHARE = 0.15  # of a subject's embedding: the rest of the frame gives the action its setting
PRESENCE_REACH_S = 2.0
STEADY_SCORE = 0.15  # Things at least this sure show how the camera moves.


class Subjects:
    """Some rows of a scene's objects, sorted by track and then by frame. Every array has one row for each."""

    def __init__(self, scene: Scene, rows: np.ndarray) -> None:
        objects = scene.objects
        self.scene, self.rows = scene, rows[np.lexsort((objects.frames[rows], objects.ids[rows]))]
        self.ids, self.frames = objects.ids[self.rows], objects.frames[self.rows]
        self.boxes, self.scores = objects.boxes[self.rows], objects.scores[self.rows]
        self.frame_times_s = np.array([frame.time_s for frame in scene.frames])
        self.shots = np.cumsum([frame.after_cut for frame in scene.frames])  # a number for each of the scene's frames
        self.times_s = self.frame_times_s[self.frames]
        # Tracks lie end to end on one axis, too far apart for any reach to join them.
        self._keys = np.unique(self.ids, return_inverse=True)[1] * (np.ptp(self.frame_times_s) + 1e3) + self.times_s

    def __len__(self) -> int:
        return len(self.rows)

    def reach(self, from_s: float, to_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The half-open range of each row's own track that lies between these offsets from it."""
        return np.searchsorted(self._keys, self._keys + from_s - 1e-3), np.searchsorted(
            self._keys, self._keys + to_s + 1e-3
        )

    def mean(self, values: np.ndarray, from_s: float, to_s: float) -> np.ndarray:
        """Of values [N, ...] between these offsets. Where the track is not there, its nearest row stands in."""
        first, stop = self.reach(from_s, to_s)
        if to_s <= 0:
            first = np.where(first == stop, stop, first)
            stop = np.maximum(stop, first + 1)
        else:
            first = np.minimum(first, stop - 1)
        sums = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, out=sums[1:])
        return ((sums[stop] - sums[first]).T / (stop - first)).T.astype(np.float32)

    def around(self, values: np.ndarray, radius_s: float) -> np.ndarray:
        return self.mean(values, -radius_s, radius_s)

    def before_and_after(self, values: np.ndarray, reach_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The means over the far halves of the reach on each side, which leave out the change itself."""
        return self.mean(values, -reach_s, -reach_s / 2), self.mean(values, reach_s / 2, reach_s)

    def peak(self, values: np.ndarray, from_s: float, to_s: float) -> np.ndarray:
        """The largest of values [N, ...] between these offsets, which lie either side of 0."""
        first, stop = self.reach(from_s, to_s)
        steps = range(int((stop - first).max(initial=1)))
        return np.maximum.reduce([values[np.minimum(first + step, stop - 1)] for step in steps])

    def is_seen_at(self, offset_s: float) -> np.ndarray:
        """[N]: whether the track is there that far from each row, or else the shot is not."""
        then = np.searchsorted(self.frame_times_s, self.times_s + offset_s - 1e-3).clip(0, len(self.shots) - 1)
        first, stop = self.reach(*sorted((0, offset_s)))
        furthest = self.frames[first if offset_s < 0 else stop - 1]
        return (furthest == then) | (self.shots[then] != self.shots[self.frames])

    @cached_property
    def embeddings(self) -> np.ndarray:
        """[N, D]: the encoder's."""
        settings = np.stack([frame.embedding for frame in self.scene.frames])[self.frames]
        return unit((1 - FRAME_SHARE) * self.scene.objects.encoder_embeddings[self.rows] + FRAME_SHARE * settings)

    @cached_property
    def clip_embeddings(self) -> np.ndarray:
        """[N, V]: the video encoder's, of a crop around the main person."""
        return np.stack([frame.clip_embedding for frame in self.scene.frames])[self.frames]

    @cached_property
    def in_clip(self) -> np.ndarray:
        """[N]: from 1 for a subject inside that crop, to 0 for one outside it."""
        crops = np.stack([frame.clip_box for frame in self.scene.frames])[self.frames]
        return np.interp(boxes.covered(self.boxes, crops), (0.4, 0.8), (0, 1)).astype(np.float32)

    @cached_property
    def presence(self) -> np.ndarray:
        """[N]: how large and how surely each is seen, as a share of the frame's side."""
        return self.around(np.sqrt(boxes.area(self.boxes)) * self.scores, PRESENCE_REACH_S) + boxes.TINY

    @cached_property
    def prominence(self) -> np.ndarray:
        """[N]: its presence beside that of its frame's main subject."""
        return self.presence / group_maximum(self.frames, self.presence)

    @cached_property
    def steady_boxes(self) -> np.ndarray:
        """[N, 4] in frame heights, as a camera that neither pans nor tilts would see them."""
        return (self.boxes - np.tile(_camera_path(self.scene)[self.frames], 2)) * np.tile([self.scene.aspect, 1], 2)


def _camera_path(scene: Scene) -> np.ndarray:
    """[frames, 2]: how far the background has slid since the first frame, by the median shift of what stands in it."""
    objects = scene.objects
    inside = (objects.boxes[:, :2] > 0.01).all(axis=1) & (objects.boxes[:, 2:] < 0.99).all(axis=1)
    rows = np.flatnonzero(~scene.acts & (objects.scores > STEADY_SCORE) & inside)
    actors = np.flatnonzero(scene.acts & (objects.scores > STEADY_SCORE))
    carried = (boxes.covered(objects.boxes[rows, None], objects.boxes[actors]) > 0.5) & (
        objects.frames[rows, None] == objects.frames[actors]
    )
    rows = rows[~carried.any(axis=1)]
    rows = rows[np.lexsort((objects.frames[rows], objects.ids[rows]))]
    follows = (np.diff(objects.ids[rows]) == 0) & (np.diff(objects.frames[rows]) == 1)
    shifts, frames = np.diff(boxes.centres(objects.boxes[rows]), axis=0)[follows], objects.frames[rows][1:][follows]
    steps = np.zeros((len(scene.frames), 2))
    for frame in np.unique(frames):
        steps[frame] = np.median(shifts[frames == frame], axis=0)
    return np.cumsum(steps, axis=0)
