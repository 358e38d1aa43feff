"""Small videos and pictures made from the photographs in vidsg_vision/backbones/photographs."""

from fractions import Fraction
from functools import cache
from importlib.resources import files

import av
import numpy as np
from PIL import Image


@cache
def photograph(name):
    """One of person, photographer, cat, cup, rocket and flower."""
    return Image.open(files("vidsg_vision.backbones") / "photographs" / f"{name}.jpg").convert("RGB")


def compose(boxes, size=(320, 240)):
    """A plain wall with photographs on it: `boxes` maps their names to boxes, as fractions of the frame."""
    canvas = Image.new("RGB", size, (205, 200, 190))
    for name, box in boxes.items():
        left, top, right, bottom = (round(value * side) for value, side in zip(box, size * 2, strict=True))
        canvas.paste(photograph(name).resize((right - left, bottom - top)), (left, top))
    return np.array(canvas)


def walking_box(share):
    """Where `write_walk` puts its subject when this share of the video has passed."""
    return (0.02 + 0.45 * share, 0.2, 0.52 + 0.45 * share, 0.9)


def write_picture(path, name="person"):
    photograph(name).save(path)
    return path


def write_walk(path, name="person", *, duration_s=2.0, fps=10, size=(320, 240), still=None, **encoding):
    """A photograph that crosses the frame from left to right, over the photographs of `still`."""
    count = round(duration_s * fps)
    frames = (compose({**(still or {}), name: walking_box(index / count)}, size) for index in range(count))
    return write_video(path, frames, fps=fps, **encoding)


def write_video(
    path,
    frames,
    *,
    fps=10,
    codec="libx264",
    pix_fmt="yuv420p",
    times_s=None,
    options=None,
    muxer=None,
    prepare=None,
):
    """Encode uint8 [H, W, 3] frames, at `times_s` if given, in the container that the path's suffix names.

    `options` go to the encoder and `muxer` to the container; `prepare` may change the stream first.
    """
    time_base = Fraction(1, 1000) if times_s else 1 / Fraction(fps)
    if codec == "libx264":  # With its macroblock tree, the same frames may give different bytes.
        options = {"mbtree": "0", **(options or {})}
    with av.open(str(path), "w", container_options=muxer) as container:
        stream = container.add_stream(codec, Fraction(fps), options, pix_fmt=pix_fmt, time_base=time_base)
        stream.codec_context.thread_count = 1
        if prepare:
            prepare(stream)
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            frame.pts, frame.time_base = round(times_s[index] * 1000) if times_s else index, time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_sound(path, duration_s=1.0):
    """A file with a sound track and no pictures."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 16000, layout="mono")
        tone = np.sin(np.arange(round(duration_s * 16000), dtype=np.float32) / 5)
        frame = av.AudioFrame.from_ndarray(tone[None], "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return path
