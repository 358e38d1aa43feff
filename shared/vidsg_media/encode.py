"""Writing an MP4 that browsers play: H.264 and AAC, with its index first."""

import heapq
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.filter import Graph
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from vidsg_media.container import open_container, picture_stream
from vidsg_media.source import VideoInfo

_SAMPLE_RATE_HZ = 48000
_ENCODER_THREADS = 2


def write_mp4(pictures: Iterable[np.ndarray], output: BinaryIO, source: BinaryIO, name: str, info: VideoInfo) -> None:
    """Encode uint8 [H, W, 3] pictures at `info.playback_fps`, with the sound of `source`."""
    # Moving the index to the front needs a real file, which `output` may not be.
    with TemporaryDirectory(prefix="vidsg-") as folder:
        path = Path(folder) / "video.mp4"
        with (
            av.open(str(path), "w", container_options={"movflags": "faststart"}) as mp4,
            ExitStack() as inputs,
        ):
            tracks = [_encode_pictures(mp4, pictures, Fraction(info.playback_fps).limit_denominator(1001))]
            if info.fps:  # Pictures have neither a rate nor sound.
                tracks.append(_encode_sound(mp4, inputs.enter_context(open_container(source, name)), name))
            for packet in heapq.merge(*tracks, key=lambda packet: (packet.dts or 0) * packet.time_base):
                mp4.mux(packet)
        with path.open("rb") as finished:
            shutil.copyfileobj(finished, output)


def _encode_pictures(mp4: OutputContainer, pictures: Iterable[np.ndarray], fps: Fraction) -> Iterator[av.Packet]:
    stream = mp4.add_stream("libx264", fps, {"preset": "veryfast", "crf": "21"}, pix_fmt="yuv420p")
    codec, reformatter = stream.codec_context, VideoReformatter()
    codec.gop_size, codec.thread_count = round(2 * fps), _ENCODER_THREADS  # key frames often, for seeking
    codec.thread_type = "FRAME"  # It works on earlier pictures while the next is made.
    codec.colorspace, codec.color_primaries, codec.color_trc = (
        Colorspace.ITU709,
        ColorPrimaries.BT709,
        ColorTrc.BT709,
    )
    for index, pixels in enumerate(pictures):
        if index == 0:  # 4:2:0 needs even sides
            codec.height, codec.width = (side + side % 2 for side in pixels.shape[:2])
        frame = reformatter.reformat(
            av.VideoFrame.from_ndarray(pixels),
            codec.width,
            codec.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pts, frame.time_base = index, 1 / fps
        yield from stream.encode(frame)
    yield from stream.encode()


def _encode_sound(mp4: OutputContainer, source: InputContainer, name: str) -> Iterator[av.Packet]:
    """The first sound track, on the pictures' clock. Sound that cannot be decoded falls silent."""
    track = next((track for track in source.streams.audio if track.codec_context), None)
    if track is None:
        return
    video = picture_stream(source, name)
    origin_s = float((video.start_time or 0) * (video.time_base or 0))
    with suppress(av.FFmpegError, StopIteration):
        frames = source.decode(track)
        first = next(frames)
        graph = Graph()
        graph.link_nodes(
            graph.add_abuffer(None, first.sample_rate, first.format.name, first.layout.name, time_base=track.time_base),
            graph.add("asetpts", f"PTS-({origin_s})/TB"),
            graph.add("aresample", f"{_SAMPLE_RATE_HZ}:async=1:first_pts=0"),
            graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
            graph.add("abuffersink"),
        ).configure()
        stream = mp4.add_stream("aac", _SAMPLE_RATE_HZ, layout="stereo")
        for frame in chain([first], frames, [None]):
            graph.push(frame)
            with suppress(BlockingIOError, EOFError):
                while True:
                    yield from stream.encode(graph.pull())  # type: ignore[arg-type]
        yield from stream.encode()
