"""Admits each request to the API, and limits its size by its route."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidsg_gateway.access.admission import Access, admit
from vidsg_gateway.limits import SizeLimit, check_size
from vidsg_platform.db.tables import DEFAULT_PROJECT
from vidsg_platform.jobs.backend import Backend

GUARDED_PATHS = ("/v1/", "/metrics")
# These take files, which go to disk as they arrive. Any other body is held in memory.
_UPLOAD_LIMITS: dict[str, SizeLimit] = {
    **{f"/v1/{route}": "max_upload_mb" for route in ("predict", "locate", "videos", "batches", "evaluations")},
    "/v1/models": "max_model_mb",
}


class AccessMiddleware:
    def __init__(self, app: ASGIApp, backend: Backend, access: Access) -> None:
        self._app, self._backend, self._access = app, backend, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(GUARDED_PATHS):
            if self._access is Access.PRIVATE:  # spares it the hop to a thread
                scope["project"] = DEFAULT_PROJECT
            else:
                scope["project"] = await run_in_threadpool(admit, self._backend, self._access, scope)
            receive = self._limit(receive, scope)
        await self._app(scope, receive, send)

    def _limit(self, receive: Receive, scope: Scope) -> Receive:
        headers = Headers(scope=scope)
        is_multipart = headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit = _UPLOAD_LIMITS.get(scope["path"] if is_multipart else "", "max_text_mb")
        check_size(self._backend.settings, limit, "The request", int(headers.get("content-length", 0)))
        received_bytes = 0

        async def limited() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            check_size(self._backend.settings, limit, "The request", received_bytes)
            return message

        return limited
