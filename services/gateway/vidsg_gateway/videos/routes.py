"""Adding, listing and deleting videos and data sets."""

from typing import Annotated

from fastapi import APIRouter, File, Query, Response
from sqlalchemy import func, select

from vidsg_core.errors import NotFound
from vidsg_core.schemas.api.common import Name, Page
from vidsg_core.schemas.api.videos import Dataset, Video
from vidsg_gateway.caller import CallerDep, PagingDep, VideoDep
from vidsg_gateway.forms import VideoForm, refuse_repeats
from vidsg_gateway.videos import caption_routes, media_routes, result_routes, uploads
from vidsg_gateway.videos.deleting import delete_on_request
from vidsg_gateway.videos.description import describe_video, describe_videos
from vidsg_platform.db.tables import VideoRow

router = APIRouter(tags=["videos"])


@router.post(
    "/videos",
    dependencies=[refuse_repeats(VideoForm)],
    status_code=201,
    responses={200: {"model": Video, "description": "It was there already."}},
)
def add_video(form: Annotated[VideoForm, File()], caller: CallerDep, response: Response) -> Video:
    """Store a video with its captions. With none, it gets those of its subtitle track, if it has one."""
    video, is_new = uploads.add_video(caller, form, form.dataset if form.keep else None)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/v1/videos/{video.id}"
    return describe_video(caller, video)


@router.get("/videos")
def list_videos(
    caller: CallerDep,
    paging: PagingDep,
    dataset: Name | None = None,
    recent: Annotated[bool, Query(description="Newest first, and with one-off uploads.")] = False,
) -> Page[Video]:
    """The videos of one data set, or of all, in the order in which they were added."""
    videos = select(VideoRow).filter_by(project=caller.project)
    if dataset or not recent:
        videos = videos.where(VideoRow.dataset == dataset if dataset else VideoRow.dataset.is_not(None))
    with caller.database.session() as session:
        return paging.read(
            session,
            videos,
            VideoRow.id,
            lambda rows: describe_videos(session, [row[0] for row in rows]),
            newest_first=recent,
        )


@router.get("/videos/{video_id}")
def get_video(video: VideoDep, caller: CallerDep) -> Video:
    return describe_video(caller, video)


@router.delete("/videos/{video_id}", status_code=204)
def delete_video(video: VideoDep, caller: CallerDep) -> None:
    """Delete it, with its file, features, labels, corrections and results."""
    delete_on_request(caller, VideoRow.id == video.id)


@router.get("/datasets")
def list_datasets(caller: CallerDep, paging: PagingDep) -> Page[Dataset]:
    """A data set exists while it has videos."""
    counts = select(func.count()).where(VideoRow.project == caller.project, VideoRow.dataset.is_not(None))
    with caller.database.session() as session:
        return paging.read(
            session,
            counts.group_by(VideoRow.dataset),
            VideoRow.dataset,
            lambda rows: [Dataset(name=name, video_count=count) for count, name in rows],
        )


@router.delete("/datasets/{name}", status_code=204)
def delete_dataset(name: Name, caller: CallerDep) -> None:
    """Delete all of its videos. Models that were trained on them stay."""
    if not delete_on_request(caller, (VideoRow.project == caller.project) & (VideoRow.dataset == name)):
        raise NotFound(f"There is no data set named {name!r}.")


for part in (caption_routes, result_routes, media_routes):
    router.include_router(part.router)
