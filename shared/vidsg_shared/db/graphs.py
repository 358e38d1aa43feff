"""A video's frames and events, written and read a page at a time so that memory stays flat.

A graph is written as a draft under a job's lease, and appears when that step of the job commits.
"""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import ColumnElement, exists, insert, select, tuple_, update
from sqlalchemy.orm import Session, aliased

from vidsg_shared.db.database import Database, upsert
from vidsg_shared.db.tables import (
    EventRow,
    FrameRow,
    GraphKind,
    GraphRow,
    Now,
    SearchLabelRow,
    TermRow,
    VideoRow,
)
from vidsg_shared.schemas.captions import Triplet
from vidsg_shared.schemas.graphs import Event, FrameGraph

PAGE_ROWS = 200
IS_CURRENT = GraphRow.draft_of.is_(None) & GraphRow.superseded_at.is_(None)
EVENT_COLUMNS = [getattr(EventRow, field) for field in Event.model_fields]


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
    draft = aliased(GraphRow)
    of_drafted_videos = select(draft.video_id).where(draft.draft_of == lease)
    videos = select(VideoRow.id).where(VideoRow.id.in_(of_drafted_videos)).order_by(VideoRow.id)
    session.execute(videos.with_for_update(key_share=True))
    has_draft = exists().where(
        draft.draft_of == lease,
        draft.video_id == GraphRow.video_id,
        draft.kind == GraphRow.kind,
        draft.model == GraphRow.model,
    )
    earlier = (IS_CURRENT, GraphRow.video_id.in_(of_drafted_videos), has_draft)
    connection = session.connection()
    connection.execute(
        update(EventRow)
        .where(EventRow.graph_id.in_(select(GraphRow.id).where(*earlier)))
        .values(term_id=None)
    )
    connection.execute(update(GraphRow).where(*earlier).values(superseded_at=Now()))
    connection.execute(update(GraphRow).where(GraphRow.draft_of == lease).values(draft_of=None))


def insert_events(session: Session, video: VideoRow, graph: GraphRow, events: Sequence[Event]) -> None:
    """Those of a data set's video become searchable."""
    if not events:
        return
    term_ids = _add_terms(session, video, graph.model, events) if video.dataset else {}
    rows = [
        vars(event) | {"graph_id": graph.id, "term_id": term_ids.get(_triplet(event))} for event in events
    ]
    session.connection().execute(insert(EventRow), rows)


def _triplet(event: Event) -> Triplet:
    return Triplet(event.subject_label, event.predicate, event.object_label)


def _add_terms(session: Session, video: VideoRow, model: str, events: Sequence[Event]) -> dict[Triplet, int]:
    scope = {"project": video.project, "dataset": video.dataset, "model": model}
    best_scores = {_triplet(event): event.score for event in sorted(events, key=lambda event: event.score)}
    triplets = sorted(best_scores)  # one order of locking for all writers
    ids = {triplet: _digest([*scope.values(), *triplet]) for triplet in triplets}
    connection = session.connection()
    labels = sorted({pair for triplet in triplets for pair in triplet._asdict().items()})
    connection.execute(
        upsert(session, SearchLabelRow).on_conflict_do_nothing(),
        [{"project": video.project, "role": role, "label": label} for role, label in labels],
    )
    terms = upsert(session, TermRow)
    best = terms.excluded.best_score
    connection.execute(
        terms.on_conflict_do_update(
            index_elements=["id"], set_={"best_score": best}, where=best > TermRow.best_score
        ),
        [scope | t._asdict() | {"id": ids[t], "best_score": best_scores[t]} for t in triplets],
    )
    return ids


def _digest(parts: list[str | None]) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).digest(), signed=True)


def current_graph(session: Session, video_id: str, kind: GraphKind, model: str = "") -> GraphRow | None:
    return session.scalar(
        select(GraphRow).filter_by(video_id=video_id, kind=kind, model=model).where(IS_CURRENT)
    )


def read_frame_json(database: Database, graph_id: int, times: TimeRange = WHOLE_VIDEO) -> Iterator[list[str]]:
    """Pages of frames in order of time, each as JSON."""
    frames = select(FrameRow.time_s, FrameRow.frame_json).filter_by(graph_id=graph_id)
    frames = frames.where(FrameRow.time_s < times.end_s).order_by(FrameRow.time_s).limit(PAGE_ROWS)
    unread = FrameRow.time_s >= times.start_s
    while True:
        with database.engine.connect() as connection:
            page = connection.execute(frames.where(unread)).all()
        if page:
            yield [row.frame_json for row in page]
        if len(page) < PAGE_ROWS:
            return
        unread = FrameRow.time_s > page[-1].time_s


def read_frames(database: Database, graph_id: int, times: TimeRange = WHOLE_VIDEO) -> Iterator[FrameGraph]:
    for page in read_frame_json(database, graph_id, times):
        yield from map(FrameGraph.model_validate_json, page)


def read_events(database: Database, graph_id: int, times: TimeRange = WHOLE_VIDEO) -> Iterator[Event]:
    """The events that overlap a range, in order of their start."""
    events = select(EventRow.id, *EVENT_COLUMNS).where(
        EventRow.graph_id == graph_id, EventRow.start_s < times.end_s, EventRow.end_s >= times.start_s
    )
    # A still's events may have no length: they count as inside a range that starts at their time.
    events = events.where((EventRow.end_s > times.start_s) | (EventRow.start_s == times.start_s))
    unread: list[ColumnElement[bool]] = []
    while True:
        with database.engine.connect() as connection:
            page = connection.execute(
                events.where(*unread).order_by(EventRow.start_s, EventRow.id).limit(PAGE_ROWS)
            ).all()
        yield from (Event.model_validate(row._asdict()) for row in page)
        if len(page) < PAGE_ROWS:
            return
        unread = [tuple_(EventRow.start_s, EventRow.id) > (page[-1].start_s, page[-1].id)]
