"""The frames that a record is made of."""

from collections.abc import Iterator
from typing import BinaryIO

from vidsg_core.ticks import ROUNDING_S, Ticks
from vidsg_media.decode import Frame, FrameSampler
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.perception.perceiver import MAX_SIDE_PX


def sample_frames(record: FeatureRecord, file: BinaryIO, name: str, first: int) -> tuple[FrameSampler, Iterator[Frame]]:
    """From the frame numbered `first` to the end of the record's range, with times on the record's own clock."""
    start_s = record.start_s + first / record.fps
    sampler = FrameSampler(file, name, fps=record.fps, max_side_px=MAX_SIDE_PX, start_s=start_s)

    def frames() -> Iterator[Frame]:
        for number, frame in enumerate(sampler, first):
            if number and frame.time_s > record.end_s - ROUNDING_S:
                return
            yield Frame(Ticks(record.fps).time_s(number), frame.pixels)

    return sampler, frames()
