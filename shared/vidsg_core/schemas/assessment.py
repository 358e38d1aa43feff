"""How a trained model compares with its base, on videos that it did not learn from."""

from typing import Literal

from pydantic import BaseModel, Field

Verdict = Literal["better", "no better", "too few to tell"]


class HeldOutScores(BaseModel):
    """Percentages, against what the held-out videos' captions say."""

    precision: float
    recall: float
    f1: float


class Detection(BaseModel):
    found: int = Field(description="Held-out videos in which it is stated, and whose captions say it.")
    falsely_raised: int = Field(description="Held-out videos in which it is stated, and whose captions do not.")


class PredicateAssessment(BaseModel):
    predicate: str
    wordings: list[str] = Field(description="The captions' ways of saying it, which share what is learned.")
    videos: int = Field(description="Those whose captions say it.")
    before: Detection
    after: Detection
    verdict: Verdict
    keeps_base: bool = Field(description="Training made it worse, so the base's scores stay.")


class Stretch(BaseModel):
    """Where a caption would teach the most."""

    video_id: str
    video_name: str
    start_s: float
    end_s: float
    predicate: str = Field(description="What the model is unsure of there.")
    score: float


class Assessment(BaseModel):
    verdict: Verdict
    summary: str = Field(description="The verdict and its figures, in a sentence or two.")
    held_out_videos: int
    folds: int
    before: HeldOutScores = Field(description="The base's.")
    after: HeldOutScores
    predicates: list[PredicateAssessment]
    caption_next: list[Stretch] = Field(description="Least sure first.")
