"""Submitting a job once, and waiting for it."""

import asyncio
import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Header, Response
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from vidsg_core.errors import InvalidInput, TooManyJobs, VidsgError
from vidsg_gateway.caller import Caller, CallerDep
from vidsg_gateway.forms import hash_file
from vidsg_gateway.results import accepted, job_result
from vidsg_platform import logs
from vidsg_platform.db.tables import JobRow, ModelRow, new_id
from vidsg_platform.jobs.callbacks import check_callback_url
from vidsg_platform.jobs.lifecycle import count_active_jobs, transition
from vidsg_platform.jobs.steps import Step

DEFAULT_WAIT_S = 60
LONGEST_WAIT_S = 3600
_RECHECK_S = 1


PreferHeader = Annotated[
    str | None, Header(description="`wait=N` waits up to N seconds for the job to end; `respond-async` does not wait.")
]


class Item(NamedTuple):
    """One video of a job over many. One with an error has failed before the job begins."""

    video_id: str | None
    path: str
    error: VidsgError | None = None


@dataclass
class Plan:
    job: JobRow
    items: Sequence[Item] = ()
    item_steps: list[Step] = field(default_factory=list)
    models: Sequence[ModelRow | None] = ()  # those that it uses; None is the built-in one


def preferred_wait_s(prefer: str | None, default_s: float) -> float:
    if wait := re.search(r'\bwait\s*=\s*"?(\d{1,9}(\.\d+)?)', prefer or "", re.IGNORECASE | re.ASCII):
        return min(float(wait[1]), LONGEST_WAIT_S)
    return 0 if "respond-async" in (prefer or "").lower() else default_s


async def wait_for_job(caller: Caller, job_id: str, wait_s: float) -> JobRow:
    """The job, once it has ended or the time is up. Waiting holds no thread and no connection."""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()
    deadline = loop.time() + wait_s
    with caller.backend.endings.watch(job_id, lambda: loop.call_soon_threadsafe(woken.set)):
        while True:
            woken.clear()
            job = await run_in_threadpool(caller.job, job_id)
            if job.ended_at is not None or loop.time() >= deadline or caller.backend.endings.is_closed:
                return job
            with suppress(TimeoutError):
                async with asyncio.timeout(min(_RECHECK_S, deadline - loop.time())):
                    await woken.wait()


class Submission:
    def __init__(self, caller: Caller, prefer: str | None, idempotency_key: str | None) -> None:
        self._caller, self._prefer, self._key = caller, prefer, idempotency_key

    async def start(self, request: BaseModel, plan: Callable[[Caller, Any], Plan]) -> Response:
        """Answer with the job."""
        return await run_in_threadpool(accepted, self._caller, await self._run(request, plan, default_wait_s=0))

    async def answer(self, request: BaseModel, plan: Callable[[Caller, Any], Plan]) -> Response:
        """Answer with the result, or with the job if that takes too long."""
        job = await self._run(request, plan, DEFAULT_WAIT_S)
        if job.ended_at is None or preferred_wait_s(self._prefer, DEFAULT_WAIT_S) == 0:
            return await run_in_threadpool(accepted, self._caller, job)
        response = await run_in_threadpool(job_result, self._caller, job)
        response.headers["X-Job-Id"] = job.id
        return response

    async def _run(self, request: BaseModel, plan: Callable[[Caller, Any], Plan], default_wait_s: float) -> JobRow:
        job_id = await run_in_threadpool(self._submit, request, plan)
        logs.job_id.set(job_id)
        return await wait_for_job(self._caller, job_id, preferred_wait_s(self._prefer, default_wait_s))

    def _submit(self, request: BaseModel, make_plan: Callable[[Caller, Any], Plan]) -> str:
        def plan() -> Plan:
            callback_url = getattr(request, "callback_url", None) or None
            if callback_url:
                check_callback_url(self._caller.settings, callback_url)  # before anything is stored
            made = make_plan(self._caller, request)
            made.job.callback_url = callback_url
            return made

        return submit_once(self._caller, plan, self._key, self._key and _digest(request))


def submit_once(caller: Caller, make_plan: Callable[[], Plan], key: str | None, digest: str | None = None) -> str:
    """The id of a new job, or of the one that was submitted with this idempotency key."""
    if earlier_id := _find_earlier(caller, key, digest):
        return earlier_id
    with caller.database.session() as session:
        if count_active_jobs(session, caller.project) >= caller.settings.max_queued_jobs:
            raise TooManyJobs(
                f"The project has {caller.settings.max_queued_jobs} unfinished jobs, which is the limit "
                "(VIDSG_MAX_QUEUED_JOBS). Send many videos as one batch."
            )
    plan = make_plan()
    job = plan.job
    job.id = job.id or new_id()
    job.project, job.idempotency_key, job.request_digest = caller.project, key, digest
    items = [
        {"video_id": item.video_id if item.error is None else None, "video_path": item.path}
        | {"steps": plan.item_steps, "error": item.error and item.error.to_problem().model_dump()}
        for item in plan.items
    ]
    try:
        with transition(caller.backend) as change:
            change.submit(job, items, [model.id for model in plan.models if model])
    except IntegrityError:
        if earlier_id := _find_earlier(caller, key, digest):  # the same request, sent twice at once
            return earlier_id
        raise
    return job.id


def _find_earlier(caller: Caller, key: str | None, digest: str | None) -> str | None:
    if key is None:
        return None
    with caller.database.session() as session:
        earlier = select(JobRow.id, JobRow.request_digest).filter_by(project=caller.project, idempotency_key=key)
        found = session.execute(earlier).first()
    if found and found.request_digest != digest:
        raise InvalidInput(f"The Idempotency-Key {key!r} was used for a different request.")
    return found.id if found else None


def _digest(request: BaseModel) -> str:
    def describe(value: object) -> object:
        return [value.filename, hash_file(value.file)] if isinstance(value, UploadFile) else vars(value)

    return hashlib.sha256(json.dumps([type(request).__name__, request], default=describe).encode()).hexdigest()


async def _submission(
    caller: CallerDep,
    prefer: PreferHeader = None,
    idempotency_key: Annotated[
        str | None, Header(max_length=255, description="A request sent again with the same key gets the same job.")
    ] = None,
) -> Submission:
    return Submission(caller, prefer, idempotency_key or None)


SubmissionDep = Annotated[Submission, Depends(_submission)]
