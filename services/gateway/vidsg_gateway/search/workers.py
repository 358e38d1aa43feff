"""What search and summaries need of workers, since the gateway runs no network."""

from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import delete, func, select
from starlette.concurrency import run_in_threadpool

from vidsg_core.errors import Unavailable
from vidsg_gateway.caller import Caller
from vidsg_gateway.monitoring import live_workers
from vidsg_gateway.submission import wait_for_job
from vidsg_platform.db.graphs import awaiting_index
from vidsg_platform.db.holds import IS_ACTIVE, IS_TOP_LEVEL
from vidsg_platform.db.tables import JobRow, Now, new_id
from vidsg_platform.jobs.lifecycle import transition
from vidsg_platform.jobs.steps import Step

Answer = TypeVar("Answer", bound=BaseModel)

# Long enough for a worker's first search, which loads the text encoder.
ANSWER_WAIT_S = 90
OWN_ANSWER_WAIT_S = 500  # for a command's own worker, which may have to download it too
# Searches wait for the first seconds of indexing, in which a small library is done.
INDEX_WAIT_S = 20


def _submit(caller: Caller, job: JobRow) -> JobRow:
    service = job.steps[0].partition(".")[0]
    if not live_workers(caller.backend)[service]:
        raise Unavailable(f"No {service} is running.")
    job.id, job.project = new_id(), caller.project
    with transition(caller.backend) as change:
        change.submit(job)
    return job


def _forget(caller: Caller, job_id: str) -> None:
    with caller.database.session() as session:
        session.execute(delete(JobRow).filter_by(id=job_id))


async def ask(caller: Caller, step: Step, work: BaseModel, shape: type[Answer]) -> Answer:
    """Runs a step as a job that leaves no record. Raises `Unavailable` if there is no answer."""
    job = JobRow(kind="search", steps=[step], request=work.model_dump(mode="json"))
    job = await run_in_threadpool(_submit, caller, job)
    try:
        job = await wait_for_job(caller, job.id, OWN_ANSWER_WAIT_S if caller.backend.owner else ANSWER_WAIT_S)
    finally:
        await run_in_threadpool(_forget, caller, job.id)
    if job.state != "succeeded":
        raise Unavailable(job.error["detail"] if job.error else "The aligner did not answer in time.")
    return shape.model_validate(job.result)


def _count_unindexed(caller: Caller) -> int:
    with caller.database.session() as session:
        return session.scalar(select(func.count()).select_from(awaiting_index(caller.project).subquery())) or 0


def _indexing_job(caller: Caller) -> tuple[str, float]:
    """Its id and its age. It is started if there is none."""
    active = select(JobRow.id, Now() - JobRow.created_at).where(IS_TOP_LEVEL, IS_ACTIVE)
    with caller.database.session() as session:
        own = active.filter_by(project=caller.project, kind="index", owner=caller.backend.owner)
        if job := session.execute(own).first():
            return job[0], job[1]
    return _submit(caller, JobRow(kind="index", steps=[Step.INDEX], is_long=True)).id, 0


async def catch_up(caller: Caller) -> tuple[list[str], str | None]:
    """Has earlier predictions indexed. If some are left, returns a note, and the id of the job that is at them."""
    if not await run_in_threadpool(_count_unindexed, caller):
        return [], None
    try:
        job_id, age_s = await run_in_threadpool(_indexing_job, caller)
        job = await wait_for_job(caller, job_id, INDEX_WAIT_S - age_s)
    except Unavailable as error:
        state, running_id = str(error), None
    else:
        state = f"Indexing failed: {job.error['detail']}" if job.error else "They are being indexed."
        running_id = job.id if job.ended_at is None else None
    left = await run_in_threadpool(_count_unindexed, caller)
    note = f"Earlier predictions that are not yet searched by appearance: {left}. {state}"
    return ([note], running_id) if left else ([], None)
