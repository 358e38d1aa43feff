from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from vidsg_core.schemas.api.common import Problem
from vidsg_core.schemas.training import EpochFigures

JobKind = Literal[
    "predict", "parse", "label", "train", "locate", "evaluate", "batch", "item", "export", "index", "search"
]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ENDED_STATES = ("succeeded", "failed", "cancelled")


class JobProgress(BaseModel):
    stage: str = Field(examples=["perceiving"])
    done: int
    total: int = Field(description="0 while it is not known.")


class JobVideo(BaseModel):
    id: str | None = Field(description="Null when the file could not be stored, has expired or was deleted.")
    name: str
    path: str


class Callback(BaseModel):
    url: str
    state: Literal["pending", "delivered", "failed"] = Field(description="It is `failed` once it is tried no more.")
    attempts: int
    last_error: str | None


class Job(BaseModel):
    id: str
    kind: JobKind = Field(description="An `item` is one video of a job over many. An `export` draws or converts one.")
    state: JobState
    progress: JobProgress
    error: Problem | None
    result_url: str | None = Field(description="Set once the job has succeeded, if it has a result.")
    name: str | None = Field(description="The model that it trains, or the data set that it works on.")
    video: JobVideo | None
    model: str | None = Field(None, description="The model that it predicts or locates with.")
    retryable: bool = Field(False, description="Whether a retry has anything to go on with.")
    callback: Callback | None = Field(None, description="How its `callback_url` has fared.")
    items_url: str | None = Field(description="Where a job over many videos reports on each.")
    counts: dict[str, int] = Field(examples=[{"items": 1000, "items_failed": 2, "prompt_tokens": 5310}])
    notes: list[str] = Field([], description="What was sent but not used, such as a stray file in an archive.")
    epochs: list[EpochFigures] = Field(description="A training's curves so far.")
    created_at: datetime
    ended_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.state in ENDED_STATES


class FailedVideo(BaseModel):
    """The line of a video that failed, in the result of a job over many."""

    video: JobVideo
    error: Problem


class CallbackSecret(BaseModel):
    secret: str = Field(description="Verifies the project's callbacks with any Standard Webhooks library.")
