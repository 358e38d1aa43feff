"""Jobs and their results, as replies."""

import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO, cast
from urllib.parse import quote

from fastapi import HTTPException, Response
from fastapi.responses import JSONResponse, StreamingResponse
from sqlalchemy import bindparam, select

from vidsg_core.errors import Cancelled, Conflict, InvalidInput, NotFound
from vidsg_core.exports.formats import FORMATS
from vidsg_core.schemas.api.common import Problem
from vidsg_core.schemas.api.jobs import FailedVideo, Job
from vidsg_core.urls import file_name
from vidsg_gateway.caller import Caller
from vidsg_gateway.problems import problem_response
from vidsg_media.exports import export
from vidsg_platform.db.results import StoredResult
from vidsg_platform.db.tables import GraphRow, JobRow, VideoRow
from vidsg_platform.db.videos import drawing_key, name_video, playable_key
from vidsg_platform.jobs.records import describe_jobs, has_graph
from vidsg_platform.jobs.steps import Predicted, ResultChoice, Step

BINARY = {"schema": {"type": "string", "format": "binary"}}
# In the OpenAPI document, application/json is the graph itself, so an export in JSON needs a type of its own.
EXPORT_TYPES = {
    name: f.media_type.replace("application/json", f"application/x-{name}+json") for name, f in FORMATS.items()
}
EXPORT_CONTENT = {
    media_type.partition(";")[0]: {} if "json" in media_type else BINARY for media_type in EXPORT_TYPES.values()
}
OR_JOB: dict[int | str, dict[str, Any]] = {
    202: {"model": Job, "description": "It takes longer than the wait. `Location` is the job's address."}
}
_BLOCK_BYTES = 256 << 10
_ITEMS_A_PAGE = 200
_GRAPH_OF_JOB = (
    select(VideoRow, GraphRow)
    .join(GraphRow)
    .filter_by(video_id=bindparam("video_id"), draft_of=None)
    .where((GraphRow.id == bindparam("graph_id")) | (GraphRow.job_id == bindparam("parent_id")))
)


def describe_job(caller: Caller, job: JobRow) -> Job:
    with caller.database.session() as session:
        return describe_jobs(session, [job])[0]


def accepted(caller: Caller, job: JobRow) -> Response:
    body = describe_job(caller, job).model_dump_json()
    return Response(body, 202, {"Location": f"/v1/jobs/{job.id}"}, "application/json")


def result_format(job: JobRow, asked: str | None) -> str:
    return asked or ResultChoice.model_validate(job.request).format


def has_drawn(job: JobRow, format: str) -> bool:
    return job.steps[-1:] in ([Step.DRAW], [Step.DRAW_GRAPH]) and format == result_format(job, None)


def job_result(caller: Caller, job: JobRow, asked: str | None = None, *, with_frames: bool = True) -> Response:
    """In any format but a drawing that the job has not made."""
    if job.state != "succeeded":
        return problem_response(_why_no_result(job))
    format = result_format(job, asked)
    if job.steps == [Step.CONVERT]:
        return file_response(caller.storage.open(playable_key(caller.video(job.video_id or "").sha256)), "video/mp4")
    if has_drawn(job, format):
        video = caller.video(job.video_id or "")
        drawing = caller.storage.open(drawing_key(video.sha256, job.id))
        return file_response(drawing, EXPORT_TYPES[format], save_as=_export_name(file_name(video.path), format))
    if has_graph(job):
        result = StoredResult(caller.database, *find_graph(caller, job))
        return graph_response(caller, result, format, with_frames=with_frames)
    if format != "json":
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


def find_graph(caller: Caller, job: JobRow) -> tuple[VideoRow, GraphRow]:
    """Its prediction or, for one video of a labelling or a training, the labels that its parent made."""
    graph_id = Predicted.model_validate(job.result).graph_id if job.result else None
    made = {"graph_id": graph_id, "parent_id": None if job.result else job.parent_id}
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
            return StoredResult(caller.database, *find_graph(caller, item)).stream_json(with_frames=with_frames)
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
