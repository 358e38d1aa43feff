"""The ordered posterior: each sentence's span, given that the sentences start in the order told."""

from collections.abc import Sequence

import numpy as np

from vidsg_vision.locating.spans import FrameSpan, SpanGrid, SpanScorer, best_span, start_masses


def place_in_order(
    grid: SpanGrid, score: SpanScorer, simultaneous: Sequence[bool], typical_gap_s: float = np.inf
) -> list[FrameSpan]:
    """Starts never decrease, except that a simultaneous sentence only has to overlap the one before it.

    The time from one start to the next is exponential with mean `typical_gap_s`; by default it is free.
    """
    chain = [index for index, during in enumerate(simultaneous) if index == 0 or not during]
    delay = np.arange(grid.frame_count) / (typical_gap_s * grid.fps)
    room = dict(zip(chain, _room_for_later(score, chain, delay), strict=True))
    spans: list[FrameSpan] = []
    for index in range(len(simultaneous)):
        if index == 0:
            scores = score(index) + room[index][:, None]
        elif index in room:
            earliest = max(spans[earlier].start for earlier in chain if earlier < index)
            scores = np.where(grid.starts >= earliest, score(index) + (room[index] - delay)[:, None], -np.inf)
        else:
            shared = grid.overlaps(spans[-1]) / np.minimum(grid.lengths, spans[-1].end - spans[-1].start)
            scores = np.where(shared >= 0.5, score(index), -np.inf)
        spans.append(best_span(grid, scores))
    return spans


def _room_for_later(score: SpanScorer, chain: Sequence[int], delay: np.ndarray) -> list[np.ndarray]:
    """The backward pass: for each start [T] of a sentence, the log mass of the later ones following it."""
    room = [np.zeros_like(delay)]
    for index in reversed(chain[1:]):
        masses = start_masses(score(index)) + room[-1] - delay
        room.append(np.logaddexp.accumulate(masses[::-1])[::-1] + delay)
    return room[::-1]
