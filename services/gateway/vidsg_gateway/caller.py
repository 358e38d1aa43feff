"""What nearly every route needs: the caller's project, and pages of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Request
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_core.schemas.api.common import Page
from vidsg_platform.db.tables import JobRow, VideoRow
from vidsg_platform.db.videos import find_video
from vidsg_platform.jobs.backend import Backend

Item = TypeVar("Item")

_JOB = select(JobRow).filter_by(id=bindparam("id"), project=bindparam("project"))


class Caller:
    """Whatever belongs to another project does not exist for this one."""

    def __init__(self, backend: Backend, project: str) -> None:
        self.backend, self.project = backend, project
        self.settings, self.database, self.storage = backend.settings, backend.database, backend.storage

    def video(self, video_id: str) -> VideoRow:
        with self.database.session() as session:
            return find_video(session, self.project, video_id)

    def job(self, job_id: str) -> JobRow:
        with self.database.session() as session:
            job = session.scalar(_JOB, {"id": job_id, "project": self.project})
        if job is None:
            raise NotFound(f"There is no job with the id {job_id!r}.")
        return job


@dataclass(frozen=True)
class Paging:
    cursor: str | None
    limit: int

    def read(
        self,
        session: Session,
        rows: Select,
        key: InstrumentedAttribute,
        describe: Callable[[Sequence[Any]], list[Item]],
        *,
        newest_first: bool = False,
    ) -> Page[Item]:
        """The cursor is the last row's key, so a page costs the same wherever it is."""
        if self.cursor is not None:
            if key.type.python_type is int and not (self.cursor.isdecimal() and len(self.cursor) < 10):
                raise InvalidInput(f"The cursor {self.cursor!r} is not one that this route gave.")
            after = key.type.python_type(self.cursor)
            rows = rows.where(key < after if newest_first else key > after)
        rows = rows.add_columns(key).order_by(key.desc() if newest_first else key).limit(self.limit + 1)
        found = session.execute(rows).all()
        page = found[: self.limit]
        return Page(items=describe(page), next_cursor=str(page[-1][-1]) if len(found) > self.limit else None)


async def _caller(request: Request) -> Caller:
    return Caller(request.app.state.backend, request.scope["project"])


async def _paging(
    cursor: Annotated[str | None, Query(description="The `next_cursor` of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Paging:
    return Paging(cursor or None, limit)


CallerDep = Annotated[Caller, Depends(_caller)]


def _video(video_id: str, caller: CallerDep) -> VideoRow:
    return caller.video(video_id)


def _job(job_id: str, caller: CallerDep) -> JobRow:
    return caller.job(job_id)


VideoDep = Annotated[VideoRow, Depends(_video)]
JobDep = Annotated[JobRow, Depends(_job)]
PagingDep = Annotated[Paging, Depends(_paging)]
