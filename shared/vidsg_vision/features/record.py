"""A video's features in storage: chunks of frames, then a timeline, then the summary that marks it whole."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import load, save

from vidsg_core.arrays import Table
from vidsg_core.store import FileStore, features_prefix
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.features.frames import FrameFeatures, Regions

FORMAT_VERSION = 1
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


@dataclass
class Timeline(Table):
    """The little of each frame that placing sentences needs."""

    times_s: np.ndarray  # [T]
    embeddings: np.ndarray  # [T, D], unit length
    person_embeddings: np.ndarray  # [T, D], pooled around the main person, or the frame's if there is none
    person_boxes: np.ndarray  # [T, 4], zeros where there is none
    motion: np.ndarray  # [T], the share of the frame that differs from the one before


_timelines: OrderedDict[tuple[FileStore, str], Timeline] = OrderedDict()
_timelines_lock = threading.Lock()


class FeatureRecord:
    def __init__(self, storage: FileStore, content_hash: str, fps: float) -> None:
        self.storage, self.fps = storage, float(fps)
        settings = network_settings()
        backbones = hashlib.sha256(f"{settings.detector}\n{settings.encoder}".encode()).hexdigest()[:12]
        self.prefix = f"{features_prefix(content_hash)}/v{FORMAT_VERSION}-{backbones}-{self.fps!r}fps"

    def exists(self) -> bool:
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
                _timelines[key] = _unpack_timeline(load(self.storage.read(f"{self.prefix}/timeline.safetensors")))
            _timelines.move_to_end(key)
            if len(_timelines) > TIMELINES_KEPT:
                _timelines.popitem(last=False)
            return _timelines[key]

    def chunk(self, index: int, frames: slice = slice(None)) -> list[FrameFeatures]:
        """Frames from `index * CHUNK_FRAMES` on; `frames` counts from there."""
        return _unpack_frames(load(self.storage.read(self._chunk_key(index))), frames)

    def chunks(self) -> Iterator[list[FrameFeatures]]:
        return map(self.chunk, range(self.chunk_count))

    def frames(self, start: int, stop: int) -> list[FrameFeatures]:
        """The half-open range of sampled frames."""
        return [
            frame
            for index in range(start // CHUNK_FRAMES, min(-(-stop // CHUNK_FRAMES), self.chunk_count))
            for frame in self.chunk(index, slice(max(start - index * CHUNK_FRAMES, 0), stop - index * CHUNK_FRAMES))
        ]

    def full_chunks_written(self) -> int:
        """Where an interrupted perception goes on. It repeats the last chunk, which may be a short one."""
        count = 0
        while self.storage.exists(self._chunk_key(count + 1)):
            count += 1
        return count

    def write_chunk(self, index: int, frames: Sequence[FrameFeatures], timeline: Timeline) -> None:
        self.storage.write(self._chunk_key(index), save(_pack_frames(frames) | _pack_timeline(timeline)))

    def finish(self, summary: RecordSummary) -> None:
        self.summary = summary
        parts = [
            {name: stored[name] for name in Timeline.__dataclass_fields__}
            for stored in (load(self.storage.read(self._chunk_key(index))) for index in range(self.chunk_count))
        ]
        timeline = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self.storage.write(f"{self.prefix}/timeline.safetensors", save(timeline))
        self.storage.write(f"{self.prefix}/summary.json", summary.model_dump_json().encode())

    def _chunk_key(self, index: int) -> str:
        return f"{self.prefix}/{index:06}.safetensors"


Arrays = dict[str, np.ndarray]


def _pack_timeline(timeline: Timeline) -> Arrays:
    halved = {name: column.astype(np.float16) for name, column in timeline.columns().items() if name != "times_s"}
    return halved | {"times_s": timeline.times_s.astype(np.float64)}


def _unpack_timeline(stored: Arrays) -> Timeline:
    return Timeline(
        **{name: array if name == "times_s" else array.astype(np.float32) for name, array in stored.items()}
    )


def _to_bytes(name: str, vectors: np.ndarray) -> Arrays:
    step = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9).astype(np.float32) / 127
    return {name: np.rint(vectors / step).astype(np.int8), f"{name}_step": step}


def _pack_frames(frames: Sequence[FrameFeatures]) -> Arrays:
    regions = Regions.concatenate([frame.regions for frame in frames])
    return {
        "region_starts": np.cumsum([0] + [len(frame.regions) for frame in frames]),
        "after_cut": np.array([frame.after_cut for frame in frames]),
        "region_boxes": regions.boxes.astype(np.float32),
        "region_logit_shift": regions.logit_shift.astype(np.float32),
        "region_logit_scale": regions.logit_scale.astype(np.float32),
        **_to_bytes("region_embeddings", regions.embeddings),
        **_to_bytes("region_looks", regions.encoder_embeddings),
    }


def _unpack_frames(stored: Arrays, wanted: slice) -> list[FrameFeatures]:
    frames = []
    for index in range(len(stored["times_s"]))[wanted]:
        rows = slice(*stored["region_starts"][index : index + 2])
        regions = Regions(
            boxes=stored["region_boxes"][rows],
            embeddings=stored["region_embeddings"][rows] * stored["region_embeddings_step"][rows],
            logit_shift=stored["region_logit_shift"][rows],
            logit_scale=stored["region_logit_scale"][rows],
            encoder_embeddings=stored["region_looks"][rows] * stored["region_looks_step"][rows],
        )
        frames.append(FrameFeatures(float(stored["times_s"][index]), regions, bool(stored["after_cut"][index])))
    return frames
