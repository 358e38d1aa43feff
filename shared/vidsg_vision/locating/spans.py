"""Candidate spans of a stretch of frames, and choosing among them under uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from vidsg_vision.features.record import FeatureRecord

LENGTH_RATIO = 1.12  # Between neighbouring candidate lengths: it costs at most 6% of IoU.
DRAWS = 256

# A sentence's unnormalised log probability [T, L] for every span of a grid. It is called again when
# needed, so that memory does not grow with the number of sentences.
SpanScorer = Callable[[int], np.ndarray]


class FrameSpan(NamedTuple):
    """Frames `start` up to but not including `end`."""

    start: int
    end: int

    @classmethod
    def from_seconds(cls, record: FeatureRecord, start_s: float, end_s: float) -> Self:
        """The frames nearest to a span of time: one at least, and none past the video."""
        count = record.summary.frame_count
        start = min(round(start_s * record.fps), count - 1)
        return cls(start, min(max(round(end_s * record.fps), start + 1), count))

    def iou(self, other: "FrameSpan") -> float:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) / (max(self.end, other.end) - min(self.start, other.start))

    def seconds(self, record: FeatureRecord) -> tuple[float, float]:
        """A still picture has no duration, so its one frame lasts a sample."""
        start_s, end_s = self.start / record.fps, self.end / record.fps
        if start_s < record.summary.duration_s < end_s:
            end_s = record.summary.duration_s
        return start_s, end_s


@dataclass(frozen=True)
class SpanGrid:
    """Every start in a stretch of T frames with L lengths, where L grows only as log T.

    Values for the spans are arrays [T, L], and frame numbers count from the video's first frame.
    """

    stretch: FrameSpan
    fps: float

    @property
    def frame_count(self) -> int:
        return self.stretch.end - self.stretch.start

    @cached_property
    def nominal_lengths(self) -> np.ndarray:
        steps = np.arange(np.log(self.frame_count) / np.log(LENGTH_RATIO) + 1)
        return np.unique(np.ceil(LENGTH_RATIO**steps)).astype(np.int32)

    @cached_property
    def starts(self) -> np.ndarray:
        """[T, 1]"""
        return np.arange(*self.stretch, dtype=np.int32)[:, None]

    @cached_property
    def ends(self) -> np.ndarray:
        return np.minimum(self.starts + self.nominal_lengths, self.stretch.end)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    @cached_property
    def distinct(self) -> np.ndarray:
        """False for repeats: all the spans of one start that run past the stretch are the same."""
        return np.diff(self.ends, axis=1, prepend=-1) > 0

    def sums(self, values: np.ndarray, reach: int = 0) -> np.ndarray:
        """Each span's sum of per-frame `values` [T], with `reach` frames more on each side."""
        running = np.cumsum(np.pad(values, (reach + 1, reach)), dtype=np.float32)
        return running[2 * reach :].take(self._end_places) - running[: self.frame_count, None]

    @cached_property
    def _end_places(self) -> np.ndarray:
        return (self.ends - self.stretch.start).astype(np.intp)

    def overlaps(self, span: FrameSpan) -> np.ndarray:
        """How many frames each span shares with `span`."""
        return np.maximum(np.minimum(self.ends, span.end) - np.maximum(self.starts, span.start), 0)


def start_masses(log_scores: np.ndarray) -> np.ndarray:
    """[T, L] to the log of each start's total, [T]."""
    peaks = np.maximum(log_scores.max(axis=1), -1e30)
    with np.errstate(divide="ignore"):
        return peaks + np.log(np.exp(log_scores - peaks[:, None]).sum(axis=1), dtype=np.float64)


def best_span(grid: SpanGrid, log_scores: np.ndarray) -> FrameSpan:
    """The span of greatest expected IoU when the true one is drawn from softmax(`log_scores`)."""
    cumulative = np.cumsum(np.exp(log_scores - log_scores.max()), dtype=np.float64)
    # Evenly spaced quantiles stand for the distribution: deterministic, and cheap on any video.
    drawn = np.searchsorted(cumulative, (np.arange(DRAWS) + 0.5) / DRAWS * cumulative[-1])
    starts, ends = grid.starts[drawn // log_scores.shape[1], 0], grid.ends.ravel()[drawn]
    shared = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
    hull = np.maximum(ends[:, None], ends) - np.minimum(starts[:, None], starts)
    best = (np.maximum(shared, 0) / hull).sum(axis=1).argmax()
    return FrameSpan(int(starts[best]), int(ends[best]))
