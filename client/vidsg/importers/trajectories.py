"""Data sets of tracked boxes with relations: VidVRD, VidOR and VidHOI."""

import json
from collections import defaultdict
from operator import itemgetter
from typing import Any

from vidsg.importers.conversion import Conversion, read_text
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_core.ticks import ROUNDING_S, Ticks

_corners = itemgetter("xmin", "ymin", "xmax", "ymax")


def import_vidvrd(conversion: Conversion) -> None:
    """Takes the frames that `predict` samples by default. The first folder names the split."""
    for path in conversion.find("*.json"):
        video = json.loads(read_text(path))
        video_id, fps, size = video["video_id"], video["fps"], (video["width"], video["height"])
        if not conversion.has_video(video_id):
            continue
        split = path.relative_to(conversion.annotations).parts[0] if path.parent != conversion.annotations else "all"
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


def import_vidhoi(conversion: Conversion) -> None:
    for path in conversion.find("*_frame_annots.json"):
        split = path.name.removesuffix("_frame_annots.json")
        videos: dict[str, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
        for row in json.loads(read_text(path)):
            videos[str(row["video_id"])][int(row["frame_id"])].append(row)
        for video_id, frames in videos.items():
            if not ((info := conversion.probe(video_id)) and info.fps):
                continue
            conversion.add(split, video_id)
            for frame_id, rows in sorted(frames.items()):
                objects = {row["object_id"]: (row["object_class"], _corners(row["object_box"])) for row in rows}
                objects |= {row["person_id"]: ("person", _corners(row["person_box"])) for row in rows}
                relations = [(row["person_id"], row["action_class"], row["object_id"]) for row in rows]
                time_s = (frame_id - 1) / info.fps
                conversion.add_frame(split, video_id, time_s, objects, relations, (info.width, info.height))
    conversion.add_vocabulary()
