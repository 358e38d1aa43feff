"""Every failure leaves as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from vidsg_core.errors import InvalidInput, NotFound, VidsgError
from vidsg_core.schemas.api.common import FieldFault, Problem
from vidsg_core.wording import Fault, deepest_faults, describe_fault, field_names
from vidsg_platform import logs
from vidsg_platform.jobs.failures import explain

MEDIA_TYPE = "application/problem+json"
_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request cannot be done as it is.", "content": _CONTENT},
    "5XX": {"description": "The server, or something that it needs, has failed.", "content": _CONTENT},
}
_CORRECTION_KINDS = ("triplet", "span", "box", "event")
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
    if isinstance(error.__cause__, RecursionError):
        return error_response(InvalidInput("The request is nested too deeply."))
    if error.status_code == HTTPStatus.NOT_FOUND:
        return error_response(NotFound(f"There is nothing at {request.url.path}. /openapi.json lists the routes."))
    title = HTTPStatus(error.status_code).phrase
    response = problem_response(Problem(type="about:blank", title=title, status=error.status_code, detail=error.detail))
    response.headers.update(error.headers or {})
    return response


async def handle_validation_error(request: Request, error: RequestValidationError) -> Response:
    faults = {_sentence(fault, _location(fault)): fault for fault in deepest_faults(error.errors()[:20])[:5]}
    problem = InvalidInput(" ".join(faults)).to_problem()
    problem.errors = [FieldFault(pointer=_pointer(fault), detail=_sentence(fault, [])) for fault in faults.values()]
    return problem_response(problem)


def _pointer(fault: Fault) -> str:
    return "/".join(["#", *(quote(str(part), "", errors="replace") for part in field_names(_location(fault)))])


def _sentence(fault: Fault, location: list[str | int]) -> str:
    text = _describe(fault, location)
    return f"{text[:1].upper()}{text[1:]}.".encode(errors="replace").decode()


def _location(fault: Fault) -> list[str | int]:
    """Without the part of the request, the offset of a fault in JSON, or the `kind` that names a union's member."""
    location = list(fault["loc"][1:])
    if fault["type"] == "json_invalid":
        return [part for part in location if isinstance(part, str)]
    return location[1:] if location and location[0] in _CORRECTION_KINDS else location


def _describe(fault: Fault, location: list[str | int]) -> str:
    if fault["msg"].removeprefix("Value error, ").startswith("Expected UploadFile"):
        return f"`{fault['loc'][1]}` must be a file (with curl, -F {fault['loc'][1]}=@FILE)"
    if isinstance(fault.get("input"), bytes):
        return "the request must be sent as `Content-Type: application/json` (with curl, --json)"
    if fault["type"] == "extra_forbidden":
        location = _location(fault)
    return describe_fault(fault, location, "the value" if _location(fault) else "the request")
