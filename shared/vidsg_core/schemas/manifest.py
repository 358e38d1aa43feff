"""What a manifest says about each video."""

from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.graphs import FrameGraph, Relation

# Labelling tools let a box hang a little over the frame's edge.
_OVERHANG = 0.25


class CheckedFrame(FrameGraph):
    """A frame's graph that comes from a user's file."""

    time_s: float = Field(0.0, ge=0, allow_inf_nan=False)
    relations: list[Relation] = Field([])

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        ids = {thing.id for thing in self.objects}
        if len(ids) < len(self.objects):
            raise ValueError("two objects have the same id")
        for thing in self.objects:
            x1, y1, x2, y2 = thing.box
            if not (-_OVERHANG <= x1 <= x2 <= 1 + _OVERHANG and -_OVERHANG <= y1 <= y2 <= 1 + _OVERHANG):
                raise ValueError(f"the box {list(thing.box)} is not [x1, y1, x2, y2] as fractions of the frame")
        for relation in self.relations:
            if missing := {relation.subject, relation.object} - ids:
                raise ValueError(f"{relation.predicate!r} names the id {min(missing)}, which no object has")
        for action in self.actions:
            if action.subject not in ids:
                raise ValueError(f"{action.predicate!r} names the id {action.subject}, which no object has")
        return self


class ManifestEntry(BaseModel):
    video: str = Field(min_length=1, description="Relative to the manifest.")
    captions: list[Caption] = []
    absent: list[str] = Field([], description="What does not happen in the video, such as `stirring`.")
    frames: list[CheckedFrame] = Field([], description="True box labels, for fine-tuning.")
    metadata: dict[str, Any] = {}

    def absorb(self, other: "ManifestEntry") -> None:
        """Take in what another line says of the same video."""
        self.captions += other.captions
        self.absent += other.absent
        self.frames += other.frames
        self.metadata = other.metadata | self.metadata


class BadEntry(BaseModel):
    """A line that cannot be used. It fails alone."""

    video: str = Field(description="Empty when the line names none.")
    reason: str


Entries = list[ManifestEntry | BadEntry]
