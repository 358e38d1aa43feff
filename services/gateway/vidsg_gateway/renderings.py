"""Pictures and videos that a request asks for. A worker makes each once, and the gateway only sends it."""

import hashlib
import math

from fastapi import Response
from pydantic_core import to_json
from sqlalchemy import select, update
from starlette.concurrency import run_in_threadpool

from vidsg_core.event_filter import EventFilter
from vidsg_gateway.caller import Caller
from vidsg_gateway.results import accepted, file_response, graph_response, job_result
from vidsg_gateway.submission import LONGEST_WAIT_S, Plan, preferred_wait_s, submit_once, wait_for_job
from vidsg_platform.db.graphs import WHOLE_VIDEO, TimeRange
from vidsg_platform.db.results import StoredResult
from vidsg_platform.db.tables import CorrectionRow, GraphRow, JobRow, VideoRow
from vidsg_platform.db.videos import playable_key
from vidsg_platform.jobs.steps import ExportWork, Step, is_drawing

SHORT_VIDEO_S = 300


async def graph_reply(
    caller: Caller,
    video: VideoRow,
    graph: GraphRow,
    format: str,
    prefer: str | None,
    times: TimeRange = WHOLE_VIDEO,
    only: EventFilter | None = None,
    *,
    with_frames: bool = True,
) -> Response:
    """A prediction or a set of labels, in any format."""
    if not is_drawing(format):
        return await run_in_threadpool(
            lambda: graph_response(
                caller, StoredResult(caller.database, video, graph, times, only), format, with_frames=with_frames
            )
        )
    start_s, end_s = (time_s if math.isfinite(time_s) else None for time_s in (times.start_s, times.end_s))
    work = ExportWork(graph_id=graph.id, format=format, start_s=start_s or 0, end_s=end_s, only=only or EventFilter())
    return await run_in_threadpool(_answer, caller, await _wait(caller, video, Step.DRAW_GRAPH, work, prefer))


async def playable_reply(caller: Caller, video: VideoRow, prefer: str | None, byte_range: str | None) -> Response:
    key = playable_key(video.sha256)
    if not await run_in_threadpool(caller.storage.exists, key):
        job = await _wait(caller, video, Step.CONVERT, None, prefer)
        if job.state != "succeeded":
            return await run_in_threadpool(_answer, caller, job)
    return await run_in_threadpool(lambda: file_response(caller.storage.open(key), "video/mp4", byte_range=byte_range))


def _answer(caller: Caller, job: JobRow) -> Response:
    return accepted(caller, job) if job.ended_at is None else job_result(caller, job)


async def _wait(caller: Caller, video: VideoRow, step: Step, work: ExportWork | None, prefer: str | None) -> JobRow:
    """A player or a download cannot follow a job, so with no `Prefer` the request waits for as long as any may."""
    job_id = await run_in_threadpool(_find_or_submit, caller, video, step, work)
    return await wait_for_job(caller, job_id, preferred_wait_s(prefer, LONGEST_WAIT_S))


def _find_or_submit(caller: Caller, video: VideoRow, step: Step, work: ExportWork | None) -> str:
    with caller.database.session() as session:
        corrections = select(CorrectionRow.id).filter_by(video_id=video.id).order_by(CorrectionRow.id)
        shown = (work, session.scalars(corrections).all()) if work else None
        # No header can hold a line break, so this is no user's key.
        key = "export\n" + hashlib.sha256(to_json([video.id, shown])).hexdigest()
        earlier = session.scalar(select(JobRow).filter_by(project=caller.project, idempotency_key=key))
    if earlier and earlier.state not in ("failed", "cancelled"):
        return earlier.id
    if earlier:
        with caller.database.session() as session:
            session.execute(update(JobRow).filter_by(id=earlier.id).values(idempotency_key=None))
    job = JobRow(kind="export", name=video.dataset, video_id=video.id, video_path=video.path, steps=[step])
    job.request = work.model_dump(mode="json") if work else {}
    job.is_long = (video.content.duration_s or 0) > SHORT_VIDEO_S
    return submit_once(caller, lambda: Plan(job), key)
