from datetime import datetime

from pydantic import BaseModel, Field

from vidsg_core.schemas.api.work import Task, TrainingRequest
from vidsg_core.schemas.locate import LocatorTrainingReport
from vidsg_core.schemas.training import GraphTrainingReport


class ModelCard(BaseModel):
    """What a model was trained on, and how."""

    settings: TrainingRequest = Field(description="The request, with every default filled in.")
    seed: int
    videos: int
    videos_with_boxes: int = Field(description="Those whose true box labels were used in place of captions.")
    captions: int
    model_written_captions: int
    corrections: int
    counts: dict[str, int] = Field(description="The training job's.")
    report: GraphTrainingReport | LocatorTrainingReport
    vidsg_version: str


class Model(BaseModel):
    name: str
    task: Task
    created_at: datetime | None = Field(description="Null for the built-in model, as is its card.")
    card: ModelCard | None
