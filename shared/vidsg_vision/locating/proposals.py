"""A trained EtC locator's proposals, added to the untrained scores of spans."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import log_softmax, logsumexp

from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.inputs import clip_features
from vidsg_vision.locating.model import Locator
from vidsg_vision.locating.spans import FrameSpan, SpanGrid, SpanScorer, start_masses

SHARPNESS = 20  # The log odds of a proposed span against one that it does not touch.
WINDOWS_READ = 3


def trained_scorer(
    record: FeatureRecord, texts: Sequence[str], grid: SpanGrid, locator: Locator, untrained: SpanScorer
) -> SpanScorer:
    """The locator reads one window at a time; in a longer video the untrained scores say which to read."""
    if not locator.weight:
        return untrained
    timeline = record.timeline()
    frame_count = len(timeline.times_s)
    length = min(round(locator.window_s * record.fps), frame_count)

    @cache
    def propose(index: int) -> tuple[np.ndarray, np.ndarray]:
        whole = length == frame_count
        windows = [(0, 0.0)] if whole else _likely_windows(grid, untrained(index), length, frame_count)
        spans, log_weights = [], []
        for first, log_share in windows:
            frames = slice(first, first + length)
            embeddings = timeline.embeddings[frames], timeline.person_embeddings[frames]
            fractions, weights = locator.propose(clip_features(*embeddings, locator.network.shape.clips), texts[index])
            spans.append(first + fractions * length)
            log_weights.append(weights + log_share)
        return np.concatenate(spans), np.concatenate(log_weights)

    return lambda index: untrained(index) + locator.weight * proposal_scores(grid, *propose(index))


def proposal_scores(grid: SpanGrid, proposals: np.ndarray, log_weights: np.ndarray) -> np.ndarray:
    """[T, L]: proposals [P, 2], in frames, vote for the spans that they overlap."""
    votes = np.zeros(grid.lengths.shape)
    for (start, end), log_weight in zip(proposals.round().astype(int).tolist(), log_weights, strict=True):
        proposal = FrameSpan(start, max(end, start + 1))
        shared = grid.overlaps(proposal)
        vote = np.exp(SHARPNESS * shared / (grid.lengths + proposal.end - proposal.start - shared)) * grid.distinct
        votes += np.exp(log_weight) * vote / vote.sum()
    return np.log(votes, out=np.full_like(votes, -np.inf), where=grid.distinct)


def _likely_windows(grid: SpanGrid, scores: np.ndarray, length: int, frame_count: int) -> list[tuple[int, float]]:
    """The first frames and log shares of the half-overlapping windows that hold the most probability."""
    stride = max(length // 2, 1)
    firsts = np.unique(np.minimum(np.arange(0, frame_count, stride), frame_count - length))
    firsts = firsts[(firsts < grid.stretch.end) & (firsts + length > grid.stretch.start)]
    starts = start_masses(scores)
    offsets = firsts - grid.stretch.start
    # A span that starts in the last quarter of a window is better read in the next one.
    reaches = np.where(firsts == firsts[-1], length, length - stride // 2)
    masses = np.array(
        [logsumexp(starts[max(at, 0) : max(at + reach, 1)]) for at, reach in zip(offsets, reaches, strict=True)]
    )
    best = np.argsort(-masses, kind="stable")[:WINDOWS_READ]
    return list(zip(firsts[best].tolist(), log_softmax(masses[best]).tolist(), strict=True))
