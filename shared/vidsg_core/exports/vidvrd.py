"""The annotation format of VidVRD and VidOR."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any, BinaryIO

from vidsg_core.exports.result import Result, in_pixels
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
    boxed: dict[int, list[range]] = defaultdict(list)  # the runs of frames in which each object has a box

    def trajectories() -> Iterator[list[dict[str, Any]]]:
        for fid in range(frame_count):
            boxes = _boxes(result, graphs.at(fid / fps))
            for runs in (boxed[box["tid"]] for box in boxes):
                runs.append(range(runs.pop().start if runs and runs[-1].stop == fid else fid, fid + 1))
            yield boxes

    def instances(*, of_actions: bool) -> Iterator[dict[str, Any]]:
        """Readers look up the boxes in every frame of an instance, so an event is split where one is missing."""
        for event in result.all_events():
            if (event.object is None) == of_actions:
                runs = [_frames_of(event, fps, frame_count)]
                for tid in {event.subject, event.subject if event.object is None else event.object}:
                    runs = [both for run in runs for other in boxed[tid] if (both := _common(run, other))]
                yield from (_instance(event, run) for run in runs)

    output.write(json.dumps(header).removesuffix("}").encode())
    _write_list(output, "trajectories", trajectories())
    _write_list(output, "relation_instances", instances(of_actions=False))
    _write_list(output, "action_instances", instances(of_actions=True))  # the format has no place of its own for them
    output.write(b"}\n")


def _write_list(output: BinaryIO, key: str, items: Iterable[Any]) -> None:
    output.write(f', "{key}": ['.encode())
    for index, item in enumerate(items):
        output.write(f"{', ' if index else ''}{json.dumps(item)}".encode())
    output.write(b"]")


def _boxes(result: Result, graph: FrameGraph | None) -> list[dict[str, Any]]:
    keys = "xmin", "ymin", "xmax", "ymax"
    size = result.video.width, result.video.height
    return [
        {"tid": thing.id, "bbox": dict(zip(keys, map(round, in_pixels(thing.box, size)), strict=True))}
        for thing in (graph.objects if graph else [])
    ]


def _frames_of(event: Event, fps: float, frame_count: int) -> range:
    frames = Ticks(fps)
    begin = min(frames.count_before(event.start_s), frame_count - 1)
    return range(begin, min(max(frames.count_before(event.end_s), begin + 1), frame_count))


def _common(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def _instance(event: Event, fids: range) -> dict[str, Any]:
    return {
        "subject_tid": event.subject,
        **({"object_category": event.object_label} if event.object is None else {"object_tid": event.object}),
        "predicate": event.predicate,
        "begin_fid": fids.start,
        "end_fid": fids.stop,
        "score": event.score,
    }
