"""A video's features in storage: chunks of frames, then a timeline, then the summary that marks it whole."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from vidsg_core.store import FileStore
from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.features.packing import Timeline, pack_frames, pack_timeline, unpack_frames, unpack_timeline
from vidsg_vision.features.sets import FeatureSet, detector_recipe, encoder_recipe, video_encoder_recipe

# Raise a set's version with any change to the code that alters the stored values or their layout.
REGIONS_VERSION, CLIPS_VERSION = 2, 1
CHUNK_FRAMES = 64
TIMELINES_KEPT = 4


class RecordSummary(BaseModel):
    frame_count: int
    duration_s: float
    width: int
    height: int
    partial: bool

    def decoded(self) -> dict[str, Any]:
        """The fields of a `VideoSummary` that come from decoding."""
        return self.model_dump(include={"duration_s", "width", "height", "partial"})


_timelines: OrderedDict[tuple[FileStore, str], Timeline] = OrderedDict()
_timelines_lock = threading.Lock()


class FeatureRecord:
    """The two feature sets that every step reads: `regions`, and `clips`, which is made from it."""

    def __init__(
        self, storage: FileStore, content_hash: str, fps: float, start_s: float = 0.0, end_s: float | None = None
    ) -> None:
        """A range of a video is a record of its own, with a clock that starts at 0, as if it had been cut out."""
        self.storage, self.content_hash, self.fps = storage, content_hash, float(fps)
        self.start_s, self.end_s = float(start_s), math.inf if end_s is None else float(end_s)
        self._files = self.feature_set("regions", detector_recipe() | encoder_recipe() | {"version": REGIONS_VERSION})
        self.prefix = self._files.prefix
        self._clips = self.feature_set("clips", video_encoder_recipe() | {"version": CLIPS_VERSION, "of": self.prefix})

    def feature_set(self, name: str, recipe: dict[str, object]) -> FeatureSet:
        """Another set for the same frames. One that is made from this record has its `prefix` in the recipe."""
        frames = {"fps": self.fps, "start_s": self.start_s, "end_s": self.end_s}
        return FeatureSet(self.storage, self.content_hash, name, recipe | frames)

    def exists(self) -> bool:
        return self._clips.has("whole") and self.has_regions()

    def has_clips(self, index: int) -> bool:
        return self._clips.has(_chunk_name(index))

    def has_regions(self) -> bool:
        return self.storage.exists(f"{self.prefix}/summary.json")

    @cached_property
    def summary(self) -> RecordSummary:
        return RecordSummary.model_validate_json(self.storage.read(f"{self.prefix}/summary.json"))

    @property
    def chunk_count(self) -> int:
        return -(-self.summary.frame_count // CHUNK_FRAMES)

    def frame_index(self, time_s: float) -> int:
        """The sampled frame nearest to a time."""
        return min(max(round(time_s * self.fps), 0), self.summary.frame_count - 1)

    def timeline(self) -> Timeline:
        key = (self.storage, self.prefix)
        with _timelines_lock:
            if key not in _timelines:
                _timelines[key] = unpack_timeline(self._files.read("timeline"))
            _timelines.move_to_end(key)
            if len(_timelines) > TIMELINES_KEPT:
                _timelines.popitem(last=False)
            return _timelines[key]

    def chunk(self, index: int, frames: slice = slice(None)) -> list[FrameFeatures]:
        """Frames from `index * CHUNK_FRAMES` on; `frames` counts from there."""
        found, clips = self.chunk_without_clips(index, frames), self._clips.read(_chunk_name(index))
        for frame, embedding, box in zip(found, clips["embeddings"][frames], clips["boxes"][frames], strict=True):
            frame.clip_embedding, frame.clip_box = embedding.astype(np.float32), box
        return found

    def chunk_without_clips(self, index: int, frames: slice = slice(None)) -> list[FrameFeatures]:
        return unpack_frames(self._files.read(_chunk_name(index)), frames)

    def chunks(self) -> Iterator[list[FrameFeatures]]:
        return map(self.chunk, range(self.chunk_count))

    def frames(self, start: int, stop: int) -> list[FrameFeatures]:
        """The half-open range of sampled frames."""
        return [
            frame
            for index in range(start // CHUNK_FRAMES, min(-(-stop // CHUNK_FRAMES), self.chunk_count))
            for frame in self.chunk(index, slice(max(start - index * CHUNK_FRAMES, 0), stop - index * CHUNK_FRAMES))
        ]

    def resume_chunk(self) -> int:
        """Where an interrupted perception goes on: the last chunk written with which the networks restarted."""
        index = 0
        while self._files.has(_chunk_name(index + 1)):
            index += 1
        while index and not self._files.read(_chunk_name(index))["restarts"].all():
            index -= 1
        return index

    def write_chunk(
        self, index: int, frames: Sequence[FrameFeatures], timeline: Timeline, *, restarts: bool = True
    ) -> None:
        arrays = pack_frames(frames) | pack_timeline(timeline) | {"restarts": np.array([restarts])}
        self.write_clips(index, frames)
        self._files.write(_chunk_name(index), arrays)

    def write_clips(self, index: int, frames: Sequence[FrameFeatures]) -> None:
        embeddings, boxes = np.stack([each.clip_embedding for each in frames]), [each.clip_box for each in frames]
        self._clips.write(_chunk_name(index), {"embeddings": embeddings.astype(np.float16), "boxes": np.stack(boxes)})

    def finish_clips(self) -> None:
        """Marks the set whole, if it is."""
        if all(map(self.has_clips, range(self.chunk_count))):
            self._clips.write("whole", {})

    def finish(self, summary: RecordSummary) -> None:
        self.summary = summary
        parts = [
            {name: stored[name] for name in Timeline.__dataclass_fields__}
            for stored in (self._files.read(_chunk_name(index)) for index in range(self.chunk_count))
        ]
        timeline = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        timeline["motion"][0] = timeline["motion"][:2][-1]  # The first frame borrows the second's.
        self._files.write("timeline", timeline)
        self.storage.write(f"{self.prefix}/summary.json", summary.model_dump_json().encode())
        self.finish_clips()


def _chunk_name(index: int) -> str:
    return f"{index:06}"
