"""Action Genome, with the captions of Charades."""

from collections import defaultdict
from typing import Any

from vidsg.importers.captioned import charades_captions, charades_rows
from vidsg.importers.conversion import Conversion
from vidsg.importers.pickles import load_plain_pickle

# The filters of the published evaluations.
_LEAST_FRAMES, _SMALL_SIDE_PX = 3, 16
_PERSON_ID = 0


def import_action_genome(conversion: Conversion) -> None:
    things_by_frame = load_plain_pickle(conversion.find("object_bbox_and_relationship.pkl")[0])
    people = load_plain_pickle(conversion.find("person_bbox.pkl")[0])
    rows = charades_rows(conversion)
    videos: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(dict)
    for key, things in sorted(things_by_frame.items()):  # a key is like 001YG.mp4/000093.png
        visible = [thing for thing in things if thing["visible"] and min(thing["bbox"][2:]) > _SMALL_SIDE_PX]
        if visible and len(people[key]["bbox"]):
            videos[key.split(".")[0]][key] = visible
        else:
            conversion.skipped["frames with no person or no visible object"] += 1
    for video_id, frames in videos.items():
        if len(frames) < _LEAST_FRAMES:
            conversion.skipped[f"videos with fewer than {_LEAST_FRAMES} frames"] += 1
        elif (info := conversion.probe(video_id)) and info.fps:
            split = next(iter(frames.values()))[0]["metadata"]["set"]
            conversion.add(split, video_id, captions=charades_captions(rows[video_id]))
            for key, things in frames.items():
                time_s = (int(key.split("/")[1].removesuffix(".png")) - 1) / info.fps
                objects, relations = _graph(people[key]["bbox"][0], things)
                conversion.add_frame(split, video_id, time_s, objects, relations, people[key]["bbox_size"])


def _graph(person_box: Any, things: list[dict[str, Any]]) -> tuple[dict[int, Any], list[tuple[int, str, int]]]:
    objects = {_PERSON_ID: ("person", person_box)}
    relations = []
    for thing_id, thing in enumerate(things, _PERSON_ID + 1):
        x, y, width, height = thing["bbox"]
        objects[thing_id] = thing["class"], (x, y, x + width, y + height)
        actions = thing["attention_relationship"] + thing["contacting_relationship"]
        relations += [(_PERSON_ID, predicate, thing_id) for predicate in actions]
        relations += [(thing_id, predicate, _PERSON_ID) for predicate in thing["spatial_relationship"]]
    return objects, relations
