"""A language or vision model on any server that speaks OpenAI's chat API."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, Json, SecretStr, ValidationError
from pydantic_settings import NoDecode

from vidsg_core.errors import InvalidInput, Unavailable
from vidsg_core.progress import Progress
from vidsg_core.settings import EnvironmentSettings
from vidsg_platform.storage import Storage

CACHE_PREFIX = "cache/llm"

Messages = list[dict[str, Any]]
Item = TypeVar("Item")
Result = TypeVar("Result")
Reply = TypeVar("Reply", bound=BaseModel)


class LlmSettings(EnvironmentSettings):
    llm_url: str | None = Field(None, description="The API's base, such as `http://localhost:8080/v1`.")
    llm_model: str | None = Field(None, description="The model that parses captions.")
    llm_vision_model: str | None = Field(None, description="The model that describes frames.")
    llm_api_key: SecretStr | None = None
    llm_concurrency: int = Field(4, ge=1, description="Requests in flight, per job.")
    llm_retries: int = Field(4, ge=0, description="After a lost connection, a timeout, a 429 or a 5xx.")
    llm_timeout_s: float = Field(120, gt=0)
    llm_request: Annotated[Json[dict[str, Any]] | None, NoDecode] = Field(
        None, description="JSON laid over each request; null removes a field."
    )


class Llm:
    """One job's use of a model. `counts` has its requests, cache hits and tokens."""

    def __init__(self, settings: LlmSettings, model: str | None, cache: Storage | None = None) -> None:
        from openai import OpenAI  # slow to import, and most runs have no LLM

        if not settings.llm_url or not model:
            raise InvalidInput("No LLM is configured: set both VIDSG_LLM_URL and VIDSG_LLM_MODEL for the workers.")
        address = urlsplit(settings.llm_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InvalidInput("VIDSG_LLM_URL must be an http or https address, such as http://localhost:8080/v1.")
        # Always given: left out, the client would send OPENAI_API_KEY to whichever server this is.
        self._key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else "no-key"
        self._client = OpenAI(
            base_url=settings.llm_url,
            api_key=self._key,
            max_retries=settings.llm_retries,
            timeout=settings.llm_timeout_s,
        )
        self._server = f"The LLM server at {address.netloc.rpartition('@')[2]}"
        self._settings, self._model, self._cache = settings, model, cache
        self._lock = threading.Lock()
        self.counts: Counter[str] = Counter()

    def ask_text(self, messages: Messages, *, max_tokens: int, temperature: float = 0, seed: int = 0) -> str | None:
        """None when the reply is empty."""
        request = {"messages": messages, "max_tokens": max_tokens, "temperature": temperature, "seed": seed}
        return self._ask(request, lambda text: text.strip() or None)

    def ask(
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
        return self._ask(request | {"response_format": {"type": "json_schema", "json_schema": schema}}, read)

    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
    ) -> list[Result]:
        """`work` on each item, a few at a time. A failure or a cancellation drops what has not begun."""
        pool = ThreadPoolExecutor(self._settings.llm_concurrency)
        results: list[Result] = []
        try:
            progress(stage, 0, len(items))
            # The first goes alone: it finds a wrong setting with one request, and warms the server's cache.
            results += map(work, items[:1])
            for result in pool.map(work, items[1:]):
                results.append(result)
                progress(stage, len(results), len(items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return results

    def _ask(self, request: dict[str, Any], read: Callable[[str], Result | None]) -> Result | None:
        merged = request | (self._settings.llm_request or {})
        request = {name: value for name, value in merged.items() if value is not None}
        identity = json.dumps([self._settings.llm_url, self._model, request], sort_keys=True)
        key = f"{CACHE_PREFIX}/{hashlib.sha256(identity.encode()).hexdigest()}"
        with suppress(FileNotFoundError):
            if self._cache and (result := read(self._cache.read(key).decode())) is not None:
                self._count(llm_cache_hits=1)
                return result
        text = self._send(request)
        result = read(text)
        if result is None:
            self._count(llm_unusable_replies=1)
        elif self._cache:
            self._cache.write(key, text.encode())
        return result

    def _send(self, request: dict[str, Any]) -> str:
        import openai

        try:
            completion = self._client.chat.completions.create(
                model=self._model, messages=request["messages"], extra_body=request
            )
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise Unavailable(
                f"{self._server} refused the key ({error.status_code}): check VIDSG_LLM_API_KEY."
            ) from None
        except openai.APITimeoutError:
            raise Unavailable(f"{self._server} did not answer within VIDSG_LLM_TIMEOUT_S.") from None
        except openai.APIConnectionError:
            raise Unavailable(f"{self._server} cannot be reached: check VIDSG_LLM_URL.") from None
        except openai.APIStatusError as error:
            # A server that has answered before objects to this one request: too long, say, or filtered.
            if error.status_code in (400, 413, 422) and self._has_answered:
                return ""
            reason = error.message.replace(self._key, "***")[:300]
            raise Unavailable(f"{self._server} failed for the model {self._model!r}: {reason}") from None
        except json.JSONDecodeError:
            completion = None
        if completion is None or not getattr(completion, "choices", None):
            raise Unavailable(f"{self._server} did not answer with a chat completion: check VIDSG_LLM_URL.")
        usage = completion.usage
        self._count(
            llm_requests=1,
            llm_prompt_tokens=(usage and usage.prompt_tokens) or 0,
            llm_completion_tokens=(usage and usage.completion_tokens) or 0,
        )
        return completion.choices[0].message.content or ""

    @property
    def _has_answered(self) -> bool:
        return self.counts["llm_requests"] + self.counts["llm_cache_hits"] > 0

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.counts.update(amounts)
