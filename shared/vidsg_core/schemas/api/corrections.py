"""A person's changes to pseudo-labels and predictions. They name things by their words, so they outlast relabelling."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from vidsg_core.schemas.api.common import Seconds
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.graphs import Box
from vidsg_core.schemas.vocabulary import Label


def _check_box(box: Box) -> Box:
    x1, y1, x2, y2 = box
    if not (0 <= x1 < x2 <= 1 and 0 <= y1 < y2 <= 1):
        raise ValueError(f"{list(box)} is not [x1, y1, x2, y2] in fractions of the frame")
    return box


Words = tuple[Label, Label, Label | None]  # subject, predicate, and the object if there is one


class TripletCorrection(Options):
    kind: Literal["triplet"] = "triplet"
    triplet: Words = Field(examples=[["person", "holding", "cup"]])
    sentence: str | None = Field(None, description="The text of the sentence; null means every sentence.")
    replacement: Words | None = Field(description="Null rejects the triplet.")


class SpanCorrection(Options):
    kind: Literal["span"] = "span"
    sentence: str = Field(description="The text of the sentence.")
    old_start_s: Seconds | None = Field(
        None, description="Of several sentences with this text, the one that starts nearest to this time."
    )
    replacement: tuple[Seconds, Seconds] | None = Field(description="Start and end; null rejects the span.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.replacement and self.replacement[0] >= self.replacement[1]:
            raise ValueError(f"the span {list(self.replacement)} does not end after it starts")
        return self


class BoxCorrection(Options):
    kind: Literal["box"] = "box"
    time_s: Seconds
    label: Label
    box: Box | None = Field(None, description="The wrong box; null draws one where there is none.")
    replacement: Annotated[Box, AfterValidator(_check_box)] | None = Field(
        description="Null rejects the box, and the relations that use it."
    )

    @model_validator(mode="after")
    def _check_boxes(self) -> Self:
        if self.box is None and self.replacement is None:
            raise ValueError("give the wrong `box`, its `replacement`, or both")
        return self


class EventCorrection(Options):
    """Says that something does not happen in a stretch of time."""

    kind: Literal["event"] = "event"
    triplet: Words = Field(examples=[["person", "stirring", "bowl"]])
    start_s: Seconds
    end_s: Seconds

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.start_s > self.end_s:  # A still picture's events have no length.
            raise ValueError(f"the stretch ends at {self.end_s} s, before it starts")
        return self


Change = Annotated[TripletCorrection | SpanCorrection | BoxCorrection | EventCorrection, Field(discriminator="kind")]


class Correction(BaseModel):
    id: int
    change: Change
    created_at: datetime
    lapsed: bool = Field(False, description="It does not fit the present labels, so it is not obeyed.")
    lapse_reason: str | None = None
