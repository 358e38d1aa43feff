"""Jobs and their results, as replies."""

import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO, cast
from urllib.parse import quote

from fastapi import HTTPException, Response
from fastapi.responses import JSONResponse, StreamingResponse
from sqlalchemy import bindparam, select

from vidsg_core.errors import Cancelled, Conflict, InvalidInput, NotFound
from vidsg_core.exports.formats import FORMATS
from vidsg_core.schemas.api.common import Problem
from vidsg_core.schemas.api.jobs import FailedVideo, Job, JobProgress
from vidsg_gateway.caller import Caller
from vidsg_gateway.problems import problem_response
from vidsg_media.exports import export
from vidsg_platform.db.results import StoredResult
from vidsg_platform.db.tables import GraphRow, JobRow, VideoRow
from vidsg_platform.db.videos import drawing_key, name_video
from vidsg_platform.jobs.steps import Step

BINARY = {"schema": {"type": "string", "format": "binary"}}
# In the OpenAPI document, application/json is the graph itself, so an export in JSON needs a type of its own.
EXPORT_TYPES = {
    name: f.media_type.replace("application/json", f"application/x-{name}+json") for name, f in FORMATS.items()
}
EXPORT_CONTENT = {
    media_type.partition(";")[0]: {} if "json" in media_type else BINARY for media_type in EXPORT_TYPES.values()
}
_BLOCK_BYTES = 256 << 10
_ITEMS_A_PAGE = 200
_GRAPH_OF_JOB = (
    select(VideoRow, GraphRow)
    .join(GraphRow)
    .filter_by(video_id=bindparam("video_id"), draft_of=None)
    .where((GraphRow.id == bindparam("graph_id")) | (GraphRow.job_id == bindparam("parent_id")))
)


def describe_job(job: JobRow) -> Job:
    has_items = Step.ITEMS in job.steps
    has_result = job.state == "succeeded" and bool(job.result or has_items or _has_graph(job))
    return Job.model_validate(
        {column: getattr(job, column) for column in Job.model_fields if hasattr(JobRow, column)}
        | {
            "progress": JobProgress(stage=job.stage, done=job.done, total=job.total),
            "result_url": f"/v1/jobs/{job.id}/result" if has_result else None,
            "items_url": f"/v1/jobs/{job.id}/items" if has_items else None,
            "video": None if job.video_path is None else name_video(job.video_id, job.video_path),
        }
    )


def accepted(job: JobRow) -> Response:
    return Response(describe_job(job).model_dump_json(), 202, {"Location": f"/v1/jobs/{job.id}"}, "application/json")


def job_result(caller: Caller, job: JobRow, format: str | None = None, *, with_frames: bool = True) -> Response:
    if job.state != "succeeded":
        return problem_response(_why_no_result(job))
    if _has_graph(job):
        video, graph = _find_graph(caller, job)
        format = format or job.request.get("format", "json")
        if format == "mp4" and Step.DRAW in job.steps:
            drawing = caller.storage.open(drawing_key(video.sha256, job.id))
            return file_response(drawing, "video/mp4", save_as=_export_name(video.path, format))
        return graph_response(caller, StoredResult(caller.database, video, graph), format, with_frames=with_frames)
    if format not in (None, "json"):
        raise InvalidInput(f"Only one video's graph can be had as {format}.")
    if job.result is not None:
        return JSONResponse(job.result)
    if Step.ITEMS not in job.steps:
        raise NotFound(f"The job {job.id} has no result of its own.")
    return _stream(_item_lines(caller, job, with_frames=with_frames), EXPORT_TYPES["jsonl"])


def _why_no_result(job: JobRow) -> Problem:
    if job.error:
        return Problem.model_validate(job.error)
    if job.state == "cancelled":
        return Cancelled(f"The job {job.id} was cancelled.").to_problem()
    return Conflict(f"The job {job.id} is still {job.state}.").to_problem()


def _has_graph(job: JobRow) -> bool:
    return Step.PREDICT in job.steps or job.steps == [Step.PERCEIVE]


def _find_graph(caller: Caller, job: JobRow) -> tuple[VideoRow, GraphRow]:
    """Its prediction or, for one video of a labelling or a training, the labels that its parent made."""
    made = {"graph_id": (job.result or {}).get("graph_id"), "parent_id": None if job.result else job.parent_id}
    with caller.database.session() as session:
        found = session.execute(_GRAPH_OF_JOB, {"video_id": job.video_id, **made}).first()
    if found is None:
        raise NotFound(f"The result for {job.video_path} is not ready, has expired or was deleted.")
    return found[0], found[1]


def _item_lines(caller: Caller, job: JobRow, *, with_frames: bool) -> Iterator[bytes]:
    for start in range(0, job.counts["items"], _ITEMS_A_PAGE):
        page = (
            select(JobRow).filter_by(parent_id=job.id).where(JobRow.position.between(start, start + _ITEMS_A_PAGE - 1))
        )
        with caller.database.session() as session:
            items = session.scalars(page.order_by(JobRow.position)).all()
        for item in items:
            yield from _item_line(caller, item, with_frames=with_frames)


def _item_line(caller: Caller, item: JobRow, *, with_frames: bool) -> Iterable[bytes]:
    named = name_video(item.video_id, item.video_path or "")
    if item.state != "succeeded":
        problem = _why_no_result(item)
    elif not item.steps:
        return [f'{{"video":{named.model_dump_json()}}}\n'.encode()]
    else:
        try:
            return StoredResult(caller.database, *_find_graph(caller, item)).stream_json(with_frames=with_frames)
        except NotFound as error:
            problem = error.to_problem()
    return [FailedVideo(video=named, error=problem).model_dump_json().encode() + b"\n"]


def graph_response(caller: Caller, result: StoredResult, format: str, *, with_frames: bool = True) -> Response:
    if format == "json":
        return _stream(result.stream_json(with_frames=with_frames), "application/json")
    output = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115 (the response closes it)
    export(result.for_export(caller.storage), format, output)
    return file_response(output, EXPORT_TYPES[format], save_as=_export_name(result.summary.name, format))


def _export_name(path: str, format: str) -> str:
    return f"{PurePath(path).stem}.graph.{FORMATS[format].extension.lstrip('.')}"


def _stream(pieces: Iterable[bytes], media_type: str) -> Response:
    """Each block costs a hop between threads, so a small result is sent as one."""
    blocks = _gather(pieces)
    first = next(blocks)
    if len(first) < _BLOCK_BYTES:
        return Response(first, media_type=media_type)
    return StreamingResponse(chain([first], blocks), media_type=media_type)


def _gather(pieces: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def file_response(
    file: BinaryIO, media_type: str, *, save_as: str | None = None, byte_range: str | None = None
) -> Response:
    """Sends a file, or the one range of it that a player asks for, and closes it."""
    size = file.seek(0, io.SEEK_END)
    start, end, headers = 0, size, {}
    if save_as:
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(save_as, safe='')}"
    else:
        headers["Accept-Ranges"] = "bytes"
    if asked := re.fullmatch(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", byte_range or "", re.ASCII):
        first, last, tail = asked.groups()
        start, end = int(first or max(0, size - int(tail))), min(size, int(last or size) + 1)
        if start >= end:
            file.close()
            raise HTTPException(416, f"The file has {size} bytes.", {"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"

    def blocks() -> Iterator[bytes]:
        with file:
            file.seek(start)
            for offset in range(start, end, _BLOCK_BYTES):
                yield file.read(min(_BLOCK_BYTES, end - offset))

    return StreamingResponse(
        blocks(), 206 if asked else 200, headers | {"Content-Length": str(end - start)}, media_type
    )
