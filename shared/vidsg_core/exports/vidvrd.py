"""The annotation format of VidVRD and VidOR."""

import json
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, BinaryIO

from vidsg_core.exports.result import Result
from vidsg_core.interpolation import GraphTimeline
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_core.ticks import Ticks


def write_vidvrd(result: Result, output: BinaryIO) -> None:
    """It has boxes for every frame of the video, so those between samples are interpolated."""
    fps, frame_count = result.frame_numbering()
    header = {
        "video_id": PurePath(result.video.name).stem,
        "fps": fps,
        "width": result.video.width,
        "height": result.video.height,
        "frame_count": frame_count,
        "subject/objects": [{"tid": tid, "category": label} for tid, label in result.labels().items()],
    }
    graphs = GraphTimeline(result.frames(), result.fps)
    output.write(json.dumps(header).removesuffix("}").encode())
    _write_list(output, "trajectories", (_boxes(result, graphs.at(fid / fps)) for fid in range(frame_count)))
    _write_list(output, "relation_instances", (_relation(e, fps, frame_count) for e in result.all_events()))
    output.write(b"}\n")


def _write_list(output: BinaryIO, key: str, items: Iterable[Any]) -> None:
    output.write(f', "{key}": ['.encode())
    for index, item in enumerate(items):
        output.write(f"{', ' if index else ''}{json.dumps(item)}".encode())
    output.write(b"]")


def _boxes(result: Result, graph: FrameGraph | None) -> list[dict[str, Any]]:
    keys = "xmin", "ymin", "xmax", "ymax"
    return [
        {"tid": thing.id, "bbox": dict(zip(keys, map(round, result.in_pixels(thing.box)), strict=True))}
        for thing in (graph.objects if graph else [])
    ]


def _relation(event: Event, fps: float, frame_count: int) -> dict[str, Any]:
    frames = Ticks(fps)
    begin = min(frames.count_before(event.start_s), frame_count - 1)
    return {
        "subject_tid": event.subject,
        "object_tid": event.object,
        "predicate": event.predicate,
        "begin_fid": begin,
        "end_fid": min(max(frames.count_before(event.end_s), begin + 1), frame_count),
        "score": event.score,
    }
