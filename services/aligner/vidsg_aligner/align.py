"""Place the sentences of a video's captions in time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vidsg_aligner.adv import align_by_clusters
from vidsg_aligner.posterior import place_in_order
from vidsg_aligner.scoring import untrained_scorer
from vidsg_aligner.spans import FrameSpan, SpanGrid
from vidsg_shared.features.record import FeatureRecord
from vidsg_shared.files.captions import fit_span
from vidsg_shared.models import ModelFolder
from vidsg_shared.networks.encoder import embed_sentences
from vidsg_shared.schemas.alignment import AlignmentOptions
from vidsg_shared.schemas.captions import Caption, ParsedCaption, PlacedSentence, Sentence

REACH_IN_SLACKS = 3  # How far from a cue's times its sentences may be placed.


def align_captions(
    record: FeatureRecord,
    captions: Sequence[Caption],
    parsed: Sequence[ParsedCaption],
    options: AlignmentOptions,
    locator: ModelFolder | None = None,
) -> list[PlacedSentence]:
    """Each caption is placed on its own: over the whole video, or around its times if it has any."""
    placed = []
    for index, (caption, parse) in enumerate(zip(captions, parsed, strict=True)):
        spans = _place_caption(record, caption, parse.sentences, options, locator)
        for sentence, span in zip(parse.sentences, spans, strict=True):
            start_s, end_s = span.seconds(record) if span else (None, None)
            fields = dict(sentence) | {"caption_index": index, "start_s": start_s, "end_s": end_s}
            placed.append(PlacedSentence(**fields))
    return placed


def _place_caption(
    record: FeatureRecord,
    caption: Caption,
    sentences: Sequence[Sentence],
    options: AlignmentOptions,
    locator: ModelFolder | None,
) -> Sequence[FrameSpan | None]:
    whole = FrameSpan(0, record.summary.frame_count)
    if whole.end == 1 and caption.start_s is None:
        return [whole] * len(sentences)
    times_s, fault = fit_span(caption, whole.seconds(record)[1])
    if fault == "outside" or not sentences:
        return [None] * len(sentences)
    stretch = FrameSpan.from_seconds(record, *times_s) if times_s else whole
    simultaneous = [sentence.simultaneous for sentence in sentences]

    match options.method:
        case "whole":
            return [stretch] * len(sentences)
        case "even":
            return split_evenly(stretch, simultaneous)
        case "adv":
            frames = record.timeline().embeddings[slice(*stretch)]
            texts = embed_sentences([sentence.text for sentence in sentences])
            runs = align_by_clusters(frames, texts, options.adv)
            return [run and FrameSpan(stretch.start + run.start, stretch.start + run.end) for run in runs]
        case "posterior" if times_s:
            return _refine_cue(record, sentences, stretch, options.cue_slack_s, locator)
        case "posterior":
            grid = SpanGrid(whole, record.fps)
            return place_in_order(grid, untrained_scorer(record, sentences, grid), simultaneous)


def split_evenly(stretch: FrameSpan, simultaneous: Sequence[bool]) -> list[FrameSpan]:
    """Equal shares in order, of a frame at least; a simultaneous sentence has the share of the one before."""
    turns = np.cumsum([0, *(not during for during in simultaneous[1:])])
    edges = np.linspace(*stretch, turns[-1] + 2).astype(int).tolist()
    shares = [FrameSpan(start, max(end, start + 1)) for start, end in pairwise(edges)]
    return [shares[turn] for turn in turns]


def _refine_cue(
    record: FeatureRecord,
    sentences: Sequence[Sentence],
    cue: FrameSpan,
    slack_s: float,
    locator: ModelFolder | None,
) -> list[FrameSpan]:
    """Narration leads or lags the action, so a cue's times are a prior on its first start and last end."""
    slack = slack_s * record.fps
    reach = round(REACH_IN_SLACKS * slack)
    around = FrameSpan(max(cue.start - reach, 0), min(cue.end + reach, record.summary.frame_count))
    grid = SpanGrid(around, record.fps)
    score = untrained_scorer(record, sentences, grid)
    early, late = cue.start - grid.starts, grid.ends - cue.end

    def score_near_cue(index: int) -> np.ndarray:
        before = np.abs(early) if index == 0 else np.maximum(early, 0)
        after = np.abs(late) if index == len(sentences) - 1 else np.maximum(late, 0)
        return score(index) - 2 * (before + after) / max(slack, 0.01)

    return place_in_order(grid, score_near_cue, [sentence.simultaneous for sentence in sentences])
