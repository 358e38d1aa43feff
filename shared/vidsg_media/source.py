"""What videos and pictures have in common."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

_USUAL_FPS, _LEAST_SMOOTH_FPS = 30, 10


@dataclass(frozen=True)
class VideoInfo:
    """`width` and `height` are as displayed. `duration_s` and `fps` are the header's claims, if any."""

    duration_s: float | None
    width: int
    height: int
    fps: float | None = None
    is_still: bool = False
    stored_size: tuple[int, int] | None = None  # of a video: turned upright, but with pixels that may not be square

    @property
    def playback_fps(self) -> float:
        """For a copy that people watch: the video's own rate, or a whole fraction of a high one."""
        fps = self.fps or _USUAL_FPS
        return fps / math.ceil(fps / (_USUAL_FPS + 1)) if fps >= _LEAST_SMOOTH_FPS else _USUAL_FPS

    def scaled(self, long_side_px: int) -> tuple[int, int]:
        scale = long_side_px / max(self.width, self.height)
        return max(1, round(self.width * scale)), max(1, round(self.height * scale))


# Turns a decoded picture into uint8 [height, width, 3] RGB, given (width, height).
Render = Callable[[tuple[int, int]], np.ndarray]


class Source(Protocol):
    info: VideoInfo
    duration_s: float
    partial: bool

    def pictures(self) -> Iterator[tuple[float, Render]]:
        """Pictures with the times at which they appear, in order: at least those shown at a tick.

        `duration_s` and `partial` are set once this is exhausted.
        """

    def close(self) -> None:
        """Free the decoder. The file stays open."""
