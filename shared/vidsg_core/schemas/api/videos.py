from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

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
    metadata: dict[str, Any]
    has_labels: bool = Field(description="It has pseudo-labels.")
    has_boxes: bool = Field(description="It came with true box labels.")
    models: list[str] = Field(description="The models whose prediction is stored.")
    created_at: datetime


class Dataset(BaseModel):
    name: str
    video_count: int
