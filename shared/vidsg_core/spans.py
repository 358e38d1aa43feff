"""Spans of time."""

from collections.abc import Iterable
from typing import Protocol, TypeVar


class Timed(Protocol):
    @property
    def start_s(self) -> float: ...

    @property
    def end_s(self) -> float: ...


Span = TypeVar("Span", bound=Timed)


def overlap(first: Timed, second: Timed) -> bool:
    """Spans are half-open, but those of a picture have no length and still overlap."""
    return first.start_s == second.start_s or (first.start_s < second.end_s and second.start_s < first.end_s)


def runs_of(spans: Iterable[Span], most_gap_s: float = 0) -> list[list[Span]]:
    """In order of time, the groups of spans that overlap or follow on from one another."""
    runs: list[list[Span]] = []
    reach_s = 0.0
    for span in sorted(spans, key=lambda span: span.start_s):
        if not runs or span.start_s > reach_s + most_gap_s:
            runs.append([])
        runs[-1].append(span)
        reach_s = max(reach_s, span.end_s)
    return runs
