"""Events: a relation over a span of time."""

from dataclasses import dataclass

from vidsg_core.schemas.graphs import Event, FrameGraph

# A relation that goes unseen for this long is still one event.
MOST_GAP_S = 1.0


@dataclass
class _Run:
    subject_label: str
    object_label: str
    start_s: float
    last_s: float
    score_sum: float = 0.0
    frame_count: int = 0


class EventBuilder:
    """Takes a video's frames in order. A sampled frame stands for the time until the next one."""

    def __init__(self, fps: float) -> None:
        self._step_s = 1 / fps
        self._runs: list[tuple[tuple[int, str, int], _Run]] = []
        self._latest: dict[tuple[int, str, int], _Run] = {}

    def add(self, frame: FrameGraph) -> None:
        labels = {thing.id: thing.label for thing in frame.objects}
        for relation in frame.relations:
            key = (relation.subject, relation.predicate, relation.object)
            run = self._latest.get(key)
            if run is None or frame.time_s - run.last_s - self._step_s > MOST_GAP_S + 1e-3:
                run = _Run(labels[relation.subject], labels[relation.object], frame.time_s, frame.time_s)
                self._latest[key] = run
                self._runs.append((key, run))
            run.last_s = frame.time_s
            run.score_sum += relation.score
            run.frame_count += 1

    def finish(self, duration_s: float) -> list[Event]:
        """By start, then best first."""
        events = [
            Event(
                subject=subject,
                subject_label=run.subject_label,
                predicate=predicate,
                object=thing,
                object_label=run.object_label,
                start_s=run.start_s,
                end_s=round(max(min(run.last_s + self._step_s, duration_s), run.last_s), 4),
                score=round(run.score_sum / run.frame_count, 6),
            )
            for (subject, predicate, thing), run in self._runs
        ]
        return sorted(events, key=lambda event: (event.start_s, -event.score))
