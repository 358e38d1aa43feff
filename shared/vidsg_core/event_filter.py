"""Part of a scene graph. Events are filtered, and a frame keeps what belongs to the events that pass."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from vidsg_core.schemas.graphs import Event, FrameGraph, SceneObject


class EventFilter(BaseModel):
    min_score: float = Field(0, ge=0, le=1, description="Only events with at least this score.")
    subject: int | None = Field(None, description="Only the events of the subject with this id.")
    predicate: str | None = Field(None, description="Only events with this predicate.")
    object: str | None = Field(None, description="Only things with this label, and the events that they are in.")

    @property
    def keeps_all(self) -> bool:
        return self == EventFilter()

    def passes(self, event: Event) -> bool:
        return (
            event.score >= self.min_score
            and self.subject in (None, event.subject)
            and self.predicate in (None, event.predicate)
            and self.object in (None, event.subject_label, event.object_label)
        )

    def frames(self, frames: Iterable[FrameGraph], events: Iterable[Event]) -> Iterator[FrameGraph]:
        """Each frame with only the relations and actions of the `events` that pass, and their boxes."""
        passed = defaultdict(list)
        for event in filter(self.passes, events):
            passed[event.subject, event.predicate, event.object_label].append(event)

        def is_kept(time_s: float, subject: int, predicate: str, label: str | None, thing: int | None) -> bool:
            return any(
                event.start_s <= time_s <= event.end_s and (thing is None or event.object in (None, thing))
                for event in passed.get((subject, predicate, label), [])
            )

        for frame in frames:
            time_s, labels = frame.time_s, {thing.id: thing.label for thing in frame.objects}
            relations = [
                r for r in frame.relations if is_kept(time_s, r.subject, r.predicate, labels[r.object], r.object)
            ]
            actions = [a for a in frame.actions if is_kept(time_s, a.subject, a.predicate, a.object_label, None)]
            involved = {end for r in relations for end in (r.subject, r.object)} | {a.subject for a in actions}
            objects = [thing for thing in frame.objects if thing.id in involved or self._stands_alone(thing)]
            yield frame.model_copy(update={"objects": objects, "relations": relations, "actions": actions})

    def _stands_alone(self, thing: SceneObject) -> bool:
        return self.predicate is None and self.subject in (None, thing.id) and self.object in (None, thing.label)
