"""When an activity happens in one stored prediction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vidsg_core.schemas.api.search import SearchPart
from vidsg_core.schemas.api.summary import Activity
from vidsg_core.schemas.graphs import Event
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.spans import overlap, runs_of
from vidsg_core.vocabulary.english.nouns import PERSON
from vidsg_gateway.search.query import NO_OBJECT, Fit, Query
from vidsg_gateway.summary.tallies import Occurrence, activity_of
from vidsg_platform.db.database import Database
from vidsg_platform.db.graphs import TimeRange, read_frames
from vidsg_platform.db.tables import GraphRow
from vidsg_platform.search.work import SHOWN, Moment


def _says(part: SearchPart, event: Event) -> bool:
    thing = event.object_label or NO_OBJECT
    roles = ((event.subject_label, part.subjects), (event.predicate, part.predicates), (thing, part.objects))
    involves = part.things is None or event.subject_label in part.things or thing in part.things
    return involves and all(labels is None or label in labels for label, labels in roles)


def _occurrence(event: Event) -> Occurrence:
    return Occurrence(event.subject, event.subject_label, event.start_s, event.end_s)


def has_labels(query: Query) -> bool:
    """Whether the model has words for all of it, so that having no such event means that it did not happen."""
    return any(reading.fit is Fit.WHOLE for reading in query.readings)


@dataclass
class Prediction:
    database: Database
    graph: GraphRow
    events: list[Event]

    @property
    def _duration_s(self) -> float:
        return self.graph.summary["duration_s"]

    def every_activity(self) -> list[Activity]:
        by_name = defaultdict(list)
        for event in self.events:
            name = " ".join(names_of(label)[0] for label in (event.predicate, event.object_label) if label)
            by_name[name].append(_occurrence(event))
        activities = (activity_of(name, own, self._duration_s) for name, own in by_name.items())
        return sorted((one for one in activities if one.happened), key=lambda one: (-one.total_s, one.activity))

    def _saying(self, query: Query, *fits: Fit) -> list[Event]:
        parts = [reading.parts[0] for reading in query.readings if reading.fit in fits]
        return [event for event in self.events if any(_says(part, event) for part in parts)]

    def needs_frames(self, query: Query) -> bool:
        return not has_labels(query) or bool(self._saying(query, Fit.PARTIAL))

    def activity(self, name: str, query: Query, plausible: Sequence[Moment]) -> Activity:
        """`plausible` are the segments whose frames may show it."""
        partial = self._saying(query, Fit.PARTIAL, *([] if has_labels(query) else [Fit.NEAR]))
        events = self._saying(query, Fit.WHOLE)
        events += [event for event in partial if any(overlap(event, moment) for moment in plausible)]
        if events or has_labels(query):
            return activity_of(name, [_occurrence(event) for event in events], self._duration_s)
        runs = runs_of(moment for moment in plausible if moment.likeness >= SHOWN)
        shown = [self._by_main_subject(run[0].start_s, run[-1].end_s, query.subjects) for run in runs]
        return activity_of(name, shown, self._duration_s, "appearance")

    def _by_main_subject(self, start_s: float, end_s: float, labels: frozenset[str]) -> Occurrence:
        """Frames are compared around the most prominent subject, so that is who is credited."""
        areas: Counter[tuple[int, str]] = Counter()
        for frame in read_frames(self.database, self.graph.id, TimeRange(start_s, max(end_s, start_s + 1e-3))):
            for thing in frame.objects:
                if thing.label in (labels or {PERSON}):
                    left, top, right, bottom = thing.box
                    areas[thing.id, thing.label] += round(1e4 * (right - left) * (bottom - top))
        subject, label = areas.most_common(1)[0][0] if areas else (None, None)
        return Occurrence(subject, label, start_s, end_s)
