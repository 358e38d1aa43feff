"""Finding and deleting videos, with their files."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, bindparam, delete, exists, select, update
from sqlalchemy.orm import Session

from vidsg_core.errors import NotFound
from vidsg_core.schemas.api.jobs import JobVideo
from vidsg_core.schemas.captions import Caption
from vidsg_core.store import features_prefix
from vidsg_core.urls import file_name
from vidsg_platform.db.database import Database, limit_transaction
from vidsg_platform.db.holds import refuse_if_in_use
from vidsg_platform.db.tables import ContentRow, VideoRow
from vidsg_platform.storage import Storage

_LONGEST_DELETION_S = 900
_VIDEO = select(VideoRow).filter_by(id=bindparam("id"), project=bindparam("project"))


def content_prefix(sha256: str) -> str:
    return f"videos/{sha256}"


def original_key(sha256: str) -> str:
    return f"{content_prefix(sha256)}/original"


def drawing_key(sha256: str, job_id: str) -> str:
    """Beside the video, so that it is deleted with it."""
    return f"{content_prefix(sha256)}/drawn-{job_id}"


def playable_key(sha256: str) -> str:
    return f"{content_prefix(sha256)}/playable.mp4"


def name_video(video_id: str | None, path: str) -> JobVideo:
    return JobVideo(id=video_id, name=file_name(path), path=path)


def captions_of(video: VideoRow) -> list[Caption]:
    return [Caption.model_validate(caption) for caption in video.captions]


def find_video(session: Session, project: str, video_id: str) -> VideoRow:
    video = session.scalar(_VIDEO, {"id": video_id, "project": project})
    if video is None:
        raise NotFound(f"There is no video with the id {video_id!r}. It may have been deleted, or expired.")
    return video


def lock_video(session: Session, video_id: str) -> VideoRow:
    """The video as it is now. Nobody else can change it until the commit."""
    session.connection().execute(update(VideoRow).filter_by(id=video_id).values(created_at=VideoRow.created_at))
    video = session.get(VideoRow, video_id, populate_existing=True)
    if video is None:
        raise NotFound(f"The video {video_id} was deleted.")
    return video


def delete_videos(database: Database, storage: Storage, *conditions: ColumnElement[bool]) -> int:
    """Delete videos with their labels and results, and the files and features that no other video shares."""
    with database.session() as session:
        refuse_if_in_use(session, *conditions)
    count = 0
    while True:
        # A few at a time, since SQLite lets nobody else write meanwhile.
        some = select(VideoRow.id).where(*conditions).limit(50)
        with database.session() as session:
            gone = session.scalars(delete(VideoRow).where(VideoRow.id.in_(some)).returning(VideoRow.sha256)).all()
        if not gone:
            return count
        count += len(gone)
        delete_unused_contents(database, storage, gone)


def delete_unused_contents(database: Database, storage: Storage, hashes: Iterable[str]) -> None:
    for sha256 in set(hashes):
        unused = ~exists().where(VideoRow.sha256 == sha256)
        # The row stays locked until its files are gone, so an upload of the same bytes waits.
        with database.session() as session:
            limit_transaction(session, idle_s=_LONGEST_DELETION_S)
            if session.scalar(delete(ContentRow).filter_by(sha256=sha256).where(unused).returning(ContentRow.sha256)):
                delete_content_files(storage, sha256)


def delete_content_files(storage: Storage, sha256: str) -> None:
    storage.delete(content_prefix(sha256))
    storage.delete(features_prefix(sha256))
