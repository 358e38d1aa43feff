"""Perceive once: decode a video, run the detector and the encoder, and store what every later step reads."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from vidsg_grounder.perception.regions import RegionFinder
from vidsg_shared import boxes
from vidsg_shared.features.frames import Cells, FrameFeatures
from vidsg_shared.features.record import CHUNK_FRAMES, FeatureRecord, RecordSummary, Timeline
from vidsg_shared.media.decode import Frame, FrameSampler, probe
from vidsg_shared.networks.detector import detector_runtime
from vidsg_shared.networks.encoder import encoder
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.streams import block_colours, changed_patches, reuses_tokens
from vidsg_shared.progress import Progress

STAGE = "perceiving"
MAX_SIDE_PX = 1152  # half again the detector's own size, for close-ups
MOTION_GRID = PatchGrid(12, 12)
PERSON_MARGIN = 1.3
WHOLE_FRAME = np.array([0, 0, 1, 1], np.float32)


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

    def report(count: int) -> None:
        progress(STAGE, done + count, max(expected, done + count))

    with ThreadPoolExecutor(1, "decode") as decoding, ThreadPoolExecutor(1, "encode") as encoding:
        batches = _read_ahead(iter(sampler), batch_size, decoding)
        for index in itertools.count(first_chunk):
            chunk_batches = itertools.islice(batches, CHUNK_FRAMES // batch_size)
            if (first := next(chunk_batches, None)) is None:
                break
            frames, timeline = _perceive_chunk(first, chunk_batches, encoding, report, progress)
            record.write_chunk(index, frames, timeline)
            done += len(frames)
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


def _perceive_chunk(
    first: list[Frame],
    others: Iterator[list[Frame]],
    encoding: Executor,
    report: Callable[[int], None],
    progress: Progress,
) -> tuple[list[FrameFeatures], Timeline]:
    """Nothing is remembered from the chunk before, so a resumed run stores what an unbroken one would."""
    finder = RegionFinder(detector_runtime(progress), first[0].pixels)
    encode = encoder().open_stream(progress)
    frames: list[FrameFeatures] = []
    person_boxes, colours = [], []
    for batch in itertools.chain([first], others):
        report(len(frames))
        times_s, pictures = [frame.time_s for frame in batch], [frame.pixels for frame in batch]
        encoded = encoding.submit(encode, times_s, pictures)
        found = finder.find(times_s, pictures)
        colours += [block_colours(pixels, MOTION_GRID) for pixels in pictures]
        for time_s, (regions, person_box), cells in zip(times_s, found, encoded.result(), strict=True):
            frames.append(FrameFeatures(time_s, regions, cells))
            person_boxes.append(np.zeros(4, np.float32) if person_box is None else person_box)
    report(len(frames))
    return frames, _timeline(frames, np.stack(person_boxes), colours)


def _timeline(frames: list[FrameFeatures], person_boxes: np.ndarray, colours: list[np.ndarray]) -> Timeline:
    def pool(cells: Cells, person_box: np.ndarray) -> np.ndarray:
        around = boxes.from_centres(boxes.centres(person_box), boxes.sizes(person_box) * PERSON_MARGIN)
        return cells.pool(cells.coverage(np.stack([WHOLE_FRAME, around if person_box.any() else WHOLE_FRAME])))

    pooled = np.concatenate([pool(frame.cells, box) for frame, box in zip(frames, person_boxes, strict=True)])
    embeddings = encoder().finish(pooled)
    motion = [changed_patches(*pair).mean() for pair in itertools.pairwise(colours)]
    return Timeline(
        times_s=np.array([frame.time_s for frame in frames]),
        embeddings=embeddings[0::2],
        person_embeddings=embeddings[1::2],
        person_boxes=person_boxes,
        motion=np.array((motion[:1] or [0.0]) + motion),  # The first frame borrows the second's.
    )
