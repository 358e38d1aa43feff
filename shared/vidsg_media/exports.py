"""Writing a result in any format, those that need the video itself included."""

from dataclasses import replace
from typing import BinaryIO

from vidsg_core.exports.formats import FORMATS
from vidsg_core.exports.result import Result
from vidsg_media.decode import probe
from vidsg_media.draw import draw_mp4, draw_png


def export(result: Result, format: str, output: BinaryIO) -> None:
    chosen, name = FORMATS[format], result.video.name
    if chosen.counts_video_frames:
        with result.open_video() as file:
            info = probe(file, name)
        result = replace(result, video_fps=info.fps, stored_size=info.stored_size)
    if chosen.write:
        chosen.write(result, output)
        return
    with result.open_video() as file:
        if format == "png":
            draw_png(file, name, result.frames(), output)
        else:
            draw_mp4(file, name, result.frames(), output, fps=result.fps)
