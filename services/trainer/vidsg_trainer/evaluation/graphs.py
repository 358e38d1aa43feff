"""SGDet recall and mean recall, one video at a time."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from pydantic import BaseModel, PositiveInt

from vidsg_core.errors import InvalidInput
from vidsg_core.progress import Progress
from vidsg_core.result_matching import Matches, ResultVideo, percent
from vidsg_core.schemas.evaluation import EvaluationOptions, GraphScores, Recalls
from vidsg_core.schemas.manifest import CheckedFrame
from vidsg_core.schemas.vocabulary import UNNAMED_FAMILY, Vocabulary
from vidsg_trainer.evaluation.triplets import Ranks, rank_truth

TOP_K = (10, 20, 50, 100)


class TrueFrame(CheckedFrame):
    video: str
    source: str | None = None
    # Of the frame that was labelled. With them, a box is x2 - x1 + 1 pixels wide, as in Action Genome.
    width: PositiveInt | None = None
    height: PositiveInt | None = None


class PredictedGraphs(BaseModel):
    """A line of `predict`. One that reports an error has no frames."""

    video: ResultVideo
    frames: list[CheckedFrame] = []


def score_graphs(
    truth: Iterable[TrueFrame],
    results: Iterable[PredictedGraphs],
    vocabulary: Vocabulary | None,
    options: EvaluationOptions,
    progress: Progress,
) -> GraphScores:
    """Without a vocabulary, the predicates are those of the truth, all in one family."""
    by_video: dict[str, list[TrueFrame]] = defaultdict(list)
    for frame in truth:
        if frame.relations:
            by_video[frame.video].append(frame)
    frames = [frame for video_frames in by_video.values() for frame in video_frames]
    predicates = sorted({relation.predicate for frame in frames for relation in frame.relations})
    if not predicates:
        raise InvalidInput("The truth has no relations.")
    family_of = vocabulary.family_of if vocabulary else {}
    if vocabulary:
        labels = {thing.label for frame in frames for thing in frame.objects}
        if unknown := sorted({*predicates} - family_of.keys() | labels - {*vocabulary.objects}):
            raise InvalidInput(f"The truth uses {unknown[0]!r}, which the vocabulary lacks.")

    matches: Matches[list[Ranks | None]] = Matches(by_video)
    for result in results:
        if result.frames and (path := matches.true_path(result.video)):
            matches.offer(path, result.video, [_rank(frame, result, family_of, options) for frame in by_video[path]])
        progress("evaluating", len(matches), len(by_video))
    ranks = [rank for path, wanted in by_video.items() for rank in matches.best(path) or [None] * len(wanted)]

    def recalls(protocol: str) -> Recalls:
        return _recalls(frames, [getattr(rank, protocol, None) for rank in ranks], len(family_of or predicates))

    return GraphScores(
        frames=len(frames),
        frames_without_prediction=ranks.count(None),
        families=list(dict.fromkeys(family_of.values())) or [UNNAMED_FAMILY],
        with_constraint=recalls("with_constraint"),
        semi_constraint=recalls("semi_constraint"),
        no_constraint=recalls("no_constraint"),
    )


def _rank(
    truth: TrueFrame, result: PredictedGraphs, family_of: dict[str, str], options: EvaluationOptions
) -> Ranks | None:
    nearest = min(result.frames, key=lambda frame: abs(frame.time_s - truth.time_s))
    if abs(nearest.time_s - truth.time_s) > options.frame_tolerance_s:
        return None
    pixel_size = (1 / truth.width, 1 / truth.height) if truth.width and truth.height else (0, 0)
    return rank_truth(truth, nearest, family_of, options.semi_threshold, pixel_size)


def _recalls(frames: list[TrueFrame], ranks: list[list[float] | None], predicate_count: int) -> Recalls:
    """Every figure averages over frames, each of which is given as the ranks of its triplets that count."""
    everything = []
    of_source, of_predicate = defaultdict(list), defaultdict(list)
    for frame, found in zip(frames, ranks, strict=True):
        frame_ranks = found or [math.inf] * len(frame.relations)
        everything.append(frame_ranks)
        if frame.source:
            of_source[frame.source].append(frame_ranks)
        predicates = [relation.predicate for relation in frame.relations]
        for predicate in set(predicates):
            of_predicate[predicate].append([r for r, p in zip(frame_ranks, predicates, strict=True) if p == predicate])
    sums = {k: sum(_recall(group, k) for group in of_predicate.values()) for k in TOP_K}
    return Recalls(
        recall=_by_k(everything),
        mean_recall={k: percent([total / predicate_count]) for k, total in sums.items()},
        mean_recall_of_present={k: percent([total / len(of_predicate)]) for k, total in sums.items()},
        by_predicate={predicate: _by_k(group) for predicate, group in sorted(of_predicate.items())},
        by_source={source: _by_k(group) for source, group in of_source.items()},
    )


def _by_k(frames: list[list[float]]) -> dict[int, float]:
    return {k: percent([_recall(frames, k)]) for k in TOP_K}


def _recall(frames: list[list[float]], k: int) -> float:
    return fmean(sum(rank < k for rank in ranks) / len(ranks) for ranks in frames)
