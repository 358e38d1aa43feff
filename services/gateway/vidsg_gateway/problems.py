"""Every failure leaves as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from vidsg_core.errors import InvalidInput, NotFound, VidsgError
from vidsg_core.schemas.api.common import Problem
from vidsg_platform import logs
from vidsg_platform.jobs.failures import explain

MEDIA_TYPE = "application/problem+json"
_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be done as it is.", "content": _CONTENT},
    "5XX": {"description": "The server, or something that it needs, has failed.", "content": _CONTENT},
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}}

logger = logging.getLogger(__name__)


def problem_response(problem: Problem) -> Response:
    return Response(problem.model_dump_json(), problem.status, _HEADERS.get(problem.status), MEDIA_TYPE)


def error_response(error: Exception) -> Response:
    known = explain(error)
    if known is None:
        logger.error("The request failed", exc_info=error)
        known = VidsgError(f"vidsg failed. The server's log has the cause, under {logs.request_id.get()}.")
    return problem_response(known.to_problem())


async def handle_http_error(request: Request, error: HTTPException) -> Response:
    # FastAPI reports whatever stops it from reading a body, a full disk included, as a 400.
    if isinstance(error.__cause__, Exception) and explain(error.__cause__):
        return error_response(error.__cause__)
    if error.status_code == HTTPStatus.NOT_FOUND:
        return error_response(NotFound(f"There is nothing at {request.url.path}. /openapi.json lists the routes."))
    title = HTTPStatus(error.status_code).phrase
    response = problem_response(Problem(type="about:blank", title=title, status=error.status_code, detail=error.detail))
    response.headers.update(error.headers or {})
    return response


async def handle_validation_error(request: Request, error: RequestValidationError) -> Response:
    faults = [_describe(fault) for fault in error.errors()[:5]]
    detail = ("; ".join(dict.fromkeys(faults)) + ".").encode(errors="replace").decode()
    return error_response(InvalidInput(detail))


def _describe(fault: dict[str, Any]) -> str:
    # Pydantic puts the name of each member of a union that it tried among the names of fields.
    place = ".".join(str(part) for part in fault["loc"][1:] if "[" not in str(part)) or fault["loc"][0]
    message, given = fault["msg"].removeprefix("Value error, "), fault.get("input")
    if fault["type"] == "extra_forbidden":
        return f"{place}: there is no such field"
    if fault["type"] == "json_invalid":
        return f"{'body' if place.isdigit() else place}: it is not valid JSON ({fault['ctx']['error']})"
    if message.startswith("Expected UploadFile"):
        return f"{place}: it must be a file (with curl, -F {fault['loc'][1]}=@FILE)"
    if isinstance(given, bytes):
        return f"{place}: it must be sent as `Content-Type: application/json` (with curl, --json)"
    return f"{place} is {given!r:.80}: {message}" if isinstance(given, str | int | float) else f"{place}: {message}"
