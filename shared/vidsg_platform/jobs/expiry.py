"""Deleting what has expired, and what a crash or a failed deletion has left behind."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import Select, delete, exists, select

from vidsg_platform.db.graphs import delete_empty_terms
from vidsg_platform.db.holds import IS_TOP_LEVEL, holding_jobs, models_of, uses_video
from vidsg_platform.db.models import model_prefix
from vidsg_platform.db.tables import CallbackRow, ContentRow, GraphRow, JobRow, ModelRow, Now, VideoRow, WorkerRow
from vidsg_platform.db.videos import delete_unused_contents, delete_videos, drawing_key
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import DatabaseDown, explain
from vidsg_platform.jobs.steps import scratch_prefix
from vidsg_platform.search.entries import erase_deleted_videos
from vidsg_platform.storage import DRAFTS_PREFIX

HOUR_S = 3600
DAY_S = 24 * HOUR_S
CACHE_PREFIX = "cache"

logger = logging.getLogger(__name__)


def delete_expired(backend: Backend) -> None:
    """What cannot be deleted now keeps its row, and so is tried again."""
    for part in _PARTS:
        with _going_on():
            part(backend)


@contextmanager
def _going_on() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        known = explain(error)
        if isinstance(known, DatabaseDown):
            raise
        logger.warning("Something that has expired stays for now: %s", known or error, exc_info=known is None)


def _retention_s(backend: Backend) -> float:
    return backend.settings.upload_retention_hours * HOUR_S


def _holders(backend: Backend) -> Select[str]:
    return holding_jobs(_retention_s(backend))


def _jobs(backend: Backend) -> None:
    database, storage = backend.database, backend.storage
    is_old = JobRow.ended_at < Now() - backend.settings.job_retention_days * DAY_S
    is_old |= (JobRow.kind == "export") & (JobRow.ended_at < Now() - _retention_s(backend))
    old = select(JobRow.id, VideoRow.sha256).outerjoin(VideoRow, VideoRow.id == JobRow.video_id)
    with database.session() as session:
        found = session.execute(old.where(IS_TOP_LEVEL, is_old)).all()
    for job_id, sha256 in found:
        # The row stays locked until its files are gone, so a retry waits and then finds no job.
        with _going_on(), database.session() as session:
            if session.scalar(delete(JobRow).filter_by(id=job_id).where(is_old).returning(JobRow.id)):
                storage.delete(scratch_prefix(job_id))
                if sha256:
                    storage.delete(drawing_key(sha256, job_id))
                if session.get(ModelRow, job_id) is None:
                    storage.delete(model_prefix(job_id))  # the checkpoint of a training that never finished


def _one_off_videos(backend: Backend) -> None:
    is_old = VideoRow.created_at < Now() - _retention_s(backend)
    is_free = ~uses_video(_holders(backend), VideoRow.id.expression)
    delete_videos(backend.database, backend.storage, VideoRow.dataset.is_(None), is_old, is_free)


def _retired_models(backend: Backend) -> None:
    is_free = ModelRow.id.not_in(models_of(_holders(backend)))
    with backend.database.session() as session:
        model_ids = session.scalars(select(ModelRow.id).where(ModelRow.retired_at.is_not(None), is_free)).all()
    for model_id in model_ids:
        with _going_on():
            backend.storage.delete(model_prefix(model_id))
            with backend.database.session() as session:
                session.execute(delete(ModelRow).filter_by(id=model_id))


def _rows(backend: Backend) -> None:
    leases = select(JobRow.lease).where(JobRow.queue.is_not(None), JobRow.lease.is_not(None))
    is_old = GraphRow.superseded_at < Now() - _retention_s(backend)
    has_job = exists().where(JobRow.id == CallbackRow.job_id)
    for statement in (
        delete(GraphRow).where(GraphRow.draft_of.is_not(None), GraphRow.draft_of.not_in(leases)),
        delete(GraphRow).where(is_old, ~uses_video(_holders(backend), GraphRow.video_id.expression)),
        delete(WorkerRow).where(WorkerRow.seen_at < Now() - DAY_S),
        delete(CallbackRow).where(CallbackRow.due_at.is_(None), ~has_job),
    ):
        with backend.database.engine.begin() as connection:
            connection.execute(statement)
    with backend.database.session() as session:
        delete_empty_terms(session)


def _unused_contents(backend: Backend) -> None:
    """Left by a crash between storing a file and recording its video, or by a deletion that failed."""
    unused = (ContentRow.uploaded_at < Now() - HOUR_S, ~exists().where(VideoRow.sha256 == ContentRow.sha256))
    with backend.database.session() as session:
        hashes = session.scalars(select(ContentRow.sha256).where(*unused)).all()
    for sha256 in hashes:
        with _going_on():
            delete_unused_contents(backend.database, backend.storage, [sha256])


def _search_vectors(backend: Backend) -> None:
    erase_deleted_videos(backend.database, backend.storage)


def _unfinished_files(backend: Backend) -> None:
    backend.storage.delete_older(DRAFTS_PREFIX, HOUR_S)
    backend.storage.abort_older_uploads(DAY_S)


def _cached_replies(backend: Backend) -> None:
    if not backend.owner:  # a large cache takes seconds to list, which is too long for one command
        backend.storage.delete_older(CACHE_PREFIX, backend.settings.cache_retention_days * DAY_S)


_PARTS: list[Callable[[Backend], None]] = [
    _jobs,
    _one_off_videos,
    _retired_models,
    _rows,
    _unused_contents,
    _search_vectors,
    _unfinished_files,
    _cached_replies,
]
