"""Scoring the output of `predict` or `locate` against a truth file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from pydantic import BaseModel

from vidsg_core.errors import InvalidInput
from vidsg_core.files.records import read_records
from vidsg_core.progress import Progress, ignore_progress
from vidsg_core.schemas.evaluation import Evaluation, EvaluationOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_trainer.evaluation.graphs import PredictedGraphs, TrueFrame, score_graphs
from vidsg_trainer.evaluation.moments import PredictedSpans, TrueMoment, score_moments


class _Line(BaseModel):
    video: object = None
    sentence: str | None = None


def evaluate(
    truth: BinaryIO,
    truth_name: str,
    predictions: BinaryIO,
    predictions_name: str,
    vocabulary: Vocabulary | None,
    options: EvaluationOptions,
    progress: Progress = ignore_progress,
) -> Evaluation:
    """Truth with sentences is scored as moments, and any other as graphs. Events are the segmenter's to score."""
    first = next(read_records(truth, truth_name, _Line), None)
    if first is None:
        raise InvalidInput(f"{truth_name} is empty.")
    # A result has a video's details, where truth has its path.
    is_like_truth = isinstance(next(read_records(predictions, predictions_name, _Line), _Line()).video, str)
    results = predictions, predictions_name
    if first.sentence is not None:
        spans = (
            _as_spans(read_records(*results, TrueMoment)) if is_like_truth else read_records(*results, PredictedSpans)
        )
        return score_moments(read_records(truth, truth_name, TrueMoment), spans)
    graphs = _as_graphs(read_records(*results, TrueFrame)) if is_like_truth else read_records(*results, PredictedGraphs)
    return score_graphs(read_records(truth, truth_name, TrueFrame), graphs, vocabulary, options, progress)


def _as_spans(moments: Iterable[TrueMoment]) -> Iterator[PredictedSpans]:
    for (video, sentence), moment in {(one.video, one.sentence.strip()): one for one in moments}.items():
        yield PredictedSpans.model_validate({"video": video, "sentence": sentence, "spans": [moment.model_dump()]})


def _as_graphs(frames: Iterable[TrueFrame]) -> Iterator[PredictedGraphs]:
    by_video = defaultdict(list)
    for frame in frames:
        by_video[frame.video].append(frame)
    for video, own in by_video.items():
        yield PredictedGraphs.model_validate({"video": video, "frames": own})
