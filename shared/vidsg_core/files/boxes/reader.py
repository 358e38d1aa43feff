"""Telling the format of a file of boxes, and finding one video's in it."""

import json
from pathlib import PureWindowsPath
from typing import Any

from vidsg_core.errors import InvalidInput
from vidsg_core.files.boxes.coco import CocoFile
from vidsg_core.files.boxes.mot import mot_boxes
from vidsg_core.files.text import decode_text, describe_error
from vidsg_core.schemas.given import GivenBoxes


class BoxesFile:
    def __init__(self, content: bytes, name: str) -> None:
        self._name, text = name, decode_text(content, name).strip()
        self._coco: CocoFile | None = None
        self._videos: list[GivenBoxes] = []
        try:
            if not text.startswith(("{", "[")):
                self._videos = [mot_boxes(text)]
            elif "annotations" in (records := _json_objects(text))[0]:
                self._coco = CocoFile.model_validate(records[0])
            else:
                self._videos = _own_boxes(records)
        except RecursionError:
            raise InvalidInput(f"{name} is nested too deeply.") from None
        except json.JSONDecodeError as error:
            raise InvalidInput(f"{name} is not valid JSON: {error}.") from error
        except ValueError as error:
            raise self._malformed(error) from error

    def for_video(self, video_name: str) -> GivenBoxes:
        """A file may have the boxes of many videos or pictures, by their file names."""
        if self._coco:
            try:
                return self._coco.boxes_of(video_name)
            except ValueError as error:
                raise self._malformed(error) from error
        if len(self._videos) == 1:
            return self._videos[0]
        own = [boxes for boxes in self._videos if PureWindowsPath(boxes.video.name or "").name == video_name]
        if len(own) != 1:
            count = "no boxes" if not own else f"{len(own)} sets of boxes"
            raise InvalidInput(f"{self._name} has {count} for a video named {video_name}.")
        return own[0]

    def _malformed(self, error: ValueError) -> InvalidInput:
        return InvalidInput(f"The boxes in {self._name} cannot be used: {describe_error(error)}.")


def _json_objects(text: str) -> list[dict[str, Any]]:
    """Of one JSON value, or of one a line. A list stands for its items."""
    try:
        values = [json.loads(text)]
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        values = [json.loads(line) for line in text.split("\n") if line.strip()]
    records = [item for value in values for item in (value if isinstance(value, list) else [value])]
    if not records or not all(isinstance(record, dict) for record in records):
        raise ValueError('they must be a JSON object with "frames" or "zones"')
    if "image_id" in records[0]:
        raise ValueError('COCO results do not name their classes: put them under "annotations", beside "categories"')
    return records


def _own_boxes(records: list[dict[str, Any]]) -> list[GivenBoxes]:
    """Each record is a whole video's, or one frame."""
    videos: list[dict[str, Any]] = []
    by_name: dict[str, dict[str, Any]] = {}
    for record in records:
        video = record.get("video") or {}
        video = video if isinstance(video, dict) else {"name": video}
        if "error" in record:  # the line that `predict` writes for a file that it could not read
            continue
        if "objects" not in record or "frames" in record:
            videos.append(record | {"video": video})
        else:
            own = by_name.setdefault(str(video.get("name")), {"video": video, "frames": []})
            own["frames"].append(record)
    return [GivenBoxes.model_validate(video) for video in [*videos, *by_name.values()]]
