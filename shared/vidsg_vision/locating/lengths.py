"""The prior on spans. It knows how long events last, and nothing about where they are."""

import numpy as np
from scipy.special import ndtr

from vidsg_vision.locating.spans import SpanGrid

BRIEF_S = 7.0
LASTING_S = {"activity": 12.0, "state": 24.0}
SPREAD = 0.5  # Of the log of the length.
# A share of events has any length at all, so that clear evidence can overrule the verb.
ANY_SHARE, ANY_MEDIAN_S, ANY_SPREAD = 0.1, 10.0, 1.5
CUT_OFF = 0.25  # Most videos are filmed to hold their events whole, so an edge cuts fewer than chance would.


def length_prior(grid: SpanGrid, aspect: str) -> np.ndarray:
    """Log probabilities [T, L]."""
    usual = _log_normal_events(grid, LASTING_S.get(aspect, BRIEF_S) * grid.fps, SPREAD)
    unusual = _log_normal_events(grid, ANY_MEDIAN_S * grid.fps, ANY_SPREAD)
    inside, from_start, to_end, whole = (
        np.log((1 - ANY_SHARE) * one + ANY_SHARE * other + 1e-30).astype(np.float32)
        for one, other in zip(usual, unusual, strict=True)
    )
    at_end = grid.ends == grid.stretch.end
    prior = np.where(at_end, to_end[:, None], inside)
    prior[0] = np.where(at_end[0], whole, from_start)
    return np.where(grid.distinct, prior, -np.inf)


def _log_normal_events(grid: SpanGrid, median: float, spread: float) -> tuple[np.ndarray, ...]:
    """The chances of seeing spans inside the video [L], from its start [L], to its end [T], and all of it.

    An event may start anywhere, even before the video does. A span that touches an edge therefore also
    stands for all the longer events that the edge cut off.
    """

    def longer_than(frames: np.ndarray | int, shift: float = 0) -> np.ndarray:
        return ndtr(shift - np.log(frames / median) / spread)

    lengths, count = grid.nominal_lengths, grid.frame_count
    limits = np.concatenate([[0.5], (lengths[:-1] + lengths[1:]) / 2, [lengths[-1] + 0.5]])
    inside = -np.diff(longer_than(limits))
    from_start = CUT_OFF * longer_than(lengths) * np.diff(limits)
    to_end = CUT_OFF * longer_than(np.arange(count, 0, -1))
    overhang = median * np.exp(spread**2 / 2) * longer_than(count, spread) - (count - 1) * longer_than(count)
    return inside, from_start, to_end, CUT_OFF * overhang
