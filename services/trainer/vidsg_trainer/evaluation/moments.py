"""R1@IoU and mIoU of located sentences."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import pstdev
from typing import Self

from pydantic import BaseModel, FiniteFloat, model_validator

from vidsg_core.result_matching import Matches, ResultVideo, percent
from vidsg_core.schemas.evaluation import MomentScores, SpanScores

IOU_THRESHOLDS = (0.1, 0.3, 0.5, 0.7)


class _Span(BaseModel):
    start_s: FiniteFloat
    end_s: FiniteFloat


class TrueMoment(_Span):
    video: str
    sentence: str
    kind: str | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError(f"the span from {self.start_s} to {self.end_s} does not end after it starts")
        return self


class PredictedSpans(BaseModel):
    """A line of `locate`. One that reports an error has no spans."""

    video: ResultVideo
    sentence: str = ""
    spans: list[_Span] = []


def score_moments(truth: Iterable[TrueMoment], results: Iterable[PredictedSpans]) -> MomentScores:
    """A sentence that is true of several spans of a video counts once, against the span that fits best."""
    answers: dict[tuple[str, str], list[TrueMoment]] = defaultdict(list)
    for moment in truth:
        answers[moment.video, moment.sentence.strip()].append(moment)
    matches: Matches[float] = Matches(video for video, _ in answers)
    for result in results:
        path, sentence = matches.true_path(result.video), result.sentence.strip()
        if path and result.spans and (path, sentence) in answers:
            iou = max(_iou(result.spans[0], moment) for moment in answers[path, sentence])
            matches.offer(path, result.video, iou, sentence)
    ious = {query: matches.best(*query) or 0.0 for query in answers}
    by_kind = defaultdict(list)
    for query, (moment, *_) in answers.items():
        if moment.kind:
            by_kind[moment.kind].append(ious[query])
    return MomentScores(
        queries_without_prediction=len(answers) - len(matches),
        all=_summarise(list(ious.values())),
        by_kind={kind: _summarise(values) for kind, values in by_kind.items()},
    )


def _iou(a: _Span, b: _Span) -> float:
    overlap_s = min(a.end_s, b.end_s) - max(a.start_s, b.start_s)
    return max(0.0, overlap_s) / (max(a.end_s, b.end_s) - min(a.start_s, b.start_s))


def _summarise(ious: list[float]) -> SpanScores:
    return SpanScores(
        queries=len(ious),
        recall_at_iou={str(least): percent(iou >= least for iou in ious) for least in IOU_THRESHOLDS},
        mean_iou=percent(ious),
        mean_iou_standard_error=round(100 * pstdev(ious) / len(ious) ** 0.5, 2),
    )
