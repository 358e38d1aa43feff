"""Jobs as users see them."""

from collections.abc import Sequence

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from vidsg_core.schemas.api.jobs import Callback, Job, JobProgress
from vidsg_core.urls import without_secrets
from vidsg_platform.db.tables import CallbackRow, JobRow, VideoRow
from vidsg_platform.db.videos import name_video
from vidsg_platform.jobs.steps import ResultChoice, Step

HAS_VIDEO = exists().where(VideoRow.id == JobRow.video_id)
_COPIED = ("id", "kind", "state", "error", "name", "counts", "notes", "epochs", "created_at", "ended_at")


def has_graph(job: JobRow) -> bool:
    return Step.PREDICT in job.steps or job.steps == [Step.PERCEIVE]


def describe_jobs(session: Session, jobs: Sequence[JobRow]) -> list[Job]:
    video_ids = [job.video_id for job in jobs if job.video_id]
    stored_ids = set(session.scalars(select(VideoRow.id).where(VideoRow.id.in_(video_ids)))) if video_ids else set()
    return [_describe(session, job, job.video_id if job.video_id in stored_ids else None) for job in jobs]


def _describe(session: Session, job: JobRow, video_id: str | None) -> Job:
    has_items = Step.ITEMS in job.steps
    has_result = job.state == "succeeded" and bool(job.result or has_items or has_graph(job) or job.kind == "export")
    return Job(
        **{column: getattr(job, column) for column in _COPIED},
        progress=JobProgress(stage=job.stage, done=job.done, total=job.total),
        result_url=f"/v1/jobs/{job.id}/result" if has_result else None,
        items_url=f"/v1/jobs/{job.id}/items" if has_items else None,
        video=None if job.video_path is None else name_video(video_id, job.video_path),
        model=ResultChoice.model_validate(job.request).model,
        retryable=why_not_retryable(session, job) is None,
        callback=_describe_callback(session, job, job.callback_url) if job.callback_url else None,
    )


def _describe_callback(session: Session, job: JobRow, url: str) -> Callback:
    latest = select(CallbackRow).filter_by(job_id=job.id).order_by(CallbackRow.id.desc()).limit(1)
    message = session.scalar(latest) if job.ended_at is not None else None
    if message is None:
        return Callback(url=without_secrets(url), state="pending", attempts=0, last_error=None)
    return Callback(
        url=without_secrets(url),
        state="delivered" if message.delivered_at else "pending" if message.due_at else "failed",
        attempts=message.attempts,
        last_error=message.last_error,
    )


def why_not_retryable(session: Session, job: JobRow) -> str | None:
    only_has_items = job.steps == [Step.ITEMS]
    if job.parent_id:
        return f"This is one video of the job {job.parent_id}. Retry that job."
    if job.ended_at is None or (job.state == "succeeded" and not (only_has_items and job.counts.get("items_failed"))):
        return f"The job's state is {job.state!r}; only a failed or cancelled job can be retried."
    if Step.ITEMS in job.steps:
        left = select(JobRow.id).filter_by(parent_id=job.id).where(HAS_VIDEO)
        if only_has_items:
            left = left.where(JobRow.state != "succeeded")
        elif Step.ITEMS not in job.steps[job.step_index :]:
            left = left.filter_by(state="succeeded")
        if session.scalar(left.limit(1)) is None:
            return "The videos that this job has yet to work on were deleted, or could never be stored."
    elif job.video_id and session.get(VideoRow, job.video_id) is None:
        return f"{job.video_path} was deleted."
    return None
