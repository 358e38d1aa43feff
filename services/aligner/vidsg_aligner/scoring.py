"""A span's score: the contrast of the evidence inside and outside it, and a prior on its length."""

from collections.abc import Sequence

import numpy as np

from vidsg_aligner.evidence import frame_evidence
from vidsg_aligner.posterior import SpanScorer
from vidsg_aligner.spans import SpanGrid
from vidsg_shared.features.record import FeatureRecord
from vidsg_shared.locator.model import Locator
from vidsg_shared.schemas.captions import Sentence

MEDIAN_LENGTH_S = 10
LENGTH_SPREAD = 1.0


def span_scorer(
    record: FeatureRecord,
    sentences: Sequence[Sentence],
    embeddings: np.ndarray,
    grid: SpanGrid,
    locator: Locator | None,
) -> SpanScorer:
    evidence = frame_evidence(record.timeline(), embeddings)
    evidence = evidence[:, slice(*grid.stretch)]
    evidence = (evidence - evidence.mean(axis=1, keepdims=True)) / (
        evidence.std(axis=1, keepdims=True) + 1e-6
    )
    outside = np.maximum(1 - grid.lengths / grid.frame_count, 1e-3)
    scale = (grid.lengths * outside * grid.fps) ** -0.5
    prior = -0.5 * (np.log(grid.lengths / grid.fps / MEDIAN_LENGTH_S) / LENGTH_SPREAD) ** 2
    prior = np.where(grid.distinct, prior, -np.inf)
    return lambda index: grid.sums(evidence[index]) * scale + prior
