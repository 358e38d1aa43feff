"""Perceive once: decode a video, run the detector and the encoder, and store what every later step reads."""

from collections import deque
from concurrent.futures import Future
from itertools import islice
from typing import BinaryIO

from vidsg_core.errors import InvalidInput
from vidsg_core.progress import Progress, reporting_to
from vidsg_core.ticks import Ticks
from vidsg_media.decode import Frame
from vidsg_vision.backbones.devices import device
from vidsg_vision.backbones.text_models import release_text_network
from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord, RecordSummary, Timeline
from vidsg_vision.perception.clips import ClipWindows
from vidsg_vision.perception.perceiver import Perceiver
from vidsg_vision.perception.sampling import sample_frames

STAGE = "perceiving"
# The networks restart with each chunk, so that a resumed run stores what an unbroken one would. After a chunk in
# which no more than this share of a frame ever moved they go on instead, as a restart would be most of its cost.
QUIET_MOTION = 0.05


def perceive(record: FeatureRecord, file: BinaryIO, name: str, progress: Progress) -> None:
    """Makes whichever feature sets the record lacks. When it lacks both, the video is decoded once."""
    if record.exists():
        return
    release_text_network()  # Perceiving needs none, and is when memory is tightest.
    with reporting_to(progress):
        if not record.has_regions():
            _perceive_all(record, file, name, progress)
        if not record.exists():
            _add_clips(record, file, name, progress)


def _perceive_all(record: FeatureRecord, file: BinaryIO, name: str, progress: Progress) -> None:
    done = record.resume_chunk() * CHUNK_FRAMES
    sampler, frames = sample_frames(record, file, name, max(done - 1, 0))
    expected = Ticks(record.fps, record.start_s).count_before(min(sampler.info.duration_s or 0, record.end_s))
    # Batches under way even out the passes' costs, which differ from frame to frame.
    batch_size, most_under_way = (1, 8) if device().type == "cpu" else (32, 3)

    writer, most_motion = _ChunkWriter(record, done // CHUNK_FRAMES), 1.0
    under_way = deque[tuple[list[Frame], Future[list[FrameFeatures]]]]()
    with Perceiver(record.fps, frame_before=next(frames) if done else None) as perceiver:
        while batch := list(islice(frames, batch_size)):
            progress(STAGE, done, max(expected, done + len(batch)))
            if done % CHUNK_FRAMES == 0:
                if most_motion > QUIET_MOTION:
                    perceiver.restart()
                    writer.restarts.add(done // CHUNK_FRAMES)
                most_motion = 0.0
            under_way.append((batch, perceiver.submit(batch)))
            done, most_motion = done + len(batch), max(most_motion, perceiver.latest_motion)
            while len(under_way) > most_under_way:
                writer.add(*under_way.popleft())
        for step in under_way:
            progress(STAGE, done, done)
            writer.add(*step)
    if not done:
        raise InvalidInput(f"{name} has no frame from {record.start_s:g} s on.")
    writer.flush()
    # The sampler knows how the video ends only if it got there.
    ends_first = sampler.duration_s <= record.end_s
    record.finish(
        RecordSummary(
            frame_count=done,
            duration_s=round(min(sampler.duration_s, record.end_s) - record.start_s, 3),
            width=sampler.info.width,
            height=sampler.info.height,
            partial=ends_first and sampler.partial,
        )
    )


def _add_clips(record: FeatureRecord, file: BinaryIO, name: str, progress: Progress) -> None:
    first = next((index for index in range(record.chunk_count) if not record.has_clips(index)), record.chunk_count - 1)
    _, frames = sample_frames(record, file, name, first * CHUNK_FRAMES)
    for index in range(first, record.chunk_count):
        windows, described = ClipWindows(record.fps), list[FrameFeatures]()
        for features, frame in zip(record.chunk_without_clips(index), frames, strict=False):
            progress(STAGE, index * CHUNK_FRAMES + len(described), record.summary.frame_count)
            described += windows.add(frame.pixels, features)
        record.write_clips(index, described + windows.flush())
    record.finish_clips()


class _ChunkWriter:
    def __init__(self, record: FeatureRecord, index: int) -> None:
        self.restarts: set[int] = set()  # the chunks that owe nothing to the one before
        self._record, self._index, self._windows = record, index, ClipWindows(record.fps)
        self._count = 0
        self._described: list[FrameFeatures] = []

    def add(self, frames: list[Frame], perceived: Future[list[FrameFeatures]]) -> None:
        if not self._count and self._index in self.restarts:
            self._windows = ClipWindows(self._record.fps)
        for frame, features in zip(frames, perceived.result(), strict=True):
            self._described += self._windows.add(frame.pixels, features)
        self._count += len(frames)
        if self._count == CHUNK_FRAMES:
            self.flush()

    def flush(self) -> None:
        if frames := self._described + self._windows.flush():
            self._record.write_chunk(self._index, frames, Timeline.of(frames), restarts=self._index in self.restarts)
            self._index, self._count, self._described = self._index + 1, 0, []
