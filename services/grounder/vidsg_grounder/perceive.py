"""Perceive once: decode a video, run the detector and the encoder, and store what every later step reads."""

import itertools
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from vidsg_grounder.perception.chunks import ChunkBuilder
from vidsg_shared.features.record import CHUNK_FRAMES, FeatureRecord, RecordSummary
from vidsg_shared.media.decode import Frame, FrameSampler, probe
from vidsg_shared.networks.streams import reuses_tokens
from vidsg_shared.progress import Progress

STAGE = "perceiving"
MAX_SIDE_PX = 1152  # half again the detector's own size, for close-ups


def perceive(record: FeatureRecord, file: BinaryIO, name: str, progress: Progress) -> None:
    if record.exists():
        return
    probe(file, name)  # Refuse a bad file before any network is loaded.
    file.seek(0)
    first_chunk = record.full_chunks_written()
    done = first_chunk * CHUNK_FRAMES
    sampler = FrameSampler(file, name, fps=record.fps, max_side_px=MAX_SIDE_PX, start_s=done / record.fps)
    expected = int(np.ceil((sampler.info.duration_s or 0) * record.fps))
    batch_size = 4 if reuses_tokens() else 32

    with ThreadPoolExecutor(1, "decode") as decoding, ThreadPoolExecutor(1, "encode") as encoding:
        batches = _read_ahead(iter(sampler), batch_size, decoding)
        for index in itertools.count(first_chunk):
            chunk_batches = itertools.islice(batches, CHUNK_FRAMES // batch_size)
            if (first := next(chunk_batches, None)) is None:
                break
            chunk = ChunkBuilder(first[0], encoding, progress)
            for batch in itertools.chain([first], chunk_batches):
                progress(STAGE, done, max(expected, done + len(batch)))
                chunk.add(batch)
                done += len(batch)
            record.write_chunk(index, *chunk.finish())
    record.finish(
        RecordSummary(
            frame_count=done,
            duration_s=sampler.duration_s,
            width=sampler.info.width,
            height=sampler.info.height,
            partial=sampler.partial,
        )
    )


def _read_ahead(frames: Iterator[Frame], batch_size: int, decoding: Executor) -> Iterator[list[Frame]]:
    def read() -> list[Frame]:
        return list(itertools.islice(frames, batch_size))

    coming = decoding.submit(read)
    while batch := coming.result():
        coming = decoding.submit(read)
        yield batch
