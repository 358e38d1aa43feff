"""Scene graphs. Times are seconds from the first displayed frame."""

from typing import Any

from pydantic import BaseModel, Field

from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.labels import LabelNote

# x1, y1, x2, y2, as fractions of the frame as a player displays it.
Box = tuple[float, float, float, float]


class VideoSummary(BaseModel):
    id: str
    name: str
    path: str
    duration_s: float
    width: int
    height: int
    partial: bool = Field(False, description="The file was cut short; `duration_s` is the time reached.")
    metadata: dict[str, Any] = {}


class SceneObject(BaseModel):
    id: int = Field(description="Stays the same from frame to frame.")
    label: str
    score: float = 1.0
    box: Box


class Relation(BaseModel):
    subject: int
    predicate: str
    object: int
    score: float = Field(1.0, description="The whole triplet's, comparable across a frame.")
    predicate_score: float | None = Field(
        None,
        description="In a ranked list: the predicate's own chance, if the two objects are right and engaged.",
        exclude_if=lambda score: score is None,
    )


class Action(BaseModel):
    """What a subject does with nothing ("sitting down"), or with something that got no box."""

    subject: int
    predicate: str
    object_label: str | None = None
    score: float = 1.0


class FrameGraph(BaseModel):
    time_s: float
    objects: list[SceneObject]
    relations: list[Relation]
    actions: list[Action] = []


class Event(BaseModel):
    """A relation or an action over a half-open span of time."""

    subject: int
    subject_label: str
    predicate: str
    object: int | None = Field(description="Null for an action.")
    object_label: str | None = Field(description="Null for an action that takes no object.")
    start_s: float
    end_s: float
    score: float


class SceneGraph(BaseModel):
    video: VideoSummary
    model: str
    frames: list[FrameGraph]
    events: list[Event]


class VideoLabels(BaseModel):
    """The pseudo-labels of one video."""

    video: VideoSummary
    frames: list[FrameGraph]
    sentences: list[PlacedSentence]
    notes: list[LabelNote] = []
