"""Every change of a job's state.

A parent is always locked before its items. Messages are published, and waiters woken, after the commit.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, insert, select, update
from sqlalchemy.orm import Session

from vidsg_core.errors import Conflict, NotFound, VidsgError
from vidsg_core.schemas.api.common import Problem
from vidsg_core.schemas.api.jobs import JobState
from vidsg_platform.db.database import LOCK_WAIT_S, limit_transaction
from vidsg_platform.db.holds import IS_ACTIVE, IS_TOP_LEVEL
from vidsg_platform.db.tables import JobModelRow, JobRow, Now
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.callbacks import queue_callback
from vidsg_platform.jobs.records import HAS_VIDEO, why_not_retryable
from vidsg_platform.jobs.steps import Step, queue_name

_ITEM_COUNTS = {"succeeded": "items_succeeded", "failed": "items_failed", "cancelled": "items_failed"}
_SHORTEST_IDLE_LIMIT_S = 5

_COUNT_ACTIVE = select(func.count()).where(JobRow.project == bindparam("project"), IS_TOP_LEVEL, IS_ACTIVE)
_JOB = update(JobRow).filter_by(id=bindparam("job_id")).execution_options(synchronize_session=False)
# A write, since SQLite has no SELECT FOR UPDATE.
_LOCK = _JOB.values(done=JobRow.done).returning(JobRow).execution_options(populate_existing=True)


def _queue_of(step: str, *, is_long: bool) -> str:
    return queue_name(step.partition(".")[0], is_long=is_long)


class Transition:
    """The changes to jobs in one transaction."""

    def __init__(self, backend: Backend, session: Session) -> None:
        self._backend, self.session = backend, session
        self.messages: list[tuple[str, str]] = []
        self.ended_ids: list[str] = []

    def lock(self, job: JobRow, *conditions: ColumnElement[bool]) -> JobRow | None:
        """The job as it is now, if it meets the conditions. Nobody else can change it until the commit."""
        if job.parent_id:
            self.session.scalar(_LOCK, {"job_id": job.parent_id})
        return self.session.scalar(_LOCK.where(*conditions) if conditions else _LOCK, {"job_id": job.id})

    def lock_if_held(self, job: JobRow, lease: str) -> JobRow | None:
        locked = self.lock(job)
        return locked if locked and locked.lease == lease else None

    def submit(self, job: JobRow, items: Sequence[dict[str, Any]] = (), model_ids: Iterable[str] = ()) -> None:
        """`items` are the columns of a job for each video; one with an `error` has failed already."""
        job.owner, job.step_index = self._backend.owner, 0
        self.session.add(job)
        for model_id in set(model_ids):
            self.session.flush()
            self.session.add(JobModelRow(job_id=job.id, model_id=model_id))
        if items:
            self.session.flush()
            shared = {"project": job.project, "kind": "item", "parent_id": job.id, "owner": job.owner}
            rows = [
                shared | item | {"position": position, "state": "failed" if item["error"] else "queued"}
                for position, item in enumerate(items)
            ]
            self.session.connection().execute(insert(JobRow).values(is_long=True), rows)
            self._recount_items(job)
        self.enter_step(job)

    def enter_step(self, job: JobRow) -> None:
        """Queue the job for the step that it is at, or end it if none is left."""
        job.queue = job.lease = None
        if job.step_index == len(job.steps):
            self.end(job, "succeeded")
        elif job.steps[job.step_index] == Step.ITEMS:
            self._release_items(job)
        else:
            job.queue = _queue_of(job.steps[job.step_index], is_long=job.is_long)
            job.published_at = Now()
            self.messages.append((job.queue, job.id))

    def advance(self, job: JobRow) -> None:
        job.step_index, job.attempts = job.step_index + 1, 0
        self.enter_step(job)

    def end(self, job: JobRow, state: JobState, error: Problem | None = None) -> None:
        job.state, job.error = state, error.model_dump() if error else None
        job.queue = job.lease = None
        job.ended_at = Now()
        if state == "succeeded":
            job.stage, job.done = "done", job.total
        self.ended_ids.append(job.id)
        self._backend.endings.notify_on_commit(self.session, job.id)
        if job.parent_id:
            self._count_item(self.session.get_one(JobRow, job.parent_id), job, error)
        elif state != "succeeded" and Step.ITEMS in job.steps:
            self._update_items(job, IS_ACTIVE, state="cancelled", queue=None, lease=None, ended_at=Now())
            self._recount_items(job)
        if job.callback_url:
            queue_callback(self.session, job, job.callback_url)

    def end_attempt(self, job: JobRow, cause: str) -> None:
        """Queue the job's step again, unless it has used up its attempts."""
        if job.attempts < self._backend.settings.max_attempts:
            self.enter_step(job)
        else:
            error = VidsgError(f"{job.steps[job.step_index]} was given up after {job.attempts} attempts. {cause}")
            self.end(job, "failed", error.to_problem())

    def cancel(self, job: JobRow) -> None:
        """At once: a worker that is still on it has lost its lease, and stops at its next report."""
        if active := self.lock(job, IS_ACTIVE):
            self.end(active, "cancelled")

    def retry(self, job: JobRow) -> None:
        """Go on from the step that failed. Of a job over many videos, only what is missing is done."""
        locked = self.lock(job)
        if locked is None:
            raise NotFound(f"The job {job.id} has expired.")
        job = locked
        if reason := why_not_retryable(self.session, job):
            raise Conflict(reason)
        job.step_index = min(job.step_index, len(job.steps) - 1)
        job.state, job.error, job.ended_at, job.attempts = "queued", None, None, 0
        job.owner = self._backend.owner
        if Step.ITEMS in job.steps:
            deleted = NotFound("The video was deleted.").to_problem().model_dump()
            is_gone = JobRow.video_id.is_not(None) & ~HAS_VIDEO
            self._update_items(job, is_gone, state="failed", error=deleted, video_id=None)
            if Step.ITEMS in job.steps[job.step_index :]:
                unfinished = (JobRow.state != "succeeded") & JobRow.video_id.is_not(None)
                again = {"error": None, "ended_at": None, "attempts": 0, "owner": job.owner}
                self._update_items(job, unfinished, state="queued", **again)
            self._recount_items(job)
        self.enter_step(job)

    def _update_items(self, parent: JobRow, condition: ColumnElement[bool], **values: Any) -> None:
        self.session.flush()
        self.session.connection().execute(update(JobRow).filter_by(parent_id=parent.id).where(condition).values(values))

    def _recount_items(self, parent: JobRow) -> None:
        states = select(JobRow.state, func.count()).filter_by(parent_id=parent.id).group_by(JobRow.state)
        counts = Counter({"items": 0, "items_succeeded": 0, "items_failed": 0})
        for state, count in self.session.execute(states):
            counts.update({"items": count, **({_ITEM_COUNTS[state]: count} if state in _ITEM_COUNTS else {})})
        parent.counts = parent.counts | counts

    def _release_items(self, parent: JobRow) -> None:
        self._recount_items(parent)
        items = select(JobRow.id, JobRow.steps).filter_by(parent_id=parent.id, state="queued")
        waiting = self.session.execute(items.order_by(JobRow.position)).all()
        total = parent.counts["items"]
        parent.stage, parent.done, parent.total = "videos", total - len(waiting), total
        if not waiting:
            self._leave_items(parent)
        elif not waiting[0].steps:
            self._update_items(parent, IS_ACTIVE, state="succeeded", stage="done", ended_at=Now())
            self._release_items(parent)
        else:
            queue = _queue_of(waiting[0].steps[0], is_long=True)
            self._update_items(parent, IS_ACTIVE, queue=queue, published_at=Now())
            self.messages += [(queue, row.id) for row in waiting]

    def _count_item(self, parent: JobRow, item: JobRow, error: Problem | None) -> None:
        counts = Counter(parent.counts)
        counts.update({_ITEM_COUNTS[item.state]: 1, **(item.counts if item.state == "succeeded" else {})})
        parent.counts, parent.done = dict(counts), parent.done + 1
        if parent.steps[parent.step_index : parent.step_index + 1] != [Step.ITEMS]:
            return
        # A bad video is left out, but a fault of ours must not shrink a training set unseen.
        if error and error.status >= VidsgError.status and len(parent.steps) > 1:
            self.end(parent, "failed", error.model_copy(update={"detail": f"{item.video_path}: {error.detail}"}))
        elif parent.done == parent.total:
            self._leave_items(parent)

    def _leave_items(self, parent: JobRow) -> None:
        if parent.counts["items_succeeded"]:
            self.advance(parent)
            return
        errors = select(JobRow.error).filter_by(parent_id=parent.id, state="failed").order_by(JobRow.position)
        first = self.session.scalar(errors.limit(1))
        if first is None:
            self.end(parent, "cancelled")
        else:
            detail = f"No video could be used. The first failed with: {first['detail']}"
            self.end(parent, "failed", Problem.model_validate(first | {"detail": detail}))


@contextmanager
def transition(backend: Backend, lock_wait_s: float = LOCK_WAIT_S) -> Iterator[Transition]:
    with backend.database.session() as session:
        # A process that is frozen in here keeps a job's row for no longer than it would keep the job.
        limit_transaction(
            session, idle_s=max(backend.settings.lease_s, _SHORTEST_IDLE_LIMIT_S), lock_wait_s=lock_wait_s
        )
        change = Transition(backend, session)
        yield change
    for job_id in change.ended_ids:
        backend.endings.wake(job_id)
    backend.broker.publish(change.messages)


def count_active_jobs(session: Session, project: str) -> int:
    return session.connection().execute(_COUNT_ACTIVE, {"project": project}).scalar_one()
