"""In the background, every process recovers jobs that were dropped, and deletes what has expired."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from vidsg_core.errors import VidsgError
from vidsg_platform.db.graphs import delete_empty_terms
from vidsg_platform.db.models import model_prefix
from vidsg_platform.db.tables import ContentRow, GraphRow, JobRow, ModelRow, Now, VideoRow, WorkerRow
from vidsg_platform.db.videos import delete_unused_contents, delete_videos, drawing_key
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import DatabaseDown, explain, explained
from vidsg_platform.jobs.lifecycle import IS_ACTIVE, IS_TOP_LEVEL, Transition, transition
from vidsg_platform.jobs.steps import scratch_prefix
from vidsg_platform.storage import DRAFTS_PREFIX

HOUR_S = 3600
DAY_S = 24 * HOUR_S
CACHE_PREFIX = "cache"

logger = logging.getLogger(__name__)


def repeat(
    action: Callable[[], None], every_s: float, stop: threading.Event, first_s: float | None = None
) -> threading.Thread:
    """Run `action` in a thread until `stop`, through outages of whatever it needs."""

    def loop() -> None:
        wait_s, last_failure = every_s if first_s is None else first_s, ""
        while not stop.wait(wait_s):
            wait_s = every_s
            try:
                action()
                last_failure = ""
            except Exception as error:
                known = explain(error)
                if str(known or error) != last_failure:
                    last_failure = str(known or error)
                    logger.warning("%s", last_failure, exc_info=known is None)

    thread = threading.Thread(target=loop, name=action.__name__, daemon=True)
    thread.start()
    return thread


class Upkeep:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        self._threads = [
            repeat(self.recover_jobs, self._backend.settings.lease_s / 10, self._stop, first_s=0),
            repeat(self.delete_expired, HOUR_S / 4, self._stop, first_s=0),
        ]
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(timeout=5)

    def recover_jobs(self) -> None:
        self._end_orphans()
        self._reclaim_expired_leases()
        self._republish_lost_messages()

    def _end_orphans(self) -> None:
        """Nobody else may run the jobs of a one-off command that was killed."""
        alive = select(WorkerRow.id).where(WorkerRow.seen_at > Now() - 3 * self._backend.settings.lease_s)
        is_orphan = (IS_ACTIVE, JobRow.owner.not_in(["", self._backend.owner]), JobRow.owner.not_in(alive))
        error = VidsgError("The command that started this job was killed. Retry it to go on.")
        self._change_each(lambda change, job: change.end(job, "failed", error.to_problem()), IS_TOP_LEVEL, *is_orphan)

    def _reclaim_expired_leases(self) -> None:
        def reclaim(change: Transition, job: JobRow) -> None:
            logger.warning("The worker of the job %s died on attempt %d", job.id, job.attempts)
            change.end_attempt(job, "Its worker died, and may have run out of memory.")

        has_expired = (JobRow.lease.is_not(None), JobRow.lease_ends_at < Now())
        self._change_each(reclaim, JobRow.queue.is_not(None), JobRow.owner == self._backend.owner, *has_expired)

    def _change_each(self, act: Callable[[Transition, JobRow], None], *conditions: ColumnElement[bool]) -> None:
        """A job whose row is locked is left for the next round, so that it holds up no other."""
        for found in self._find(*conditions):
            with suppress(DatabaseDown), explained(), transition(self._backend, lock_wait_s=0.2) as change:
                if job := change.lock(found, *conditions):
                    act(change, job)

    def _republish_lost_messages(self) -> None:
        """Publish only as many as a queue is short of, so that a long backlog does not grow with copies."""
        backend = self._backend
        is_waiting = (
            JobRow.queue.is_not(None),
            JobRow.lease.is_(None),
            JobRow.owner == backend.owner,
            JobRow.published_at < Now() - backend.settings.lease_s / 10,
        )
        with backend.database.session() as session:
            waiting = session.execute(select(JobRow.queue, func.count()).where(*is_waiting).group_by("queue")).all()
        for queue, count in waiting:
            missing = count - backend.broker.length(str(queue))
            if missing <= 0:
                continue
            oldest = select(JobRow.id).filter_by(queue=queue).where(*is_waiting)
            oldest = oldest.order_by(JobRow.published_at, JobRow.id).limit(missing)
            marked = update(JobRow).where(JobRow.id.in_(oldest.with_for_update(skip_locked=True)))
            with backend.database.engine.begin() as connection:
                job_ids = connection.scalars(marked.values(published_at=Now()).returning(JobRow.id)).all()
            backend.broker.publish((str(queue), job_id) for job_id in sorted(job_ids))

    def _find(self, *conditions: ColumnElement[bool]) -> list[JobRow]:
        with self._backend.database.session() as session:
            return list(session.scalars(select(JobRow).where(*conditions)))

    def delete_expired(self) -> None:
        settings, database, storage = self._backend.settings, self._backend.database, self._backend.storage
        upload_cutoff = Now() - settings.upload_retention_hours * HOUR_S
        active_ids = select(JobRow.id).where(IS_TOP_LEVEL, IS_ACTIVE)
        in_use = select(JobRow.video_id).where(JobRow.id.in_(active_ids) | JobRow.parent_id.in_(active_ids))
        is_idle = VideoRow.id.not_in(in_use.where(JobRow.video_id.is_not(None)))
        delete_videos(database, storage, VideoRow.dataset.is_(None), VideoRow.created_at < upload_cutoff, is_idle)

        for job in self._find(IS_TOP_LEVEL, JobRow.ended_at < Now() - settings.job_retention_days * DAY_S):
            with database.session() as session:
                storage.delete(scratch_prefix(job.id))
                if video := job.video_id and session.get(VideoRow, job.video_id):
                    storage.delete(drawing_key(video.sha256, job.id))
                if session.get(ModelRow, job.id) is None:
                    storage.delete(model_prefix(job.id))  # the checkpoint of a training that never finished
                session.execute(delete(JobRow).filter_by(id=job.id))

        leases = select(JobRow.lease).where(JobRow.queue.is_not(None), JobRow.lease.is_not(None))
        with database.engine.begin() as connection:
            connection.execute(delete(GraphRow).where(GraphRow.draft_of.is_not(None), GraphRow.draft_of.not_in(leases)))
            connection.execute(
                delete(GraphRow).where(GraphRow.superseded_at < upload_cutoff, GraphRow.job_id.not_in(active_ids))
            )
            connection.execute(delete(WorkerRow).where(WorkerRow.seen_at < Now() - DAY_S))
            # Left by a crash between storing a file and recording its video, or in the middle of a deletion.
            unused = (ContentRow.uploaded_at < Now() - HOUR_S, ~exists().where(VideoRow.sha256 == ContentRow.sha256))
            abandoned = connection.scalars(select(ContentRow.sha256).where(*unused)).all()
        delete_unused_contents(database, storage, abandoned)
        with database.session() as session:
            delete_empty_terms(session)
        storage.delete_older(DRAFTS_PREFIX, HOUR_S)
        if not self._backend.owner:  # a large cache takes seconds to list, which is too long for one command
            storage.delete_older(CACHE_PREFIX, settings.cache_retention_days * DAY_S)
