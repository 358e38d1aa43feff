"""Who may call, and how much they may send. Both are decided before the body is read."""

import ipaddress
from enum import Enum, auto
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidsg_core.errors import Forbidden, Unauthorized
from vidsg_gateway.limits import SizeLimit, check_size
from vidsg_platform.db.keys import any_key_exists, project_of_key
from vidsg_platform.db.tables import DEFAULT_PROJECT
from vidsg_platform.jobs.backend import Backend

GUARDED_PATHS = ("/v1/", "/metrics")


class Access(Enum):
    PRIVATE = auto()  # a socket that only its own user can open
    LOOPBACK = auto()  # needs no key until one has been made
    NETWORK = auto()


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class AccessMiddleware:
    def __init__(self, app: ASGIApp, backend: Backend, access: Access) -> None:
        self._app, self._backend, self._access = app, backend, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(GUARDED_PATHS):
            headers = Headers(scope=scope)
            is_private = self._access is Access.PRIVATE
            scope["project"] = DEFAULT_PROJECT if is_private else await run_in_threadpool(self._admit, headers)
            receive = self._limit(receive, headers)
        await self._app(scope, receive, send)

    def _admit(self, headers: Headers) -> str:
        """The caller's project."""
        database = self._backend.database
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            if project := project_of_key(database, secret.strip()):
                return project
            raise Unauthorized("The API key is unknown, or has been revoked.")
        if any_key_exists(database):
            raise Unauthorized("An API key is needed: send `Authorization: Bearer KEY`, or set VIDSG_API_KEY.")
        if self._access is Access.NETWORK:
            raise Unauthorized("There is no API key yet. Make the first on the server, with `vidsg keys create`.")
        self._refuse_other_sites(headers)
        return DEFAULT_PROJECT

    def _refuse_other_sites(self, headers: Headers) -> None:
        """A web page can send requests to localhost, from its own origin or under a name that it controls."""
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            is_local = is_loopback(urlsplit(f"//{host}").hostname)
        except ValueError:
            is_local = False
        if "forwarded" in headers or "x-forwarded-for" in headers:
            raise Forbidden("A request through a proxy needs an API key. Make one with `vidsg keys create`.")
        if not is_local:
            raise Forbidden(f"Without an API key, the host must be localhost, not {host!r}.")
        if origin is not None and origin not in (f"http://{host}", *self._backend.settings.allowed_origins):
            raise Forbidden(f"The origin {origin!r} may not call without an API key. See VIDSG_ALLOWED_ORIGINS.")

    def _limit(self, receive: Receive, headers: Headers) -> Receive:
        # Files go to disk as they arrive; any other body is held in memory.
        is_upload = headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit: SizeLimit = "max_upload_mb" if is_upload else "max_text_mb"
        check_size(self._backend.settings, limit, "The request", int(headers.get("content-length", 0)))
        received_bytes = 0

        async def limited() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            check_size(self._backend.settings, limit, "The request", received_bytes)
            return message

        return limited
