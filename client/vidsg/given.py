"""The user's own boxes and zones, from their files."""

from vidsg.locations import FilePath, read_text_bytes, shown
from vidsg_core.errors import InvalidInput
from vidsg_core.files.boxes.reader import BoxesFile
from vidsg_core.schemas.given import GivenBoxes, Zone
from vidsg_core.urls import file_name


def open_boxes(path: FilePath) -> BoxesFile:
    return BoxesFile(read_text_bytes(path), shown(path))


def load_boxes(path: FilePath, video: FilePath = "", *, keep_detected: bool = False) -> GivenBoxes:
    """For `predict(boxes=...)`. Of a file with the boxes of several videos, those of `video`."""
    boxes = open_boxes(path).for_video(file_name(shown(video)))
    return boxes.model_copy(update={"keep_detected": True}) if keep_detected else boxes


def load_zones(path: FilePath) -> list[Zone]:
    if not (zones := load_boxes(path).zones):
        raise InvalidInput(f'{shown(path)} has no "zones".')
    return zones
