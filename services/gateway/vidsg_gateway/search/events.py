"""Finding the best events, in a time that depends on how many are asked for, not how many are stored."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, tuple_
from sqlalchemy.orm import Mapped

from vidsg_core.schemas.api.search import SearchFilters, SearchPart
from vidsg_platform.db.graphs import EVENT_COLUMNS, IN_VIEW
from vidsg_platform.db.tables import EventRow, GraphRow, TermRow

# A sequence is looked for after its first part's strongest events, and is taken once it is the best of this many.
SEQUENCE_CANDIDATES = 60
_PAGE_ROWS = 100
_FIRST_PAGE_ROWS = 20

_EVENTS = select(EventRow.id, EventRow.graph_id, GraphRow.video_id, GraphRow.model, *EVENT_COLUMNS).join(GraphRow)

Chain = list[Row]


def score_of(chain: Chain) -> float:
    return min(event.score for event in chain)


def _matches(
    part: SearchPart, subject: Mapped[str], predicate: Mapped[str], thing: Mapped[str] | Mapped[str | None]
) -> list[ColumnElement[bool]]:
    roles = ((subject, part.subjects), (predicate, part.predicates), (thing, part.objects))
    either = [subject.in_(part.things) | thing.in_(part.things)] if part.things else []
    no_sightings = [predicate != IN_VIEW] if part.predicates is None else []
    return [*(column.in_(labels) for column, labels in roles if labels is not None), *either, *no_sightings]


class EventFinder:
    def __init__(self, connection: Connection, project: str, filters: SearchFilters) -> None:
        self._connection, self._project, self._filters = connection, project, filters
        duration_s = EventRow.end_s - EventRow.start_s
        self._passes = [EventRow.score >= filters.min_score]
        if filters.min_duration_s is not None:
            self._passes.append(duration_s >= filters.min_duration_s)
        if filters.max_duration_s is not None:
            self._passes.append(duration_s <= filters.max_duration_s)
        best_first = _EVENTS.where(EventRow.term_id == bindparam("term_id"), *self._passes)
        self._first_page = best_first.order_by(EventRow.score.desc(), EventRow.id.desc()).limit(bindparam("rows"))

    def find(self, parts: Sequence[SearchPart]) -> Iterator[Chain]:
        """An event for each part, in one video and in order; the best first."""
        starts = self._best_first(parts[0])
        if len(parts) == 1:
            yield from ([event] for event in starts)
            return
        # No chain is stronger than its first event, so those found are final down to the last start's score.
        found: list[Chain] = []
        last_ids: set[int] = set()
        while page := list(islice(starts, _PAGE_ROWS)):
            for chain in self._continue(page, parts[1:]):
                if chain[-1].id not in last_ids:
                    last_ids.add(chain[-1].id)
                    found.append(chain)
            found.sort(key=score_of)
            while found and (score_of(found[-1]) >= page[-1].score or len(found) > SEQUENCE_CANDIDATES):
                yield found.pop()
        yield from reversed(found)

    def _best_first(self, part: SearchPart) -> Iterator[Row]:
        """Merges the terms' events, and opens a term only once its best could be the next."""
        heap: list[tuple[float, int, Row, Iterator[Row]]] = []

        def push_next(events: Iterator[Row]) -> None:
            if event := next(events, None):
                heapq.heappush(heap, (-event.score, event.id, event, events))

        def pop_down_to(score: float) -> Iterator[Row]:
            while heap and -heap[0][0] >= score:
                _, _, event, rest = heapq.heappop(heap)
                yield event
                push_next(rest)

        for term in self._terms(part):
            yield from pop_down_to(term.best_score)
            push_next(self._events_of(term.id))
        yield from pop_down_to(0)

    def _terms(self, part: SearchPart) -> Iterator[Row]:
        scope = self._filters.model_dump(include={"dataset", "model"}, exclude_none=True)
        terms = select(TermRow.id, TermRow.best_score).filter_by(project=self._project, **scope)
        terms = terms.where(*_matches(part, TermRow.subject, TermRow.predicate, TermRow.object))
        terms = terms.where(TermRow.best_score >= self._filters.min_score).order_by(
            TermRow.best_score.desc(), TermRow.id
        )
        first_page = self._connection.execute(terms.limit(_PAGE_ROWS)).all()
        yield from first_page
        if len(first_page) == _PAGE_ROWS:
            seen = {term.id for term in first_page}
            yield from (term for term in self._connection.execute(terms).all() if term.id not in seen)

    def _events_of(self, term_id: int) -> Iterator[Row]:
        unread = self._first_page
        for page_index in count():
            rows = min(_FIRST_PAGE_ROWS << page_index, 10 * _PAGE_ROWS)
            page = self._connection.execute(unread, {"term_id": term_id, "rows": rows}).all()
            yield from page
            if len(page) < rows:
                return
            unread = self._first_page.where(tuple_(EventRow.score, EventRow.id) < (page[-1].score, page[-1].id))

    def _continue(self, starts: list[Row], later_parts: Sequence[SearchPart]) -> list[Chain]:
        """The strongest way, if there is one, to go on from each start through the later parts."""
        chains = [(start.id, [start]) for start in starts]
        for part in later_parts:
            matches = _matches(part, EventRow.subject_label, EventRow.predicate, EventRow.object_label)
            in_same_graphs = EventRow.graph_id.in_({chain[0].graph_id for _, chain in chains})
            by_graph = defaultdict(list)
            for event in self._connection.execute(
                _EVENTS.where(in_same_graphs, *matches, *self._passes).order_by(EventRow.id)
            ):
                by_graph[event.graph_id].append(event)
            longer = [
                (start_id, [*chain, event])
                for start_id, chain in chains
                for event in by_graph[chain[0].graph_id]
                if chain[-1].start_s < event.start_s <= chain[-1].end_s + self._filters.max_gap_s
            ]
            longer.sort(key=lambda pair: score_of(pair[1]))
            chains = list({(start_id, chain[-1].id): (start_id, chain) for start_id, chain in longer}.values())
        chains.sort(key=lambda pair: score_of(pair[1]))
        return sorted(dict(chains).values(), key=score_of, reverse=True)
