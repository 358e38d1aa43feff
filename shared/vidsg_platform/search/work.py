"""What the gateway asks the aligner about how videos look, and its answers."""

from typing import NamedTuple

from pydantic import BaseModel

# A likeness runs from 0 to 1. At the first, frames are taken to show the words; at the second they may, which is
# enough where stored labels already say part of it.
SHOWN, PLAUSIBLE = 0.5, 0.35


class Moment(NamedTuple):
    video_id: str
    start_s: float
    end_s: float
    likeness: float = 0


class MatchWork(BaseModel):
    text: str
    dataset: str | None
    moments: list[Moment]  # found by their labels


class MatchResult(BaseModel):
    likenesses: list[float | None]  # of the moments asked about; None for a video that is not in the index
    moments: list[Moment]  # the library's segments that show the text


class ActivitiesWork(BaseModel):
    texts: list[str]
    fps_by_video: dict[str, float]


class ActivitiesResult(BaseModel):
    moments: dict[str, list[Moment]]  # by text, the segments that plausibly show it
    unseen_video_ids: list[str]  # their features are not stored
