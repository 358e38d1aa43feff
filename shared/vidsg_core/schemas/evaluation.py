"""Scores against truth, in percent."""

from typing import Literal

from pydantic import BaseModel, Field

from vidsg_core.schemas.base import Options


class EvaluationOptions(Options):
    semi_threshold: float = Field(0.9, ge=0, le=1, description="Semi constraint keeps predicates above this.")
    frame_tolerance_s: float = Field(0.26, ge=0, description="How far from a true frame a prediction may be.")


class Recalls(BaseModel):
    """Each by K."""

    recall: dict[int, float] = Field(description="R@K: each frame's recall, averaged over frames.")
    mean_recall: dict[int, float] = Field(description="mR@K over the vocabulary; absent predicates count 0.")
    mean_recall_of_present: dict[int, float] = Field(description="mR@K over the predicates in the truth.")
    by_predicate: dict[str, dict[int, float]]
    by_source: dict[str, dict[int, float]] = Field(description="R@K for each `source` that the truth names.")


class GraphScores(BaseModel):
    task: Literal["graphs"] = "graphs"
    frames: int
    frames_without_prediction: int = Field(description="They score 0.")
    families: list[str] = Field(description="With constraint, a pair keeps one predicate of each.")
    with_constraint: Recalls
    semi_constraint: Recalls
    no_constraint: Recalls


class SpanScores(BaseModel):
    queries: int
    recall_at_iou: dict[str, float] = Field(description="R1@m: queries whose best span has an IoU of m or more.")
    mean_iou: float
    mean_iou_standard_error: float


class MomentScores(BaseModel):
    task: Literal["moments"] = "moments"
    queries_without_prediction: int = Field(description="They score 0.")
    all: SpanScores
    by_kind: dict[str, SpanScores] = Field(description="For each `kind` that the truth names.")


class EventFigures(BaseModel):
    true: int = Field(description="True events.")
    stated: int = Field(description="Pairs of a video and a judged triplet that was stated in it.")
    precision: float
    recall: float
    f1: float


class EventScores(BaseModel):
    task: Literal["events"] = "events"
    videos: int
    videos_without_prediction: int = Field(0, description="Their true events count as missed.")
    events_not_judged: int = Field(description="The truth says nothing of their triplets, in any video.")
    texts_not_read: int = Field(0, description="Captions and labels that do not say what is done.")
    first_texts_not_read: list[str] = []
    all: EventFigures
    by_kind: dict[str, EventFigures] = Field(description="`change`, such as sitting down, and `state`: the rest.")
    by_predicate: dict[str, EventFigures]


Evaluation = GraphScores | MomentScores | EventScores
