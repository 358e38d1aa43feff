"""What training is told about one video."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO

from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.features.record import FeatureRecord


@dataclass
class TrainingVideo:
    id: str
    record: FeatureRecord
    sentences: list[PlacedSentence]
    load_frames: Callable[[], list[FrameGraph]]
    boxes_are_true: bool = False  # People drew them, so what they leave out is false.
    denied: list[tuple[Triplet, float, float]] = field(default_factory=list)  # false from a start to an end, in seconds
    absent: list[str] = field(default_factory=list)  # what the manifest says does not happen
    drawn: list[FrameGraph] = field(default_factory=list)  # boxes that people drew or moved
    open_video: Callable[[], BinaryIO] | None = None  # for the features of boxes that the detector did not find
    name: str = ""  # of its file
    stored_id: str = ""  # by which the API knows it
