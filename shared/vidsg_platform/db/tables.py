"""Every table. Times are seconds since 1970 by the database's clock, which all machines share."""

import secrets
import time
from typing import Any, ClassVar, Literal

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, Integer, MetaData, Text, false, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship
from sqlalchemy.sql.functions import FunctionElement

from vidsg_core.schemas.api.jobs import JobKind, JobState
from vidsg_core.schemas.api.work import Task

DEFAULT_PROJECT = "default"

GraphKind = Literal["prediction", "labels", "boxes"]

_Serial = BigInteger().with_variant(Integer, "sqlite")


class Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _now_in_postgres(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


def new_id() -> str:
    """Ids sort by age, so the last one of a page is the cursor of the next."""
    return f"{time.time_ns():016x}{secrets.token_hex(8)}"


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


class Row(DeclarativeBase):
    metadata = MetaData(naming_convention={"ix": "ix_%(column_0_label)s", "fk": "fk_%(table_name)s_%(column_0_name)s"})
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        JobKind: Text,
        JobState: Text,
        GraphKind: Text,
        Task: Text,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON,
    }


class KeyRow(Row):
    __tablename__ = "api_keys"
    __table_args__ = (Index("ix_api_keys_sha256", "sha256", unique=True),)

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    name: Mapped[str]
    sha256: Mapped[str]
    revoked: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(default=Now())


class ContentRow(Row):
    """A stored file. Videos with the same bytes share it, and its features."""

    __tablename__ = "contents"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    duration_s: Mapped[float | None]
    width: Mapped[int]
    height: Mapped[int]
    is_still: Mapped[bool]
    uploaded_at: Mapped[float] = mapped_column(default=Now())


class VideoRow(Row):
    __tablename__ = "videos"
    __table_args__ = (
        Index("ix_videos_identity", "sha256", "project", "dataset", "path", unique=True),
        Index("ix_videos_by_dataset", "project", "dataset", "id"),
        _partial_index("ix_videos_kept", "project", "id", where="dataset IS NOT NULL"),
        _partial_index("ix_videos_one_off", "created_at", where="dataset IS NULL"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    project: Mapped[str]
    dataset: Mapped[str | None]  # null for a one-off upload
    sha256: Mapped[str] = mapped_column(ForeignKey("contents.sha256"))
    path: Mapped[str]
    origin: Mapped[str | None]  # a digest of the file's real path on the client, whatever `path` it was given by
    captions: Mapped[list[Any]] = mapped_column(default=list)
    absent: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")  # what does not happen in it
    user_metadata: Mapped[dict[str, Any]] = mapped_column(default=dict)
    created_at: Mapped[float] = mapped_column(default=Now())

    content: Mapped[ContentRow] = relationship(lazy="joined", innerjoin=True)


class CorrectionRow(Row):
    __tablename__ = "corrections"
    # Labels remember the last id that they took in, so SQLite must not use an id again.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(_Serial, primary_key=True)
    video_id: Mapped[str] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), index=True)
    change: Mapped[dict[str, Any]]
    created_at: Mapped[float] = mapped_column(default=Now())


class ModelRow(Row):
    __tablename__ = "models"
    __table_args__ = (_partial_index("ix_models_name", "project", "name", where="retired_at IS NULL", unique=True),)

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    name: Mapped[str]
    task: Mapped[Task]
    card: Mapped[dict[str, Any]]
    created_at: Mapped[float] = mapped_column(default=Now())
    retired_at: Mapped[float | None]  # it was deleted or replaced, and stays only for the jobs that use it


class GraphRow(Row):
    """One video's frames: a prediction, pseudo-labels, or true boxes."""

    __tablename__ = "graphs"
    __table_args__ = (
        _partial_index("ix_graphs_drafts", "draft_of", where="draft_of IS NOT NULL"),
        _partial_index("ix_graphs_awaiting_index", "id", where="awaits_index"),
        _partial_index("ix_graphs_superseded", "superseded_at", where="superseded_at IS NOT NULL"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(_Serial, primary_key=True)
    video_id: Mapped[str] = mapped_column(ForeignKey("videos.id", ondelete="CASCADE"), index=True)
    kind: Mapped[GraphKind]
    model: Mapped[str] = mapped_column(default="")
    model_id: Mapped[str | None] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), index=True)
    job_id: Mapped[str | None] = mapped_column(index=True)
    draft_of: Mapped[str | None]  # the lease under which it is being written; nobody else sees it yet
    superseded_at: Mapped[float | None]  # a newer one exists, and only its own job still reads this one
    settings: Mapped[str] = mapped_column(default="")  # a digest of what a prediction was asked for
    method: Mapped[str] = mapped_column(default="", server_default="")  # a digest of the code and networks that made it
    fps: Mapped[float | None]
    summary: Mapped[dict[str, Any]] = mapped_column(default=dict)  # what decoding the whole video found
    sentences: Mapped[list[Any]] = mapped_column(default=list)
    last_correction_id: Mapped[int] = mapped_column(BigInteger, default=0)
    labelling: Mapped[dict[str, Any] | None]  # what pseudo-labels were made from
    # Search lacks its objects, or its video's vectors.
    awaits_index: Mapped[bool] = mapped_column(default=False, server_default=false())


class FrameRow(Row):
    __tablename__ = "frames"

    graph_id: Mapped[int] = mapped_column(_Serial, ForeignKey("graphs.id", ondelete="CASCADE"), primary_key=True)
    time_s: Mapped[float] = mapped_column(primary_key=True)
    frame_json: Mapped[str]  # sent as it is


class SearchLabelRow(Row):
    """The labels that a project's searchable events have used."""

    __tablename__ = "search_labels"

    project: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)


class TermRow(Row):
    """A kind of event. Search picks kinds first, then reads the best events of each from an index."""

    __tablename__ = "terms"
    __table_args__ = (
        Index("ix_terms_by_predicate", "project", "predicate", "best_score"),
        Index("ix_terms_by_object", "project", "object", "best_score"),
        Index("ix_terms_by_score", "project", "best_score"),
    )

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)  # a digest of the rest
    project: Mapped[str]
    dataset: Mapped[str]
    model: Mapped[str]
    subject: Mapped[str]
    predicate: Mapped[str]
    object: Mapped[str]
    best_score: Mapped[float]  # an upper bound: it is not lowered when events go


class EventRow(Row):
    __tablename__ = "events"
    __table_args__ = (
        Index("ix_events_by_graph", "graph_id", "start_s"),
        _partial_index("ix_events_by_term", "term_id", "score", "id", where="term_id IS NOT NULL"),
    )

    id: Mapped[int] = mapped_column(_Serial, primary_key=True)
    graph_id: Mapped[int] = mapped_column(_Serial, ForeignKey("graphs.id", ondelete="CASCADE"))
    term_id: Mapped[int | None] = mapped_column(BigInteger)  # null when search does not cover it
    subject: Mapped[int]
    subject_label: Mapped[str]
    predicate: Mapped[str]
    object: Mapped[int | None]
    object_label: Mapped[str | None]
    start_s: Mapped[float]
    end_s: Mapped[float]
    score: Mapped[float]


class IndexEntryRow(Row):
    """A video's vectors in the search index. With no video, they are still to be removed from it."""

    __tablename__ = "index_entries"
    __table_args__ = (
        Index("ix_index_entries_by_video", "video_id", "space", unique=True),
        Index("ix_index_entries_by_project", "project", "space"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    project: Mapped[str]
    space: Mapped[str]  # names the encoder that made the vectors
    video_id: Mapped[str | None] = mapped_column(ForeignKey("videos.id", ondelete="SET NULL"))
    removed_at: Mapped[float | None]  # from the index's newest version; older ones still hold them for a while


class JobRow(Row):
    """A job waits for a worker while it has a queue and no lease."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_idempotency", "project", "idempotency_key", unique=True),
        _partial_index("ix_jobs_items", "parent_id", "position", where="parent_id IS NOT NULL"),
        _partial_index("ix_jobs_listed", "project", "id", where="parent_id IS NULL"),
        _partial_index("ix_jobs_by_state", "state", "project", "id", where="parent_id IS NULL"),
        _partial_index("ix_jobs_ended", "ended_at", where="parent_id IS NULL"),
        _partial_index("ix_jobs_by_video", "video_id", where="video_id IS NOT NULL"),
        _partial_index("ix_jobs_in_queues", "queue", "published_at", where="queue IS NOT NULL"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    project: Mapped[str]
    kind: Mapped[JobKind]
    name: Mapped[str | None]
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    position: Mapped[int] = mapped_column(default=0)
    video_id: Mapped[str | None]  # no foreign key: the record of a job outlasts its video
    video_path: Mapped[str | None]
    request: Mapped[dict[str, Any]] = mapped_column(default=dict)  # an item uses its parent's
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    callback_url: Mapped[str | None]

    steps: Mapped[list[Any]]
    step_index: Mapped[int] = mapped_column(default=0)
    is_long: Mapped[bool] = mapped_column(default=False)
    owner: Mapped[str] = mapped_column(default="")  # the one-off command that alone may run it
    state: Mapped[JobState] = mapped_column(default="queued")
    queue: Mapped[str | None]
    published_at: Mapped[float | None]
    lease: Mapped[str | None]
    lease_ends_at: Mapped[float | None]
    attempts: Mapped[int] = mapped_column(default=0)

    stage: Mapped[str] = mapped_column(default="waiting")
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    notes: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")
    epochs: Mapped[list[Any]] = mapped_column(default=list)
    result: Mapped[dict[str, Any] | None]
    error: Mapped[dict[str, Any] | None]
    created_at: Mapped[float] = mapped_column(default=Now())
    ended_at: Mapped[float | None]


class JobModelRow(Row):
    """A model that a job named. The job goes on with it whatever becomes of the name."""

    __tablename__ = "job_models"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), primary_key=True, index=True)


class CallbackRow(Row):
    """The message that a job has ended, written in the transaction that ends it."""

    __tablename__ = "callbacks"
    __table_args__ = (_partial_index("ix_callbacks_due", "due_at", where="due_at IS NOT NULL"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    job_id: Mapped[str] = mapped_column(index=True)  # no foreign key: it may still be due when its job expires
    project: Mapped[str]
    url: Mapped[str]
    body: Mapped[str]  # signed and sent as it is
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[float | None]  # null once it was delivered or given up
    delivered_at: Mapped[float | None]
    last_error: Mapped[str | None]


class CallbackSecretRow(Row):
    """What a project's callbacks are signed with."""

    __tablename__ = "callback_secrets"

    project: Mapped[str] = mapped_column(primary_key=True)
    secret: Mapped[str]


class WorkerRow(Row):
    """A process that takes jobs, and when it last said so."""

    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    services: Mapped[list[Any]]  # empty for a one-off command, which serves nobody else
    stuck_services: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")  # those with a hung step
    seen_at: Mapped[float]
