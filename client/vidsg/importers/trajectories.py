"""Data sets of tracked boxes with relations: VidVRD, VidOR and VidHOI."""

import json
import re
from collections import defaultdict
from operator import itemgetter
from pathlib import Path
from typing import Any

from vidsg.importers.conversion import Conversion, read_text
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_core.ticks import ROUNDING_S, Ticks

_corners = itemgetter("xmin", "ymin", "xmax", "ymax")
_SPLIT = re.compile(r"train|val|test", re.IGNORECASE)


def import_vidvrd(conversion: Conversion) -> None:
    """Takes the frames that `predict` samples by default."""
    for path in conversion.find("*.json"):
        video = json.loads(read_text(path))
        if not isinstance(video, dict) or "trajectories" not in video:
            conversion.skipped["JSON files that have no trajectories"] += 1
            continue
        video_id, fps, size = video["video_id"], video["fps"], (video["width"], video["height"])
        if not conversion.has_video(video_id):
            continue
        split = _split_of(path, conversion.annotations)
        conversion.add(split, video_id)
        labels = {thing["tid"]: thing["category"] for thing in video["subject/objects"]}
        for tick in range(Ticks(DEFAULT_FPS).count_before(len(video["trajectories"]) / fps)):
            fid = min(int((tick / DEFAULT_FPS + ROUNDING_S) * fps), len(video["trajectories"]) - 1)
            objects = {box["tid"]: (labels[box["tid"]], _corners(box["bbox"])) for box in video["trajectories"][fid]}
            relations = [
                (r["subject_tid"], r["predicate"], r["object_tid"])
                for r in video["relation_instances"]
                if r["begin_fid"] <= fid < r["end_fid"] and {r["subject_tid"], r["object_tid"]} <= objects.keys()
            ]
            if relations:
                conversion.add_frame(split, video_id, tick / DEFAULT_FPS, objects, relations, size)
    conversion.add_vocabulary()


def _split_of(path: Path, root: Path) -> str:
    """VidVRD has `train/ID.json`, and VidOR has `annotation/training/0000/ID.json`."""
    folders = path.relative_to(root).parts[:-1]
    named = [folder for folder in (root.resolve().name, *folders) if _SPLIT.match(folder)]
    return named[-1] if named else folders[0] if folders else "all"


def import_vidhoi(conversion: Conversion) -> None:
    """A row's classes are positions in two lists of names."""
    paths = conversion.find("*_frame_annots.json")
    things, predicates = (json.loads(read_text(conversion.find(f"{of}_categories.json")[0])) for of in ("obj", "pred"))
    for path in paths:
        if path.name.startswith("det_"):
            conversion.skipped["files of detected boxes, which are no truth"] += 1
            continue
        split = path.name.removesuffix("_frame_annots.json")
        videos: dict[str, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
        for row in json.loads(read_text(path)):
            videos[str(row["video_id"])][int(row["frame_id"])].append(row)
        for video_id, frames in videos.items():
            if not ((info := conversion.probe(video_id)) and info.fps):
                continue
            conversion.add(split, video_id)
            for frame_id, rows in sorted(frames.items()):
                objects = {row["object_id"]: (things[row["object_class"]], _corners(row["object_box"])) for row in rows}
                objects |= {row["person_id"]: ("person", _corners(row["person_box"])) for row in rows}
                relations = [(row["person_id"], predicates[row["action_class"]], row["object_id"]) for row in rows]
                time_s = (frame_id - 1) / info.fps
                conversion.add_frame(
                    split, video_id, time_s, objects, relations, info.stored_size or (info.width, info.height)
                )
    conversion.add_vocabulary()
