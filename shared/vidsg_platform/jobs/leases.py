"""Taking a job, and keeping it. Each write commits by itself, so a process that freezes holds no lock."""

from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from vidsg_platform.db.tables import JobRow, Now, new_id
from vidsg_platform.jobs.backend import Backend

_IS_OFFERED = (
    JobRow.id == bindparam("job_id"),
    JobRow.queue == bindparam("from_queue"),
    JobRow.owner == bindparam("claimer"),
    JobRow.lease.is_(None),
)
_ATTEMPTS = select(JobRow.attempts).where(*_IS_OFFERED)
_CLAIM = (
    update(JobRow)
    .where(*_IS_OFFERED)
    .values(state="running", stage="starting", done=0, total=0, attempts=JobRow.attempts + 1)
    .values(lease=bindparam("new_lease"), lease_ends_at=Now() + bindparam("lease_s"))
    .returning(JobRow)
    .execution_options(synchronize_session=False)
)


def attempts_so_far(backend: Backend, job_id: str, queue: str) -> int | None:
    """At the step that the job waits for. None when the message is a duplicate, or stale."""
    with backend.database.autocommit.connect() as connection:
        return connection.scalar(_ATTEMPTS, {"job_id": job_id, "from_queue": queue, "claimer": backend.owner})


def claim(backend: Backend, job_id: str, queue: str) -> JobRow | None:
    """None when another worker was quicker."""
    terms = {"from_queue": queue, "claimer": backend.owner, "lease_s": backend.settings.lease_s}
    with Session(backend.database.autocommit, autoflush=False) as session:
        job = session.scalar(_CLAIM, {"job_id": job_id, "new_lease": new_id(), **terms})
        if job and job.parent_id:
            parent = session.get_one(JobRow, job.parent_id)
            if parent.state == "queued":
                session.execute(update(JobRow).filter_by(id=parent.id, state="queued").values(state="running"))
            job.request = parent.request
    return job


def renew(backend: Backend, job: JobRow, report: dict[str, Any]) -> bool:
    """Extend the lease and record progress, unless the row is locked just now. False when the lease is lost."""
    held = select(JobRow.id).filter_by(id=job.id, lease=job.lease)
    unlocked = update(JobRow).where(JobRow.id.in_(held.with_for_update(skip_locked=True, key_share=True)))
    with backend.database.autocommit.connect() as connection:
        renewed = connection.execute(unlocked.values(lease_ends_at=Now() + backend.settings.lease_s, **report))
        return renewed.rowcount == 1 or connection.scalar(held) is not None
