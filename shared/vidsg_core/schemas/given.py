"""What users may say about where things are: their own detector's boxes, and named zones."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from vidsg_core.schemas.vocabulary import Label

Corners = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Fraction = Annotated[float, Field(ge=0, le=1)]

MAX_ZONES = 100


class Zone(BaseModel):
    """A fixed part of the picture, in fractions of the frame."""

    name: Label
    box: tuple[Fraction, Fraction, Fraction, Fraction] | None = None
    polygon: list[tuple[Fraction, Fraction]] | None = Field(None, min_length=3, max_length=1000)

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.box is None) == (self.polygon is None):
            raise ValueError("a zone needs either a `box` or a `polygon`")
        if self.box is not None:
            _check_corners(self.box)
        return self

    @property
    def outline(self) -> list[tuple[float, float]]:
        if self.box is None:
            return self.polygon or []
        left, top, right, bottom = self.box
        return [(left, top), (right, top), (right, bottom), (left, bottom)]


class GivenObject(BaseModel):
    id: int | None = Field(None, ge=0, lt=2**30, description="Of its track. Boxes with none are tracked by vidsg.")
    label: Label
    score: Fraction = 1.0
    box: Corners

    @model_validator(mode="after")
    def _check_box(self) -> Self:
        _check_corners(self.box)
        return self


class GivenFrame(BaseModel):
    time_s: FiniteFloat | None = Field(None, ge=0)
    index: int | None = Field(None, ge=0, description="In place of a time: counts all the video's frames, from 0.")
    objects: list[GivenObject] = []

    @model_validator(mode="after")
    def _check_time(self) -> Self:
        if self.time_s is None and self.index is None:
            raise ValueError("a frame needs a `time_s` or an `index`")
        return self


class GivenVideo(BaseModel):
    """What the boxes were made for. Whatever is stated must be true of the video that they are used on."""

    name: str | None = None
    width: int | None = Field(None, gt=0)
    height: int | None = Field(None, gt=0)
    duration_s: FiniteFloat | None = None


class GivenBoxes(BaseModel):
    """A result of `predict` is one of these too."""

    video: GivenVideo = Field(default_factory=GivenVideo)
    unit: Literal["fraction", "pixel"] = Field("fraction", description="Of the objects' boxes.")
    frames: list[GivenFrame] = []
    zones: list[Zone] = Field([], max_length=MAX_ZONES)
    keep_detected: bool = Field(False, description="Use these objects beside the detector's, not in their place.")

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if not self.frames and not self.zones:
            raise ValueError("there are neither `frames` nor `zones`")
        return self


def _check_corners(box: Corners) -> None:
    if box[2] <= box[0] or box[3] <= box[1]:
        raise ValueError(f"a box is [x1, y1, x2, y2] with x1 < x2 and y1 < y2, which {list(box)} is not")
