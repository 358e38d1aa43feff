"""Changing one stored video's captions and details."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Header, Path
from sqlalchemy import select
from sqlalchemy.orm import Session

from vidsg_core.errors import Conflict, InvalidInput, NotFound
from vidsg_core.schemas.api.videos import Video, VideoChanges
from vidsg_core.schemas.captions import Caption
from vidsg_gateway.caller import Caller, CallerDep, VideoDep
from vidsg_gateway.limits import check_captions
from vidsg_gateway.videos.captions import add_captions, refuse_stale, set_absent, set_captions
from vidsg_gateway.videos.description import describe_video
from vidsg_gateway.videos.identity import find_same_video
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.db.videos import captions_of, lock_video

router = APIRouter(prefix="/videos/{video_id}")

_VERSION = Header(description="The video's `version`. If that has changed, the answer is 412 and nothing is saved.")
Position = Annotated[int, Path(ge=0, description="In the video's `captions`, from 0.")]


@contextmanager
def _changing(caller: Caller, video_id: str, if_match: str | None) -> Iterator[tuple[Session, VideoRow]]:
    with caller.database.session() as session:
        video = lock_video(session, video_id)
        refuse_stale(video, if_match)
        yield session, video


def _check_caption(caller: Caller, caption: Caption) -> None:
    if not caption.text.strip():
        raise InvalidInput("The caption is empty.")
    check_captions(caller.settings, [caption.text])


def _spliced(video: VideoRow, position: int, replacements: list[Caption]) -> list[Caption]:
    captions = captions_of(video)
    if position >= len(captions):
        raise NotFound(f"{video.path} has {len(captions)} captions, so there is none at position {position}.")
    return [*captions[:position], *replacements, *captions[position + 1 :]]


@router.post("/captions")
def add_caption(video: VideoDep, caption: Caption, caller: CallerDep) -> Video:
    """Add one, whatever others have added meanwhile."""
    _check_caption(caller, caption)
    with _changing(caller, video.id, None) as (session, video):
        add_captions(session, video, [caption])
    return describe_video(caller, video)


@router.put("/captions")
def replace_captions(
    video: VideoDep, captions: list[Caption], caller: CallerDep, if_match: Annotated[str | None, _VERSION] = None
) -> Video:
    check_captions(caller.settings, (caption.text for caption in captions))
    with _changing(caller, video.id, if_match) as (session, video):
        set_captions(session, video, captions)
    return describe_video(caller, video)


@router.put("/captions/{position}")
def edit_caption(
    video: VideoDep, position: Position, caption: Caption, caller: CallerDep, if_match: Annotated[str, _VERSION]
) -> Video:
    _check_caption(caller, caption)
    with _changing(caller, video.id, if_match) as (session, video):
        set_captions(session, video, _spliced(video, position, [caption]))
    return describe_video(caller, video)


@router.delete("/captions/{position}")
def remove_caption(video: VideoDep, position: Position, caller: CallerDep, if_match: Annotated[str, _VERSION]) -> Video:
    with _changing(caller, video.id, if_match) as (session, video):
        set_captions(session, video, _spliced(video, position, []))
    return describe_video(caller, video)


@router.patch("")
def change_video(
    video: VideoDep, changes: VideoChanges, caller: CallerDep, if_match: Annotated[str | None, _VERSION] = None
) -> Video:
    """Set what does not happen in it, or keep a one-off upload. Search covers that from its next prediction."""
    check_captions(caller.settings, changes.absent or [])
    with _changing(caller, video.id, if_match) as (session, video):
        if changes.absent is not None:
            set_absent(video, changes.absent)
        if changes.dataset not in (None, video.dataset):
            if video.dataset is not None:
                raise Conflict(f"{video.path} is in the data set {video.dataset}. Add its file to the other one.")
            copies = select(VideoRow).filter_by(project=caller.project, dataset=changes.dataset, sha256=video.sha256)
            if find_same_video(session.scalars(copies).all(), video.path, video.origin):
                raise Conflict(f"The data set {changes.dataset} already holds {video.path}.")
            video.dataset = changes.dataset
    return describe_video(caller, video)
