"""Perceive once: decode a video, run the detector and the encoder, and store what every later step reads."""

from collections import deque
from concurrent.futures import Future
from itertools import islice
from typing import BinaryIO

from vidsg_core.errors import InvalidInput
from vidsg_core.progress import Progress, reporting_to
from vidsg_core.ticks import Ticks
from vidsg_vision.backbones.devices import device
from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord, RecordSummary, Timeline
from vidsg_vision.perception.perceiver import Perceiver
from vidsg_vision.perception.sampling import sample_frames

STAGE = "perceiving"
# The networks restart with each chunk, so that a resumed run stores what an unbroken one would. After a chunk in
# which no more than this share of a frame ever moved they go on instead, as a restart would be most of its cost.
QUIET_MOTION = 0.05


def perceive(record: FeatureRecord, file: BinaryIO, name: str, progress: Progress) -> None:
    if record.exists():
        return
    done = record.resume_chunk() * CHUNK_FRAMES
    sampler, frames = sample_frames(record, file, name, max(done - 1, 0))
    expected = Ticks(record.fps, record.start_s).count_before(min(sampler.info.duration_s or 0, record.end_s))
    # Batches under way even out the passes' costs, which differ from frame to frame.
    batch_size, most_under_way = (1, 8) if device().type == "cpu" else (32, 3)

    writer, most_motion = _ChunkWriter(record, done // CHUNK_FRAMES), 1.0
    under_way = deque[Future[list[FrameFeatures]]]()
    with reporting_to(progress), Perceiver(record.fps, frame_before=next(frames) if done else None) as perceiver:
        while batch := list(islice(frames, batch_size)):
            progress(STAGE, done, max(expected, done + len(batch)))
            if done % CHUNK_FRAMES == 0:
                if most_motion > QUIET_MOTION:
                    perceiver.restart()
                    writer.restarts.add(done // CHUNK_FRAMES)
                most_motion = 0.0
            under_way.append(perceiver.submit(batch))
            done, most_motion = done + len(batch), max(most_motion, perceiver.latest_motion)
            while len(under_way) > most_under_way:
                writer.add(under_way.popleft().result())
        for step in under_way:
            progress(STAGE, done, done)
            writer.add(step.result())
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


class _ChunkWriter:
    def __init__(self, record: FeatureRecord, index: int) -> None:
        self.restarts: set[int] = set()  # the chunks that owe nothing to the one before
        self._record, self._index = record, index
        self._frames: list[FrameFeatures] = []

    def add(self, frames: list[FrameFeatures]) -> None:
        self._frames += frames
        if len(self._frames) == CHUNK_FRAMES:
            self.flush()

    def flush(self) -> None:
        if frames := self._frames:
            self._record.write_chunk(self._index, frames, Timeline.of(frames), restarts=self._index in self.restarts)
            self._index, self._frames = self._index + 1, []
