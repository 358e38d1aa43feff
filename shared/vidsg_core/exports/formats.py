"""The formats that `--format` names, besides plain JSON."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from vidsg_core.exports.markup import write_cvat, write_graphml
from vidsg_core.exports.result import Result
from vidsg_core.exports.rows import write_csv, write_jsonl, write_parquet, write_webvtt
from vidsg_core.exports.vidvrd import write_vidvrd


class Format(NamedTuple):
    extension: str
    media_type: str
    title: str
    write: Callable[[Result, BinaryIO], None] | None  # None for a drawing, which `vidsg_media` makes
    counts_video_frames: bool = False


FORMATS = {
    "jsonl": Format("jsonl", "application/x-ndjson", "JSON Lines, by frame", write_jsonl),
    "csv": Format("csv", "text/csv", "CSV of events", write_csv),
    "parquet": Format("parquet", "application/vnd.apache.parquet", "Parquet of events", write_parquet),
    "vtt": Format("vtt", "text/vtt", "WebVTT subtitles", write_webvtt),
    "graphml": Format("graphml", "application/graphml+xml", "GraphML", write_graphml),
    "vidvrd": Format("json", "application/json", "VidVRD JSON", write_vidvrd, counts_video_frames=True),
    "cvat": Format("xml", "application/xml", "CVAT video XML", write_cvat, counts_video_frames=True),
    "png": Format("png", "image/png", "Drawn picture (PNG)", None),
    "mp4": Format("mp4", "video/mp4", "Drawn video (MP4)", None),
}
