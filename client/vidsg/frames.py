"""Frames in memory, as a video file that loses nothing."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, BinaryIO

import av
import numpy as np
from PIL import Image

from vidsg_core.errors import InvalidInput


def pixels_of(frame: Any, index: int) -> np.ndarray:
    pixels = np.asarray(frame.convert("RGB") if isinstance(frame, Image.Image) else frame)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        found = f"{pixels.dtype} {list(pixels.shape)}"
        raise InvalidInput(f"Frame {index} is {found}, but must be uint8 [height, width, 3] in RGB.")
    return pixels


def write_frames(frames: Iterable[Any], fps: float, output: BinaryIO) -> None:
    if not 0.001 <= fps <= 60:
        raise InvalidInput(f"fps is {fps}, but must be from 0.001 to 60.")
    with av.open(output, "w", format="nut") as container:
        stream = None
        for index, frame in enumerate(frames):
            pixels = pixels_of(frame, index)
            height, width, _ = pixels.shape
            if stream is None:
                rate = Fraction(fps).limit_denominator(1001)
                stream = container.add_stream("ffv1", rate=rate, width=width, height=height, pix_fmt="bgr0")
            first = stream.codec_context
            if (width, height) != (first.width, first.height):
                raise InvalidInput(f"Frame {index} is {width}x{height}, but the first is {first.width}x{first.height}.")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")))
        if stream is None:
            raise InvalidInput("There are no frames to predict on.")
        container.mux(stream.encode())
