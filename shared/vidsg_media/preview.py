"""Thumbnails, and a copy of a video that any browser plays."""

import io
import math
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from vidsg_core.errors import InvalidInput
from vidsg_core.progress import Progress, ignore_progress
from vidsg_media.decode import FrameSampler, probe
from vidsg_media.encode import write_mp4

_PLAYABLE_SIDE_PX = 1280


def frame_at(file: BinaryIO, name: str, time_s: float, max_side_px: int) -> np.ndarray:
    """The picture displayed at a time, or the last one for a time past the end."""
    if not 0 <= time_s < math.inf:
        raise InvalidInput(f"The time must be zero or more seconds, not {time_s}.")
    sampler = FrameSampler(file, name, fps=4, max_side_px=max_side_px, start_s=time_s)
    for frame in sampler:
        return frame.pixels
    return frame_at(file, name, max(0, min(time_s, sampler.duration_s) - 0.01), max_side_px)


def thumbnail(file: BinaryIO, name: str, time_s: float, max_side_px: int = 320) -> bytes:
    """A JPEG."""
    jpeg = io.BytesIO()
    Image.fromarray(frame_at(file, name, time_s, max_side_px)).save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def write_playable(file: BinaryIO, name: str, output: BinaryIO, progress: Progress = ignore_progress) -> None:
    """An MP4 on the clock of the results, and turned the same way as their boxes."""
    info = probe(file, name)

    def pictures() -> Iterator[np.ndarray]:
        reported_s = -1
        for time_s, pixels in FrameSampler(file, name, fps=info.playback_fps, max_side_px=_PLAYABLE_SIDE_PX):
            if int(time_s) > reported_s:
                reported_s = int(time_s)
                progress("converting", reported_s, math.ceil(max(time_s, info.duration_s or 0)))
            yield pixels

    write_mp4(pictures(), output, file, name, info)
