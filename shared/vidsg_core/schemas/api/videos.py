from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from vidsg_core.schemas.api.common import Name
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.captions import Caption

DEFAULT_DATASET = "default"


class Video(BaseModel):
    id: str
    name: str = Field(examples=["a.mp4"])
    path: str = Field(examples=["videos/a.mp4"])
    dataset: str | None = Field(description="Null for a one-off upload, which expires.")
    sha256: str
    size_bytes: int
    duration_s: float | None = Field(description="What the file declares; results have the true one.")
    width: int
    height: int
    is_still: bool
    captions: list[Caption]
    absent: list[str] = Field([], description="What does not happen in it.", examples=[["stirring"]])
    version: str = Field("", description="Changes with `captions` and `absent`. Send it as `If-Match` to change them.")
    metadata: dict[str, Any]
    has_labels: bool = Field(description="It has pseudo-labels.")
    has_boxes: bool = Field(description="It came with true box labels.")
    models: list[str] = Field(description="The models whose prediction is stored.")
    created_at: datetime


class VideoChanges(Options):
    """Only the fields that are given change."""

    absent: list[str] | None = Field(None, description="Takes the place of the list.", examples=[["stirring"]])
    dataset: Name | None = Field(None, description="Keeps a one-off upload in this data set.")


class Dataset(BaseModel):
    name: str
    video_count: int
