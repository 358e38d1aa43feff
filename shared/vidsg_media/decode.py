"""Sampling frames from a video or picture by presentation time."""

import io
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO, NamedTuple

import numpy as np

from vidsg_core.errors import UnreadableMedia
from vidsg_core.ticks import Ticks
from vidsg_media.limits import MediaLimits
from vidsg_media.source import Render, Source, VideoInfo
from vidsg_media.stills import PictureSource
from vidsg_media.video import VideoSource


class Frame(NamedTuple):
    time_s: float
    pixels: np.ndarray  # uint8 [H, W, 3] RGB, as displayed


def probe(file: BinaryIO, name: str) -> VideoInfo:
    """Check that a file has pictures and is within the limits, decoding one frame at most."""
    with closing(_open_source(file, name, MediaLimits(), Ticks(1), max_side_px=1)) as source:
        return source.info


class FrameSampler:
    """Iterates once over the frames displayed at `start_s + k / fps`, all of one size and never enlarged.

    A frame that is held over several ticks repeats, as the same array. `duration_s` and `partial` are
    true once the iteration has ended.
    """

    def __init__(self, file: BinaryIO, name: str, *, fps: float, max_side_px: int, start_s: float = 0.0) -> None:
        self._name, self._limits = name, MediaLimits()
        self._ticks = Ticks(fps, start_s)
        self._source = _open_source(file, name, self._limits, self._ticks, max_side_px)
        self.info = self._source.info
        self.size = self.info.scaled(min(max_side_px, max(self.info.width, self.info.height)))

    @property
    def duration_s(self) -> float:
        return round(self._source.duration_s, 3)

    @property
    def partial(self) -> bool:
        return self._source.partial

    def __iter__(self) -> Iterator[Frame]:
        done = 0
        for render, due in self._pictures_with_ticks_due():
            if due > done:
                pixels = render(self.size)
                for tick in range(done, due):
                    yield Frame(self._ticks.time_s(tick), pixels)
                done = due

    def _pictures_with_ticks_due(self) -> Iterator[tuple[Render, int]]:
        """Each picture, with the number of ticks that have passed when it leaves the screen."""
        shown = None
        for time_s, render in self._source.pictures():
            self._limits.check_duration(self._name, time_s)
            if shown:
                yield shown, self._ticks.count_before(time_s)
            shown = render
        self._limits.check_duration(self._name, self.duration_s)
        if shown:
            yield shown, max(self._ticks.count_before(self.duration_s), self._ticks.start_s == 0)


def _open_source(file: BinaryIO, name: str, limits: MediaLimits, ticks: Ticks, max_side_px: int) -> Source:
    if file.seek(0, io.SEEK_END) == 0:
        raise UnreadableMedia(f"{name} is empty.")
    return PictureSource.open(file, name, limits) or VideoSource(file, name, limits, ticks, max_side_px)
