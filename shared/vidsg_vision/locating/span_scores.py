"""A span's score: how its evidence contrasts with its surroundings, and a prior on its length."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from vidsg_core.schemas.captions import Sentence
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.locating.aspect import aspect_of
from vidsg_vision.locating.evidence import change, likeness
from vidsg_vision.locating.lengths import LASTING_S, length_prior
from vidsg_vision.locating.model import Locator
from vidsg_vision.locating.proposals import trained_scorer
from vidsg_vision.locating.spans import SpanGrid, SpanScorer

CONTRAST_WEIGHT = 0.8
STRAY_COST = 20  # For a span that lies wholly in another scene.
SURROUNDINGS_S = 30  # On each side.
CLEAREST = 0.995


def span_scorer(
    record: FeatureRecord,
    sentences: Sequence[Sentence],
    embeddings: np.ndarray,
    grid: SpanGrid,
    locator: Locator | None,
    supports: Sequence[np.ndarray] | None = None,
) -> SpanScorer:
    """`embeddings` [M, D] are the encoder's of the sentences, and `supports` further evidence [T] for each."""
    timeline = record.timeline()[slice(*grid.stretch)]
    aspects = [aspect_of(sentence) for sentence in sentences]
    contrast, prior = Contrast(grid), cache(lambda aspect: length_prior(grid, aspect))

    @cache
    def evidence(index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sentence, aspect = sentences[index], aspects[index]
        alike, unlike = likeness(timeline, sentence, embeddings[index])
        support = supports[index] if supports else np.zeros_like(alike)
        if aspect not in LASTING_S:
            support = support + change(timeline, sentence, aspect, alike, grid.fps)
        return alike, unlike, support

    def untrained(index: int) -> np.ndarray:
        alike, unlike, support = evidence(index)
        # A span that the picture alone sets apart beyond doubt wins, whatever the other evidence says.
        standing = np.maximum(contrast(alike + support), contrast.if_clear(alike))
        strayed = grid.sums(unlike) / grid.lengths.astype(np.float32)
        return CONTRAST_WEIGHT * standing - STRAY_COST * strayed + prior(aspects[index])

    if locator is None:
        return untrained
    return trained_scorer(record, [sentence.text for sentence in sentences], grid, locator, untrained)


class Contrast:
    """Each span's evidence against that around it, [T, L], as a z statistic with one sample a second.

    Against the whole of a long video, ten minutes that are a little alike would beat ten seconds that match.
    """

    def __init__(self, grid: SpanGrid) -> None:
        self._grid, self._reach = grid, round(SURROUNDINGS_S * grid.fps)
        surrounding = grid.sums(np.ones(grid.frame_count), self._reach)
        self._share = grid.lengths.astype(np.float32) / surrounding
        self._scale = 1 / np.sqrt(surrounding * self._share * np.maximum(1 - self._share, 1e-3) * grid.fps)

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        # Surroundings that are below the video's mean earn a span nothing.
        expected = np.maximum(self._grid.sums(evidence, self._reach), 0) * self._share
        return (self._grid.sums(evidence) - expected) * self._scale

    def if_clear(self, evidence: np.ndarray) -> np.ndarray:
        """Far above the plain contrast where a span explains nearly all the variation, and below it elsewhere."""
        most = float(evidence.std() + 1e-6) * (self._grid.frame_count / self._grid.fps) ** 0.5
        correlation = np.clip(self(evidence) / most, -CLEAREST, CLEAREST)
        return 2 * most * (np.arctanh(correlation) - 1)
