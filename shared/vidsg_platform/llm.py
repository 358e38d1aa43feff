"""One job's use of a language or vision model: many questions at a time, cached and counted."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from vidsg_core.errors import InvalidInput, Unavailable
from vidsg_core.progress import Progress
from vidsg_platform.chat import ChatServer, Completion, LlmSettings, Refused, server_name
from vidsg_platform.storage import Storage

CACHE_PREFIX = "cache/llm"
# Added to the limit for a model that has spent it on thinking, which the API counts with the answer.
THINKING_TOKENS = 4096
_REPORT_EVERY_S = 0.5

Messages = list[dict[str, Any]]
Request = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")
Reply = TypeVar("Reply", bound=BaseModel)


class Llm:
    """Questions are asked from inside `map`. `counts` has the requests, cache hits and tokens."""

    _server: ChatServer

    def __init__(self, settings: LlmSettings, model: str | None, cache: Storage | None = None) -> None:
        if not settings.llm_url or not model:
            raise InvalidInput("No LLM is configured: set both VIDSG_LLM_URL and VIDSG_LLM_MODEL for the workers.")
        server_name(settings)
        self._settings, self._model, self._cache = settings, model, cache
        self._accepted: Request | None = None  # the last request that the server had nothing against
        self._thinking_tokens = 0
        self.counts: Counter[str] = Counter()

    def fingerprint(self, request: Request | None = None) -> str:
        """Of all that a reply depends on."""
        identity = [self._settings.llm_url, self._model, self._as_configured(request or {})]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    def map(
        self, work: Callable[[Item], Awaitable[Result]], items: Sequence[Item], stage: str, progress: Progress
    ) -> list[Result]:
        """`work` on each item, a few at a time. A failure or a cancellation ends the requests under way."""
        results: dict[int, Result] = {}
        waiting = enumerate(items)

        async def take_items(most: int | None = None) -> None:
            for index, item in islice(waiting, most):
                results[index] = await work(item)

        async def watch(tasks: set[asyncio.Task[None]]) -> None:
            try:
                while tasks:
                    progress(stage, len(results), len(items))
                    ended, _ = await asyncio.wait(tasks, timeout=_REPORT_EVERY_S, return_when=asyncio.FIRST_EXCEPTION)
                    for task in ended:
                        task.result()
                    tasks -= ended
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

        async def run() -> None:
            self._server = ChatServer(self._settings, self._model)
            try:
                # The first goes alone: it finds a wrong setting with one request, and warms the server's cache.
                await watch({asyncio.create_task(take_items(1))})
                await watch({asyncio.create_task(take_items()) for _ in range(self._settings.llm_concurrency)})
            finally:
                await self._server.close()

        asyncio.run(run())
        progress(stage, len(items), len(items))
        return [results[index] for index in range(len(items))]

    async def ask_text(self, messages: Messages, *, max_tokens: int) -> str | None:
        """None when the reply is empty."""
        request = {"messages": messages, "max_tokens": max_tokens, "temperature": 0, "seed": 0}
        return await self._ask(request, lambda text: text or None)

    async def ask(
        self, messages: Messages, shape: type[Reply], *, max_tokens: int, temperature: float = 0, seed: int = 0
    ) -> Reply | None:
        """None when the reply does not fit `shape`, which must require every field and forbid others."""

        def read(text: str) -> Reply | None:
            # Servers that ignore the schema let the model put a code fence or a remark around the object.
            with suppress(ValidationError):
                return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
            return None

        schema = {"name": shape.__name__, "schema": shape.model_json_schema(), "strict": True}
        request = {"messages": messages, "max_tokens": max_tokens, "temperature": temperature, "seed": seed}
        return await self._ask(request | {"response_format": {"type": "json_schema", "json_schema": schema}}, read)

    async def _ask(self, request: Request, read: Callable[[str], Result | None]) -> Result | None:
        key = f"{CACHE_PREFIX}/{self.fingerprint(request)}"
        with suppress(FileNotFoundError):
            stored = await asyncio.to_thread(self._cache.read, key) if self._cache else b""
            if (result := read(stored.decode())) is not None:
                self.counts["llm_cache_hits"] += 1
                return result
        text = await self._answer(request)
        result = read(text)
        if result is None:
            self.counts["llm_unusable_replies"] += 1
        elif self._cache:
            await asyncio.to_thread(self._cache.write, key, text.encode())
        return result

    async def _answer(self, request: Request) -> str:
        """Empty when the server refuses this request alone: as too long, say, or filtered."""
        try:
            spare_tokens = self._thinking_tokens
            completion = await self._send(request)
            if completion.is_cut_off and (completion.has_thought or not completion.text) and not spare_tokens:
                self._thinking_tokens = THINKING_TOKENS
                completion = await self._send(request)
        except Refused:
            # A bad key or an empty account gets the same status from some servers, for any request at all.
            first_example = request | {"messages": request["messages"][:2]}
            if self._accepted is None and first_example == request:
                raise
            await self._send(self._accepted or first_example)
            return ""
        if completion.is_cut_off and not completion.text:
            raise Unavailable(
                f"{self._server.name} reached its limit on tokens before the model {self._model!r} began to answer. "
                'Raise "max_tokens" or lower "reasoning_effort" in VIDSG_LLM_REQUEST.'
            )
        return completion.text

    async def _send(self, request: Request) -> Completion:
        limit = {"max_tokens": request["max_tokens"] + self._thinking_tokens}
        completion = await self._server.complete(self._as_configured(request | limit))
        self._accepted = request
        self.counts.update(
            llm_requests=1,
            llm_prompt_tokens=completion.prompt_tokens,
            llm_completion_tokens=completion.completion_tokens,
        )
        return completion

    def _as_configured(self, request: Request) -> Request:
        merged = request | (self._settings.llm_request or {})
        return {name: value for name, value in merged.items() if value is not None}
