"""The formats that `--format` names, besides plain JSON."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from vidsg_shared.exports.markup import write_cvat, write_graphml
from vidsg_shared.exports.result import Result
from vidsg_shared.exports.tables import write_csv, write_jsonl, write_parquet, write_webvtt
from vidsg_shared.exports.vidvrd import write_vidvrd
from vidsg_shared.media.draw import draw_mp4, draw_png


class Format(NamedTuple):
    extension: str
    media_type: str
    write: Callable[[Result, BinaryIO], None]


def _write_png(result: Result, output: BinaryIO) -> None:
    with result.open_video() as file:
        draw_png(file, result.video.name, result.frames(), output)


def _write_mp4(result: Result, output: BinaryIO) -> None:
    with result.open_video() as file:
        draw_mp4(file, result.video.name, result.frames(), output, fps=result.fps)


FORMATS = {
    "jsonl": Format("jsonl", "application/x-ndjson", write_jsonl),
    "csv": Format("csv", "text/csv", write_csv),
    "parquet": Format("parquet", "application/vnd.apache.parquet", write_parquet),
    "vtt": Format("vtt", "text/vtt", write_webvtt),
    "graphml": Format("graphml", "application/graphml+xml", write_graphml),
    "vidvrd": Format("json", "application/json", write_vidvrd),
    "cvat": Format("xml", "application/xml", write_cvat),
    "png": Format("png", "image/png", _write_png),
    "mp4": Format("mp4", "video/mp4", _write_mp4),
}
