from collections.abc import AsyncIterator

from fastapi import APIRouter, Response
from fastapi.sse import EventSourceResponse
from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute
from starlette.concurrency import run_in_threadpool

from vidsg_core.schemas.api.common import Page
from vidsg_core.schemas.api.jobs import Job, JobKind, JobState
from vidsg_core.schemas.api.models import Model
from vidsg_core.schemas.api.work import ParseResult
from vidsg_core.schemas.evaluation import Evaluation
from vidsg_core.schemas.graphs import SceneGraph
from vidsg_core.schemas.locate import LocateResult
from vidsg_gateway.caller import Caller, CallerDep, JobDep, Paging, PagingDep
from vidsg_gateway.forms import FormatName, WithFrames
from vidsg_gateway.renderings import graph_reply
from vidsg_gateway.results import (
    EXPORT_CONTENT,
    OR_JOB,
    accepted,
    describe_job,
    find_graph,
    has_drawn,
    job_result,
    result_format,
)
from vidsg_gateway.submission import PreferHeader, preferred_wait_s, wait_for_job
from vidsg_platform.db.holds import IS_TOP_LEVEL
from vidsg_platform.db.tables import JobRow
from vidsg_platform.jobs.lifecycle import transition
from vidsg_platform.jobs.records import describe_jobs, has_graph
from vidsg_platform.jobs.steps import is_drawing

EVENT_EVERY_S = 0.5

router = APIRouter(prefix="/jobs", tags=["jobs"])


def _page(caller: Caller, paging: Paging, jobs: Select, key: InstrumentedAttribute, **order: bool) -> Page[Job]:
    with caller.database.session() as session:
        return paging.read(session, jobs, key, lambda rows: describe_jobs(session, [job for job, _ in rows]), **order)


async def _wait(caller: Caller, job_id: str, wait_s: float) -> Job:
    return await run_in_threadpool(describe_job, caller, await wait_for_job(caller, job_id, wait_s))


@router.get("")
def list_jobs(
    caller: CallerDep, paging: PagingDep, state: JobState | None = None, kind: JobKind | None = None
) -> Page[Job]:
    """Newest first."""
    filters = {"project": caller.project, "state": state, "kind": kind}
    jobs = select(JobRow).where(IS_TOP_LEVEL).filter_by(**{name: value for name, value in filters.items() if value})
    # A search is a job only for as long as its request lasts.
    return _page(caller, paging, jobs.where(JobRow.kind != "search"), JobRow.id, newest_first=True)


@router.get("/{job_id}")
async def get_job(job_id: str, caller: CallerDep, prefer: PreferHeader = None) -> Job:
    return await _wait(caller, job_id, preferred_wait_s(prefer, default_s=0))


@router.get("/{job_id}/items")
def list_job_items(job: JobDep, caller: CallerDep, paging: PagingDep, state: JobState | None = None) -> Page[Job]:
    """The job of each video, in the order in which they were given."""
    items = select(JobRow).filter_by(parent_id=job.id, **({"state": state} if state else {}))
    return _page(caller, paging, items, JobRow.position)


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(job: JobDep, caller: CallerDep) -> AsyncIterator[Job]:
    """Server-sent events: the job, each time that it changes, until it ends."""
    sent = await _wait(caller, job.id, 0)
    yield sent
    while not sent.ended and not caller.backend.endings.is_closed:
        now = await _wait(caller, job.id, EVENT_EVERY_S)
        if now != sent:
            yield (sent := now)


@router.get(
    "/{job_id}/result",
    response_model=SceneGraph | LocateResult | ParseResult | Model | Evaluation,
    responses=OR_JOB | {200: {"content": EXPORT_CONTENT}},
)
async def get_job_result(
    job: JobDep,
    caller: CallerDep,
    format: FormatName | None = None,
    with_frames: WithFrames = True,
    prefer: PreferHeader = None,
) -> Response:
    """What the request would have answered had it waited: the result, or the problem."""
    wanted = result_format(job, format)
    if job.state == "succeeded" and has_graph(job) and is_drawing(wanted) and not has_drawn(job, wanted):
        return await graph_reply(caller, *await run_in_threadpool(find_graph, caller, job), wanted, prefer)
    return await run_in_threadpool(job_result, caller, job, format, with_frames=with_frames)


@router.post("/{job_id}/cancel")
def cancel_job(job: JobDep, caller: CallerDep) -> Job:
    """A job that has ended stays as it is."""
    with transition(caller.backend) as change:
        change.cancel(job)
    return describe_job(caller, caller.job(job.id))


@router.post("/{job_id}/retry", response_model=Job, status_code=202)
def retry_job(job: JobDep, caller: CallerDep) -> Response:
    """Go on with a failed or cancelled job from where it stopped, or with the failed videos of a batch."""
    with transition(caller.backend) as change:
        change.retry(job)
    return accepted(caller, caller.job(job.id))
