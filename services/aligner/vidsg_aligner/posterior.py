"""The ordered posterior: each sentence's span, given that the sentences start in the order told."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import logsumexp

from vidsg_aligner.spans import FrameSpan, SpanGrid, best_span

# A sentence's unnormalised log probability [T, L] for every span of a grid. It is called again when
# needed, so that memory does not grow with the number of sentences.
SpanScorer = Callable[[int], np.ndarray]


def place_in_order(grid: SpanGrid, score: SpanScorer, simultaneous: Sequence[bool]) -> list[FrameSpan]:
    """Starts never decrease, except that a simultaneous sentence only has to overlap the one before it."""
    chain = [index for index, during in enumerate(simultaneous) if index == 0 or not during]
    context = dict(zip(chain, _order_context(score, chain), strict=True))
    spans: list[FrameSpan] = []
    earliest = 0
    for index in range(len(simultaneous)):
        if index in context:
            # Each span is chosen from its own marginal, and marginals alone do not keep the order.
            scores = np.where(grid.starts >= earliest, score(index) + context[index][:, None], -np.inf)
            spans.append(best_span(grid, scores))
            earliest = spans[-1].start
        else:
            shared = grid.overlaps(spans[-1]) / np.minimum(grid.lengths, spans[-1].end - spans[-1].start)
            spans.append(best_span(grid, np.where(shared >= 0.5, score(index), -np.inf)))
    return spans


def _order_context(score: SpanScorer, chain: Sequence[int]) -> list[np.ndarray]:
    """Forward-backward: for each start [T] of a sentence, the log mass of all the others fitting around it."""
    if len(chain) == 1:
        return [np.zeros(1)]
    starts = [logsumexp(score(index), axis=1).astype(np.float64) for index in chain]
    before, after = [np.zeros_like(starts[0])], [np.zeros_like(starts[0])]
    for earlier, later in zip(starts[:-1], starts[:0:-1], strict=True):
        before.append(np.logaddexp.accumulate(before[-1] + earlier))
        after.append(np.logaddexp.accumulate((after[-1] + later)[::-1])[::-1])
    return [ahead + behind for ahead, behind in zip(before, reversed(after), strict=True)]
