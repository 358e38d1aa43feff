"""A video's frames and events, written and read a page at a time so that memory stays flat.

A graph is written as a draft under a job's lease, and appears when that step of the job commits.
"""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    delete,
    exists,
    insert,
    select,
    text,
    tuple_,
    update,
)
from sqlalchemy.orm import Session, aliased

from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_platform.db.database import Database, upsert
from vidsg_platform.db.tables import EventRow, FrameRow, GraphKind, GraphRow, Now, SearchLabelRow, TermRow, VideoRow

PAGE_ROWS = 200
IS_CURRENT = GraphRow.draft_of.is_(None) & GraphRow.superseded_at.is_(None)
IN_VIEW = ""  # the predicate of a sighting, which is stored among the events for search alone
EVENT_COLUMNS = [getattr(EventRow, field) for field in Event.model_fields]

# Building a statement costs more than running it, so those that every prediction needs are built once.
_DRAFT = aliased(GraphRow)
_DRAFTED_VIDEOS = select(_DRAFT.video_id).where(_DRAFT.draft_of == bindparam("lease"))
_LOCK_DRAFTED_VIDEOS = (
    select(VideoRow.id).where(VideoRow.id.in_(_DRAFTED_VIDEOS)).order_by("id").with_for_update(key_share=True)
)
_HAS_DRAFT = _DRAFTED_VIDEOS.filter_by(video_id=GraphRow.video_id, kind=GraphRow.kind, model=GraphRow.model).exists()
_SUPERSEDE = update(GraphRow).where(IS_CURRENT).values(superseded_at=Now()).returning(GraphRow.id)
_SUPERSEDE_DRAFTED = _SUPERSEDE.where(GraphRow.video_id.in_(_DRAFTED_VIDEOS), _HAS_DRAFT)
_PUBLISH = update(GraphRow).filter_by(draft_of=bindparam("lease")).values(draft_of=None)
_FRAME_PAGE = (
    select(FrameRow.time_s, FrameRow.frame_json)
    .filter_by(graph_id=bindparam("graph_id"))
    .where(FrameRow.time_s >= bindparam("start_s"), FrameRow.time_s < bindparam("end_s"))
    .order_by(FrameRow.time_s)
    .limit(PAGE_ROWS)
)
_EVENT_PAGE = (
    select(EventRow.id, *EVENT_COLUMNS)
    .filter_by(graph_id=bindparam("graph_id"))
    .where(EventRow.predicate != IN_VIEW, EventRow.start_s < bindparam("end_s"))
    # A still's events have no length, and overlap a range that starts at their time.
    .where((EventRow.end_s > bindparam("start_s")) | (EventRow.start_s == bindparam("start_s")))
    .order_by(EventRow.start_s, EventRow.id)
    .limit(PAGE_ROWS)
)


@dataclass(frozen=True)
class TimeRange:
    """Half-open."""

    start_s: float = -math.inf
    end_s: float = math.inf


WHOLE_VIDEO = TimeRange()


def write_graph(database: Database, graph: GraphRow, frames: Iterable[FrameGraph]) -> None:
    """Add frames to a graph, new or not. No transaction is open while they are being computed."""
    remaining = iter(frames)
    while True:
        page = list(islice(remaining, PAGE_ROWS))
        with database.session() as session:
            insert_frames(session, graph, page)
        if len(page) < PAGE_ROWS:
            return


def insert_frames(session: Session, graph: GraphRow, frames: Sequence[FrameGraph]) -> None:
    if graph.id is None:
        session.add(graph)
        session.flush()
    rows = [{"graph_id": graph.id, "time_s": f.time_s, "frame_json": f.model_dump_json()} for f in frames]
    if rows:
        session.connection().execute(insert(FrameRow), rows)


def publish_graphs(session: Session, lease: str) -> None:
    """Make the drafts of a lease current, each in place of its video's earlier one of that kind."""
    connection, drafts = session.connection(), {"lease": lease}
    connection.execute(_LOCK_DRAFTED_VIDEOS, drafts)
    _hide_from_search(connection, connection.scalars(_SUPERSEDE_DRAFTED, drafts).all())
    connection.execute(_PUBLISH, drafts)


def supersede_graphs(session: Session, *conditions: ColumnElement[bool]) -> None:
    """From now on, only their own jobs read the current graphs that meet the conditions."""
    connection = session.connection()
    _hide_from_search(connection, connection.scalars(_SUPERSEDE.where(*conditions)).all())


def _hide_from_search(connection: Connection, graph_ids: Sequence[int]) -> None:
    if graph_ids:
        unsearchable = update(EventRow).filter_by(graph_id=bindparam("superseded_id")).values(term_id=None)
        connection.execute(unsearchable, [{"superseded_id": graph_id} for graph_id in graph_ids])


def is_searchable(video: VideoRow, graph: GraphRow) -> bool:
    return video.dataset is not None and graph.superseded_at is None


def insert_events(session: Session, video: VideoRow, graph: GraphRow, events: Sequence[Event]) -> None:
    """Those of a current graph of a data set's video become searchable."""
    if not events:
        return
    term_ids = _add_terms(session, video, graph.model, events) if is_searchable(video, graph) else {}
    rows = [vars(event) | {"graph_id": graph.id, "term_id": term_ids.get(_triplet(event))} for event in events]
    session.connection().execute(insert(EventRow), rows)


def _triplet(event: Event) -> Triplet:
    """A term has an empty object where its events have none."""
    return Triplet(event.subject_label, event.predicate, event.object_label or "")


def _add_terms(session: Session, video: VideoRow, model: str, events: Sequence[Event]) -> dict[Triplet, int]:
    scope = {"project": video.project, "dataset": video.dataset, "model": model}
    best_scores = {_triplet(event): event.score for event in sorted(events, key=lambda event: event.score)}
    triplets = sorted(best_scores)  # one order of locking for all writers
    ids = {triplet: _digest([*scope.values(), *triplet]) for triplet in triplets}
    connection = session.connection()
    labels = sorted({pair for triplet in triplets for pair in triplet._asdict().items() if pair[1]})
    connection.execute(
        upsert(session, SearchLabelRow).on_conflict_do_nothing(),
        [{"project": video.project, "role": role, "label": label} for role, label in labels],
    )
    terms = upsert(session, TermRow)
    best = terms.excluded.best_score
    connection.execute(
        terms.on_conflict_do_update(index_elements=["id"], set_={"best_score": best}, where=best > TermRow.best_score),
        [scope | t._asdict() | {"id": ids[t], "best_score": best_scores[t]} for t in triplets],
    )
    return ids


def delete_empty_terms(session: Session) -> None:
    is_empty = ~exists().where(EventRow.term_id == TermRow.id)
    # A writer holds its terms' locks until its events can be seen, so look again once these are ours.
    ids = session.scalars(select(TermRow.id).where(is_empty).limit(30_000).with_for_update(skip_locked=True)).all()
    if ids:
        session.connection().execute(delete(TermRow).where(TermRow.id.in_(ids), is_empty))


def _digest(parts: list[str | None]) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).digest(), signed=True)


def current_graph(session: Session, video_id: str, kind: GraphKind, model: str = "") -> GraphRow | None:
    return session.scalar(select(GraphRow).filter_by(video_id=video_id, kind=kind, model=model).where(IS_CURRENT))


def awaiting_index(project: str) -> Select:
    """The current predictions that search knows by their events alone."""
    # SQLite uses the partial index only for its very words, and would rather go through the project's videos.
    own_project = select(VideoRow.project).where(VideoRow.id == GraphRow.video_id).correlate(GraphRow)
    return select(GraphRow).where(text("awaits_index"), IS_CURRENT, own_project.scalar_subquery() == project)


def read_frame_json(database: Database, graph_id: int, times: TimeRange = WHOLE_VIDEO) -> Iterator[list[str]]:
    """Pages of frames in order of time, each as JSON."""
    unread = {"graph_id": graph_id, **vars(times)}
    while True:
        with database.engine.connect() as connection:
            page = connection.execute(_FRAME_PAGE, unread).all()
        if page:
            yield [row.frame_json for row in page]
        if len(page) < PAGE_ROWS:
            return
        unread["start_s"] = math.nextafter(page[-1].time_s, math.inf)


def read_frames(database: Database, graph_id: int, times: TimeRange = WHOLE_VIDEO) -> Iterator[FrameGraph]:
    for page in read_frame_json(database, graph_id, times):
        yield from map(FrameGraph.model_validate_json, page)


def read_events(database: Database, graph_id: int, times: TimeRange = WHOLE_VIDEO) -> Iterator[Event]:
    """The events that overlap a range, in order of their start."""
    unread = _EVENT_PAGE
    while True:
        with database.engine.connect() as connection:
            page = connection.execute(unread, {"graph_id": graph_id, **vars(times)}).all()
        yield from (Event.model_validate(row._asdict()) for row in page)
        if len(page) < PAGE_ROWS:
            return
        unread = _EVENT_PAGE.where(tuple_(EventRow.start_s, EventRow.id) > (page[-1].start_s, page[-1].id))
