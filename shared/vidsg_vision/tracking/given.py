"""The user's own objects, as tracks that go through the same scoring as the detector's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.tracking.objects import FIRST_GIVEN_ID, Objects
from vidsg_vision.tracking.tracks import Tracker


class GivenTracks:
    def __init__(self, objects: Objects, fps: float, *, keep_detected: bool) -> None:
        """`objects.frames` count a record's sampled frames. `objects.ids` are the user's, or -1 where there is none."""
        self._objects = objects[np.argsort(objects.frames, kind="stable")]
        self._fps, self._keep_detected = fps, keep_detected
        self._number_the_rest()
        self.last_id = int(self._objects.ids.max(initial=0))
        self._objects.ids += FIRST_GIVEN_ID

    def attach(self, frames: Sequence[FrameFeatures]) -> tuple[list[FrameFeatures], list[Objects]]:
        """The frames, without their regions unless those are to be kept, and each one's given objects."""
        given = [self._objects[self._rows_of(round(frame.time_s * self._fps))] for frame in frames]
        return [frame if self._keep_detected else replace(frame, regions=frame.regions[:0]) for frame in frames], given

    def _rows_of(self, frame: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self._objects.frames, [frame, frame + 1]))

    def _number_the_rest(self) -> None:
        objects, tracker = self._objects, Tracker(self._fps)
        last_id = objects.ids.max(initial=0)
        for frame in np.unique(objects.frames[objects.ids < 0]):
            rows = self._rows_of(frame)
            rows = rows[objects.ids[rows] < 0]
            # Only the encoder's embeddings differ between two given boxes of a class.
            unnumbered = replace(objects[rows], embeddings=objects.encoder_embeddings[rows])
            objects.ids[rows] = last_id + tracker.follow(unnumbered, frame / self._fps).ids
