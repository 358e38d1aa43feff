import mimetypes
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Header, Query, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_core.event_filter import EventFilter
from vidsg_core.schemas.api.common import Name, Page, Seconds
from vidsg_core.schemas.api.videos import Dataset, Video
from vidsg_core.schemas.graphs import SceneGraph, VideoLabels
from vidsg_core.schemas.training import DEFAULT_MODEL
from vidsg_core.urls import file_name
from vidsg_gateway import uploads
from vidsg_gateway.caller import Caller, CallerDep, PagingDep, VideoDep
from vidsg_gateway.captions import version_of
from vidsg_gateway.deleting import delete_on_request
from vidsg_gateway.forms import FormatName, VideoForm, WithFrames, refuse_repeats
from vidsg_gateway.renderings import graph_reply, playable_reply
from vidsg_gateway.results import BINARY, EXPORT_CONTENT, OR_JOB, file_response
from vidsg_gateway.submission import PreferHeader
from vidsg_media.preview import thumbnail
from vidsg_platform.db.graphs import IS_CURRENT, TimeRange, current_graph
from vidsg_platform.db.tables import GraphKind, GraphRow, VideoRow
from vidsg_platform.db.videos import original_key

router = APIRouter(tags=["videos"])

RangeHeader = Annotated[str | None, Header(alias="range")]
_MEDIA: dict[int | str, dict[str, Any]] = {status: {"content": {"*/*": BINARY}} for status in (200, 206)}
_EXPORTS = OR_JOB | {200: {"content": EXPORT_CONTENT}}


def describe_videos(session: Session, videos: Sequence[VideoRow]) -> list[Video]:
    stored = defaultdict(list)
    graphs = select(GraphRow.video_id, GraphRow.kind, GraphRow.model).where(IS_CURRENT)
    for video_id, kind, model in session.execute(graphs.where(GraphRow.video_id.in_([video.id for video in videos]))):
        stored[video_id, kind].append(model)
    return [
        Video.model_validate(
            vars(video.content)
            | {column: getattr(video, column) for column in ("id", "path", "dataset", "captions", "created_at")}
            | {"absent": video.absent, "version": version_of(video)}
            | {"name": file_name(video.path), "metadata": video.user_metadata}
            | {"has_labels": (video.id, "labels") in stored, "has_boxes": (video.id, "boxes") in stored}
            | {"models": sorted(stored.get((video.id, "prediction"), []))}
        )
        for video in videos
    ]


def describe_video(caller: Caller, video: VideoRow) -> Video:
    with caller.database.session() as session:
        return describe_videos(session, [video])[0]


async def _time_range(start_s: Seconds = 0, end_s: Seconds | None = None) -> TimeRange:
    if end_s is not None and end_s < start_s:
        raise InvalidInput(f"end_s, {end_s}, is before start_s, {start_s}.")
    return TimeRange(start_s) if end_s is None else TimeRange(start_s, end_s)


async def _event_filter(
    min_score: Annotated[float, Query(ge=0, le=1, description="Only events with at least this score.")] = 0,
    subject: Annotated[int | None, Query(description="Only the events of the subject with this id.")] = None,
    predicate: str | None = None,
    object: Annotated[str | None, Query(description="Only things with this label, and their events.")] = None,
) -> EventFilter:
    return EventFilter(min_score=min_score, subject=subject, predicate=predicate, object=object)


TimeRangeDep = Annotated[TimeRange, Depends(_time_range)]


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


def _current_graph(caller: Caller, video: VideoRow, kind: GraphKind, model: str = "") -> GraphRow | None:
    with caller.database.session() as session:
        return current_graph(session, video.id, kind, model)


@router.get("/videos/{video_id}/labels", response_model=VideoLabels, responses=_EXPORTS)
async def get_labels(
    video: VideoDep, caller: CallerDep, times: TimeRangeDep, format: FormatName = "json", prefer: PreferHeader = None
) -> Response:
    """The pseudo-labels of its latest training or labelling, with people's corrections."""
    graph = await run_in_threadpool(_current_graph, caller, video, "labels")
    if graph is None:
        raise NotFound(f"{video.path} has no pseudo-labels yet. Train on it, or POST /v1/labelings.")
    return await graph_reply(caller, video, graph, format, prefer, times)


@router.get("/videos/{video_id}/graph", response_model=SceneGraph, responses=_EXPORTS)
async def get_graph(
    video: VideoDep,
    caller: CallerDep,
    times: TimeRangeDep,
    only: Annotated[EventFilter, Depends(_event_filter)],
    model: Name = DEFAULT_MODEL,
    format: FormatName = "json",
    with_frames: WithFrames = True,
    prefer: PreferHeader = None,
) -> Response:
    """A model's latest prediction: the frames in a half-open range, and the events that overlap it."""
    graph = await run_in_threadpool(_current_graph, caller, video, "prediction", model)
    if graph is None:
        raise NotFound(f"{video.path} has not been predicted with the model {model!r}.")
    return await graph_reply(caller, video, graph, format, prefer, times, only, with_frames=with_frames)


@router.get("/videos/{video_id}/file", response_class=Response, responses=_MEDIA)
def get_video_file(video: VideoDep, caller: CallerDep, byte_range: RangeHeader = None) -> Response:
    """The file as it was uploaded."""
    guessed = mimetypes.guess_type(file_name(video.path))[0] or ""
    # The name is the user's, and must not get a browser to run the file as a page or an SVG.
    is_inert = guessed.startswith(("video/", "image/")) and "xml" not in guessed
    file = caller.storage.open(original_key(video.sha256))
    return file_response(file, guessed if is_inert else "application/octet-stream", byte_range=byte_range)


@router.get("/videos/{video_id}/playable", response_class=Response, responses=OR_JOB | _MEDIA)
async def get_playable_video(
    video: VideoDep, caller: CallerDep, byte_range: RangeHeader = None, prefer: PreferHeader = None
) -> Response:
    """An MP4 that any browser plays. The first request waits while a worker makes it."""
    return await playable_reply(caller, video, prefer, byte_range)


@router.get("/videos/{video_id}/frame", response_class=Response, responses={200: {"content": {"image/jpeg": BINARY}}})
def get_frame(
    video: VideoDep,
    caller: CallerDep,
    time_s: Seconds = 0,
    size_px: Annotated[int, Query(ge=16, le=4096, description="The longer side, at most.")] = 320,
) -> Response:
    """The picture that is displayed at a time."""
    with caller.storage.open(original_key(video.sha256)) as file:
        jpeg = thumbnail(file, video.path, time_s, size_px)
    headers = {"Cache-Control": "private, max-age=86400", "Vary": "Authorization"}
    return Response(jpeg, headers=headers, media_type="image/jpeg")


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
