from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from vidsg_core.schemas.api.common import Name, Page
from vidsg_core.schemas.api.jobs import JobVideo
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.graphs import VideoSummary


class SummaryRequest(Options):
    video_id: str | None = Field(None, max_length=100)
    dataset: Name | None = Field(None, description="In place of `video_id`: a page of its videos.")
    activity: list[Annotated[str, Field(max_length=200)]] = Field(
        [], max_length=50, description="In plain words. With none, every activity in the stored events."
    )
    model: Name = "default"
    min_score: float = Field(0, ge=0, le=1, description="Weaker events are left out.")
    limit: int = Field(100, ge=1, le=1000, description="Videos in a page.")
    cursor: str = Field("", max_length=100, description="The `next_cursor` of the page before.")

    @model_validator(mode="after")
    def _check_videos(self) -> Self:
        if (self.video_id is None) == (self.dataset is None):
            raise ValueError("give either `video_id` or `dataset`")
        return self


class TimeSpan(BaseModel):
    start_s: float
    end_s: float


class Tally(BaseModel):
    count: int = Field(description="Of the spans.")
    total_s: float = Field(description="Never more than the video's length.")
    spans: list[TimeSpan] = Field(description="In order. Those that overlap or touch are merged.")


class SubjectTally(Tally):
    subject: int | None = Field(description="Its id in the graph; null if nobody had a box then.")
    subject_label: str | None


class Activity(Tally):
    """Its own spans are those in which anybody does it."""

    activity: str
    happened: bool
    matched: Literal["event", "appearance"] | None = Field(
        description="`appearance` where the model has no word for it, and frames were compared with yours."
    )
    subjects: list[SubjectTally]


class VideoActivities(BaseModel):
    video: VideoSummary
    model: str
    activities: list[Activity] = Field(description="Those asked for, in order; or else all, the longest first.")
    text: str = Field(description="The same in a few lines, for people and for prompts.")


class Summaries(Page[VideoActivities]):
    unpredicted: list[JobVideo] = Field([], description="This page's videos that the model has not predicted.")
