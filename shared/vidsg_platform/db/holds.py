"""What a job needs outlives it: the conditions under which videos, results and models must stay."""

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import Session, aliased

from vidsg_core.errors import Conflict
from vidsg_platform.db.tables import JobModelRow, JobRow, Now, VideoRow

IS_ACTIVE = JobRow.state.in_(["queued", "running"])
IS_TOP_LEVEL = JobRow.parent_id.is_(None)

_ITEM = aliased(JobRow)
_HAS_ITEMS_TO_RETRY = (
    JobRow.kind.in_(["predict", "batch"])
    & (JobRow.counts["items_failed"].as_integer() > 0)
    & exists().where(_ITEM.parent_id == JobRow.id, _ITEM.state != "succeeded", _ITEM.video_id.is_not(None))
)
# It runs, or can be retried. That ends when its record expires.
MAY_GO_ON = (JobRow.state != "succeeded") | _HAS_ITEMS_TO_RETRY


def holding_jobs(result_retention_s: float) -> Select[str]:
    """The ids of the jobs that may go on, or whose results are still kept."""
    return select(JobRow.id).where(IS_TOP_LEVEL, MAY_GO_ON | (JobRow.ended_at > Now() - result_retention_s))


def uses_video(job_ids: Select[str], video_id: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether one of these jobs, or an item of one, is about the video."""
    user = aliased(JobRow)
    return exists().where(user.video_id == video_id, func.coalesce(user.parent_id, user.id).in_(job_ids))


def models_of(job_ids: Select[str]) -> Select[str]:
    return select(JobModelRow.model_id).where(JobModelRow.job_id.in_(job_ids))


def refuse_if_in_use(session: Session, *conditions: ColumnElement[bool]) -> None:
    """Of the videos that meet the conditions. A drawing is not worth refusing for: it fails and says why."""
    user = aliased(JobRow)
    found = session.execute(
        select(JobRow.id, JobRow.kind, VideoRow.path)
        .select_from(VideoRow)
        .join(user, user.video_id == VideoRow.id)
        .join(JobRow, JobRow.id == func.coalesce(user.parent_id, user.id))
        .where(IS_ACTIVE, JobRow.kind != "export", *conditions)
        .limit(1)
    ).first()
    if found:
        raise Conflict(f"The {found.kind} job {found.id} is using {found.path}. Cancel it, or wait until it has ended.")
