"""Perceive once: decode a video, run the detector and the encoder, and store what every later step reads."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice
from typing import BinaryIO

import numpy as np

from vidsg_core.progress import Progress
from vidsg_media.decode import FrameSampler
from vidsg_vision.backbones.devices import device
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord, RecordSummary
from vidsg_vision.perception.chunks import ChunkBuilder
from vidsg_vision.perception.lanes import open_lanes

STAGE = "perceiving"
MAX_SIDE_PX = 1152  # half again the detector's own size, for close-ups


def perceive(
    record: FeatureRecord,
    file: BinaryIO,
    name: str,
    progress: Progress,
    on_last_frame: Callable[[], None] = lambda: None,
) -> None:
    """`on_last_frame` is called when every frame is under way, and cores are about to fall idle."""
    if record.exists():
        return
    done = record.full_chunks_written() * CHUNK_FRAMES
    sampler = FrameSampler(file, name, fps=record.fps, max_side_px=MAX_SIDE_PX, start_s=done / record.fps)
    expected = int(np.ceil((sampler.info.duration_s or 0) * record.fps))
    # Batches under way even out the passes' costs, which differ from frame to frame.
    batch_size, most_under_way = (32, 3) if device().type == "cuda" else (1, 8)

    frames, under_way = iter(sampler), deque[Future[None]]()
    with open_lanes() as lanes:
        while batch := list(islice(frames, batch_size)):
            progress(STAGE, done, max(expected, done + len(batch)))
            if done % CHUNK_FRAMES == 0:
                chunk = ChunkBuilder(batch[0], record.fps, lanes, progress)
            under_way.append(chunk.add(batch))
            done += len(batch)
            if done % CHUNK_FRAMES == 0:
                under_way.append(lanes.encoding.submit(_store, record, chunk))
            while len(under_way) > most_under_way:
                under_way.popleft().result()
        if done % CHUNK_FRAMES:
            under_way.append(lanes.encoding.submit(_store, record, chunk))
        on_last_frame()
        for step in under_way:
            step.result()
    record.finish(
        RecordSummary(
            frame_count=done,
            duration_s=sampler.duration_s,
            width=sampler.info.width,
            height=sampler.info.height,
            partial=sampler.partial,
        )
    )


def _store(record: FeatureRecord, chunk: ChunkBuilder) -> None:
    frames, timeline = chunk.finish()
    record.write_chunk(round(frames[0].time_s * record.fps) // CHUNK_FRAMES, frames, timeline)
