"""A video's stored predictions and pseudo-labels."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from starlette.concurrency import run_in_threadpool

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_core.event_filter import EventFilter
from vidsg_core.schemas.api.common import Name, Seconds
from vidsg_core.schemas.graphs import SceneGraph, VideoLabels
from vidsg_core.schemas.training import DEFAULT_MODEL
from vidsg_gateway.caller import Caller, CallerDep, VideoDep
from vidsg_gateway.forms import FormatName, WithFrames
from vidsg_gateway.renderings import graph_reply
from vidsg_gateway.results import EXPORT_CONTENT, OR_JOB
from vidsg_gateway.submission import PreferHeader
from vidsg_platform.db.graphs import TimeRange, current_graph
from vidsg_platform.db.tables import GraphKind, GraphRow, VideoRow

router = APIRouter()

_EXPORTS = OR_JOB | {200: {"content": EXPORT_CONTENT}}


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
