"""A video's file and pictures."""

import mimetypes
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response

from vidsg_core.schemas.api.common import Seconds
from vidsg_core.urls import file_name
from vidsg_gateway.caller import CallerDep, VideoDep
from vidsg_gateway.renderings import playable_reply
from vidsg_gateway.results import BINARY, OR_JOB, file_response
from vidsg_gateway.submission import PreferHeader
from vidsg_media.preview import thumbnail
from vidsg_platform.db.videos import original_key

router = APIRouter()

RangeHeader = Annotated[str | None, Header(alias="range")]
_MEDIA: dict[int | str, dict[str, Any]] = {status: {"content": {"*/*": BINARY}} for status in (200, 206)}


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
