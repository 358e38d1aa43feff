"""What an export is made from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO

from vidsg_core.events import events_of
from vidsg_core.schemas.graphs import Box, Event, FrameGraph, VideoSummary
from vidsg_core.schemas.training import DEFAULT_FPS


@dataclass(frozen=True)
class Result:
    """Its parts are functions, so that a format can stream them, twice if it must."""

    video: VideoSummary
    frames: Callable[[], Iterable[FrameGraph]]
    open_video: Callable[[], BinaryIO]
    events: Callable[[], Iterable[Event]] | None = None  # pseudo-labels have none
    fps: float = DEFAULT_FPS  # of the sampling
    video_fps: float | None = None  # of the file itself
    stored_size: tuple[int, int] | None = None  # width and height, before pixels that are not square are stretched

    def all_events(self) -> Iterable[Event]:
        return self.events() if self.events else events_of(self.frames(), self.fps, self.video.duration_s, most_gap_s=0)

    def labels(self) -> dict[int, str]:
        """Of every object, by id."""
        return {thing.id: thing.label for frame in self.frames() for thing in frame.objects}

    def frame_numbering(self) -> tuple[float, int]:
        """The rate and number of the video's own frames, which labelling tools count by."""
        fps = self.video_fps or self.fps
        return fps, max(1, round(self.video.duration_s * fps))


def in_pixels(box: Box, size: tuple[int, int]) -> list[float]:
    return [min(max(value, 0), 1) * side for value, side in zip(box, size * 2, strict=True)]
