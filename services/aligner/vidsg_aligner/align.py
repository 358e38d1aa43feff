"""Place the sentences of a video's captions in time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vidsg_aligner.adv import align_by_clusters
from vidsg_aligner.posterior import place_in_order
from vidsg_core.files.captions import fit_span
from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress, ignore_progress
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.captions import Caption, ParsedCaption, PlacedSentence, Sentence
from vidsg_vision.backbones.encoder import embed_sentences
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.model import Locator, load_locator
from vidsg_vision.locating.span_scores import span_scorer
from vidsg_vision.locating.spans import FrameSpan, SpanGrid, SpanScorer

REACH_IN_SLACKS = 3  # How far from a cue's times its sentences may be placed.
MOST_SLACK_SHARE = 1 / 3  # of a cue's length: whoever marks one second has marked it closely.


def align_captions(
    record: FeatureRecord,
    captions: Sequence[Caption],
    parsed: Sequence[ParsedCaption],
    options: AlignmentOptions,
    locator: ModelFolder | None = None,
    progress: Progress = ignore_progress,
) -> list[PlacedSentence]:
    """Each caption is placed on its own: over the whole video, or around its times if it has any."""
    trained = load_locator(locator) if locator else None
    placed = []
    for index, (caption, parse) in enumerate(zip(captions, parsed, strict=True)):
        progress("aligning", index, len(captions))
        spans = _place_caption(record, caption, parse.sentences, options, trained)
        is_timed = fit_span(caption, record.summary.duration_s)[0] is not None
        for sentence, span in zip(parse.sentences, spans, strict=True):
            start_s, end_s = span.seconds(record) if span else (None, None)
            fields = dict(sentence) | {"caption_index": index, "start_s": start_s, "end_s": end_s}
            placed.append(PlacedSentence(**fields | {"is_timed": is_timed}))
    return placed


def _place_caption(
    record: FeatureRecord,
    caption: Caption,
    sentences: Sequence[Sentence],
    options: AlignmentOptions,
    locator: Locator | None,
) -> Sequence[FrameSpan | None]:
    whole = FrameSpan(0, record.summary.frame_count)
    times_s, fault = fit_span(caption, record.summary.duration_s)
    if fault == "outside" or not sentences:
        return [None] * len(sentences)
    stretch = FrameSpan.from_seconds(record, *times_s) if times_s else whole
    simultaneous = [sentence.simultaneous for sentence in sentences]

    if options.method == "whole":
        return [stretch] * len(sentences)
    if options.method == "even" or whole.end == 1:
        return split_evenly(stretch, simultaneous)
    embeddings = embed_sentences([sentence.text for sentence in sentences])
    if options.method == "adv":
        runs = align_by_clusters(record.timeline().embeddings[slice(*stretch)], embeddings, options.adv)
        return [run and FrameSpan(stretch.start + run.start, stretch.start + run.end) for run in runs]

    slack = min(options.cue_slack_s * record.fps, MOST_SLACK_SHARE * (stretch.end - stretch.start))
    reach = round(REACH_IN_SLACKS * slack)
    grid = SpanGrid(FrameSpan(max(stretch.start - reach, 0), min(stretch.end + reach, whole.end)), record.fps)
    score = span_scorer(record, sentences, embeddings, grid, locator)
    if times_s:
        score = _near_cue(score, len(sentences), grid, stretch, slack)
    return place_in_order(grid, score, simultaneous)


def split_overlaps(sentences: Sequence[PlacedSentence]) -> list[PlacedSentence]:
    """Successive actions on one thing, such as opening and closing a door, each get half of their spans' overlap."""
    split = [sentence.model_copy() for sentence in sentences]
    for first, second in pairwise(split):
        same_pair = {each[::2] for each in first.triplets} & {each[::2] for each in second.triplets}
        if first.caption_index != second.caption_index or second.simultaneous or not same_pair:
            continue
        if first.start_s is None or first.end_s is None or second.start_s is None or second.end_s is None:
            continue
        overlap_start_s, overlap_end_s = max(first.start_s, second.start_s), min(first.end_s, second.end_s)
        if overlap_start_s < overlap_end_s:
            first.end_s = second.start_s = (overlap_start_s + overlap_end_s) / 2
    return split


def split_evenly(stretch: FrameSpan, simultaneous: Sequence[bool]) -> list[FrameSpan]:
    """Equal shares in order, of a frame at least; a simultaneous sentence has the share of the one before."""
    turns = np.cumsum([0, *(not during for during in simultaneous[1:])])
    edges = np.linspace(*stretch, turns[-1] + 2).astype(int).tolist()
    shares = [FrameSpan(start, max(end, start + 1)) for start, end in pairwise(edges)]
    return [shares[turn] for turn in turns]


def _near_cue(score: SpanScorer, count: int, grid: SpanGrid, cue: FrameSpan, slack: float) -> SpanScorer:
    """Narration leads or lags the action, so a cue's times are a prior on its first start and last end."""
    early, late = cue.start - grid.starts, grid.ends - cue.end

    def score_near_cue(index: int) -> np.ndarray:
        before = np.abs(early) if index == 0 else np.maximum(early, 0)
        after = np.abs(late) if index == count - 1 else np.maximum(late, 0)
        return score(index) - 2 * (before + after) / max(slack, 0.01)

    return score_near_cue
