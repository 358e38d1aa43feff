"""Events: a relation or an action over a span of time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vidsg_core.schemas.graphs import Event, FrameGraph

# A statement that goes unseen for this long is still one event.
MOST_GAP_S = 1.0
# A frame sampled this near the video's end stands for next to no time, and starts no event.
LEAST_EVENT_S = 0.1


class Statement(NamedTuple):
    subject: int
    predicate: str
    object: int | None
    object_label: str | None


def statements_of(frame: FrameGraph) -> Iterator[tuple[Statement, float]]:
    """The frame's relations and actions, with their scores."""
    labels = {thing.id: thing.label for thing in frame.objects}
    for relation in frame.relations:
        yield Statement(relation.subject, relation.predicate, relation.object, labels[relation.object]), relation.score
    for action in frame.actions:
        yield Statement(action.subject, action.predicate, None, action.object_label), action.score


@dataclass
class _Run:
    statement: Statement
    subject_label: str
    start_s: float
    last_s: float
    score_sum: float = 0.0
    frame_count: int = 0


class Changes(NamedTuple):
    """What one frame brought. An event that has just started has the end and score known so far."""

    started: list[Event]
    ended: list[Event]


class EventBuilder:
    """Takes a video's frames in order, and holds only the events under way.

    A sampled frame stands for the time until the next one. An action whose object gets a box, or loses it, goes on
    as the same event.
    """

    def __init__(self, fps: float, most_gap_s: float = MOST_GAP_S) -> None:
        self._step_s, self._most_gap_s = 1 / fps, most_gap_s
        self._runs: dict[Statement, _Run] = {}

    def add(self, frame: FrameGraph) -> Changes:
        over = [key for key, run in self._runs.items() if self._gap_s(run, frame.time_s) > self._most_gap_s + 1e-3]
        ended = [self._event(self._runs.pop(key)) for key in over]
        labels, started = {thing.id: thing.label for thing in frame.objects}, []
        for statement, score in statements_of(frame):
            run = self._run_of(statement)
            if run is None:
                run = self._runs[statement] = _Run(statement, labels[statement.subject], frame.time_s, frame.time_s)
                started.append(run)
            run.last_s = frame.time_s
            run.score_sum += score
            run.frame_count += 1
        return Changes([self._event(run) for run in started], ended)

    def finish(self, duration_s: float) -> list[Event]:
        """Ends the events that are still under way."""
        runs, self._runs = self._runs.values(), {}
        events = [self._event(run, duration_s) for run in runs]
        return [event for event in events if event.start_s == 0 or event.end_s - event.start_s >= self._least_s]

    @property
    def _least_s(self) -> float:
        return min(LEAST_EVENT_S, self._step_s / 2)

    def _gap_s(self, run: _Run, time_s: float) -> float:
        return time_s - run.last_s - self._step_s

    def _run_of(self, statement: Statement) -> _Run | None:
        if statement in self._runs or statement.object_label is None:
            return self._runs.get(statement)
        unboxed = statement._replace(object=None)
        if statement.object is None:
            return next((run for key, run in self._runs.items() if key._replace(object=None) == unboxed), None)
        if run := self._runs.pop(unboxed, None):
            run.statement, self._runs[statement] = statement, run
        return run

    def _event(self, run: _Run, duration_s: float = float("inf")) -> Event:
        return Event(
            **run.statement._asdict(),
            subject_label=run.subject_label,
            start_s=run.start_s,
            end_s=round(max(min(run.last_s + self._step_s, duration_s), run.last_s), 4),
            score=round(run.score_sum / run.frame_count, 6),
        )


def in_order(events: Iterable[Event]) -> list[Event]:
    """By start, then best first."""
    return sorted(events, key=lambda event: (event.start_s, -event.score))


def events_of(
    frames: Iterable[FrameGraph], fps: float, duration_s: float, most_gap_s: float = MOST_GAP_S
) -> list[Event]:
    builder = EventBuilder(fps, most_gap_s)
    return in_order([*(event for frame in frames for event in builder.add(frame).ended), *builder.finish(duration_s)])
