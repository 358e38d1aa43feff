"""In the background, every process recovers jobs that were dropped, sends callbacks and deletes what has expired."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from sqlalchemy import ColumnElement, func, select, update

from vidsg_core.errors import VidsgError
from vidsg_platform.db.holds import IS_ACTIVE, IS_TOP_LEVEL
from vidsg_platform.db.tables import JobRow, Now, WorkerRow
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.callbacks import CallbackSender
from vidsg_platform.jobs.expiry import HOUR_S, delete_expired
from vidsg_platform.jobs.failures import DatabaseDown, explain, explained
from vidsg_platform.jobs.lifecycle import Transition, transition

CALLBACKS_EVERY_S = 0.5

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
        self._callbacks = CallbackSender(backend)

    def __enter__(self) -> Self:
        self._threads = [
            repeat(self.recover_jobs, self._backend.settings.lease_s / 10, self._stop, first_s=0),
            repeat(self.delete_expired, HOUR_S / 4, self._stop, first_s=0),
        ]
        if self._backend.settings.callback_prefixes:
            self._threads.append(repeat(self._callbacks.send_due, CALLBACKS_EVERY_S, self._stop))
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(timeout=5)
        if self._backend.owner and self._backend.settings.callback_prefixes:
            self._callbacks.flush()  # no server may be left to do it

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
        delete_expired(self._backend)
