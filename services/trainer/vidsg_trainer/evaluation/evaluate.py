"""Scoring the output of `predict` or `locate` against a truth file."""

from typing import BinaryIO

from pydantic import BaseModel

from vidsg_core.errors import InvalidInput
from vidsg_core.files.records import read_records
from vidsg_core.progress import Progress, ignore_progress
from vidsg_core.schemas.evaluation import Evaluation, EvaluationOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_trainer.evaluation.graphs import PredictedGraphs, TrueFrame, score_graphs
from vidsg_trainer.evaluation.moments import PredictedSpans, TrueMoment, score_moments


class _TruthLine(BaseModel):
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
    """Truth with sentences is scored as moments, and any other as graphs."""
    first = next(read_records(truth, truth_name, _TruthLine), None)
    if first is None:
        raise InvalidInput(f"{truth_name} is empty.")
    if first.sentence is not None:
        moments = read_records(truth, truth_name, TrueMoment)
        return score_moments(moments, read_records(predictions, predictions_name, PredictedSpans))
    frames = read_records(truth, truth_name, TrueFrame)
    results = read_records(predictions, predictions_name, PredictedGraphs)
    return score_graphs(frames, results, vocabulary, options, progress)
