"""HTTP to a gateway, with safe retries and typed errors."""

import asyncio
import os
import time
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from vidsg.embedded import run_embedded
from vidsg_core.errors import InvalidInput, Unavailable, VidsgError
from vidsg_core.schemas.api.common import Page, Problem
from vidsg_core.schemas.api.jobs import Job

Reply = TypeVar("Reply", bound=BaseModel)

_TIMEOUT = httpx2.Timeout(600, connect=10)
_TRANSIENT_STATUSES = (429, 502, 503, 504)
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 5.0


class Connection:
    def __init__(self, url: str | None, api_key: str | None, retry_s: float) -> None:
        self.url = url or os.environ.get("VIDSG_URL") or None
        self.retry_s = retry_s
        self._has_answered = False
        self._embedded = ExitStack()
        self.socket_path: Path | None = None
        self.api_key = ""
        if self.url is None:
            self.socket_path = self._embedded.enter_context(run_embedded())
            transport = httpx2.AsyncHTTPTransport(uds=str(self.socket_path), verify=False)
            self._http = httpx2.AsyncClient(base_url="http://localhost", transport=transport, timeout=_TIMEOUT)
            return
        self.api_key = api_key = (api_key or os.environ.get("VIDSG_API_KEY", "")).strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise InvalidInput("The API key holds characters that no key has.")
        if not self.url.lower().startswith(("http://", "https://")):
            raise InvalidInput(f"The server's URL is {self.url!r}, but must start with http:// or https://.")
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        try:
            self._http = httpx2.AsyncClient(base_url=self.url, headers=headers, timeout=_TIMEOUT)
        except httpx2.InvalidURL as error:
            raise InvalidInput(f"The server's URL {self.url!r} is malformed: {error}.") from error

    async def close(self) -> None:
        with self._embedded:
            await self._http.aclose()

    async def call(self, reply: type[Reply], method: str, route: str, **request: Any) -> Reply:
        async with self.open(method, route, **request) as response:
            content = await response.aread()
        try:
            return reply.model_validate_json(content)
        except ValidationError as error:
            raise Unavailable(f"{self._name} does not answer {route} as this version of vidsg does.") from error

    async def send(self, method: str, route: str, **request: Any) -> None:
        async with self.open(method, route, **request):
            pass

    async def submit(self, route: str, **request: Any) -> Job:
        """Start a job. The key makes a retry find the same job."""
        headers = {"Prefer": "respond-async", "Idempotency-Key": uuid.uuid4().hex}
        return await self.call(Job, "POST", route, headers=headers, **request)

    async def download(self, route: str, output: BinaryIO, **params: Any) -> Job | None:
        """If a worker must first make the file, nothing is written, and this gives its job."""
        async with self.open("GET", route, params=params, headers={"Prefer": "respond-async"}) as response:
            if response.status_code == httpx2.codes.ACCEPTED:
                return Job.model_validate_json(await response.aread())
            async for chunk in response.aiter_bytes():
                output.write(chunk)
        return None

    async def list_all(self, page_type: type[Page[Reply]], route: str, **params: Any) -> AsyncIterator[Reply]:
        while True:
            page = await self.call(page_type, "GET", route, params=params)
            for item in page.items:
                yield item
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    @asynccontextmanager
    async def open(
        self,
        method: str,
        route: str,
        *,
        params: Mapping[str, Any] | None = None,
        data: Mapping[str, Any] | None = None,
        retry: bool = True,
        accept_status: int | None = None,
        **content: Any,
    ) -> AsyncIterator[httpx2.Response]:
        """A successful response, unread. `retry=False` is for a request that must not take effect twice."""
        request = self._http.build_request(method, route, params=_given(params), data=_given(data), **content)
        try:
            response = await self._send_patiently(request, self.retry_s if retry else 0)
            try:
                if not (response.is_success or response.status_code == accept_status):
                    raise self._error_of(response.status_code, await response.aread())
                yield response
            finally:
                await response.aclose()
        except httpx2.RequestError as error:
            raise Unavailable(f"{self._name} cannot be reached: {str(error) or type(error).__name__}.") from error

    async def _send_patiently(self, request: httpx2.Request, retry_s: float) -> httpx2.Response:
        deadline: float | None = None
        pause_s = _FIRST_PAUSE_S
        while True:
            try:
                response = await self._http.send(request, stream=True)
            except httpx2.TransportError:
                # A server that has never answered is more likely mistyped than restarting.
                deadline = deadline or time.monotonic() + (retry_s if self._has_answered else min(retry_s, 1))
                if time.monotonic() >= deadline:
                    raise
            else:
                self._has_answered = True
                deadline = deadline or time.monotonic() + retry_s
                if response.status_code not in _TRANSIENT_STATUSES or time.monotonic() >= deadline:
                    return response
                await response.aclose()
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def _error_of(self, status: int, content: bytes) -> VidsgError:
        try:
            return VidsgError.from_problem(Problem.model_validate_json(content))
        except ValidationError:  # from a proxy, or from another program at this address
            return Unavailable(f"{self._name} answered {status} {httpx2.codes.get_reason_phrase(status)}.")

    @property
    def _name(self) -> str:
        return str(self._http.base_url.copy_with(userinfo=b"")) if self.url else "The embedded gateway"


def _given(fields: Mapping[str, Any] | None) -> dict[str, Any] | None:
    return {name: value for name, value in (fields or {}).items() if value is not None} or None
