"""Requests to a server that speaks OpenAI's chat API, and what its answers mean."""

import json
import re
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, Json, SecretStr
from pydantic_settings import NoDecode

from vidsg_core.errors import InvalidInput, Unavailable
from vidsg_core.settings import EnvironmentSettings

_SENT_HEADERS = {"host", "authorization", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_THOUGHTS = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)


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


class Refused(Unavailable):
    """The server objects to the request, or with the same status to the key or the account."""


class Completion(NamedTuple):
    text: str  # without the model's thinking
    is_cut_off: bool  # by the limit on tokens
    has_thought: bool
    prompt_tokens: int
    completion_tokens: int


class ChatServer:
    """Belongs to one event loop, and must be closed in it."""

    def __init__(self, settings: LlmSettings, model: str) -> None:
        import openai  # slow to import, and most runs have no LLM

        # Always given: left out, the client would send OPENAI_API_KEY to whichever server this is.
        self._key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else "no-key"
        self._client = openai.AsyncOpenAI(
            base_url=settings.llm_url,
            api_key=self._key,
            default_headers={"Authorization": f"Bearer {self._key}"},
            max_retries=settings.llm_retries,
            timeout=settings.llm_timeout_s,
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"request": [_drop_other_headers]}),
        )
        self._model, self.name = model, server_name(settings)

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: dict[str, Any]) -> Completion:
        import openai

        try:
            body = await self._client.post("/chat/completions", body={"model": self._model} | request, cast_to=bytes)
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise Unavailable(f"{self.name} refused the key ({error.status_code}): check VIDSG_LLM_API_KEY.") from None
        except openai.APITimeoutError:
            raise Unavailable(f"{self.name} did not answer within VIDSG_LLM_TIMEOUT_S.") from None
        except openai.APIConnectionError:
            raise Unavailable(f"{self.name} cannot be reached: check VIDSG_LLM_URL.") from None
        except openai.APIStatusError as error:
            kind = Refused if error.status_code in (400, 413, 422) else Unavailable
            reason = error.message.replace(self._key, "***")[:300]
            raise kind(f"{self.name} failed for the model {self._model!r}: {reason}") from None
        try:
            return _completion(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Unavailable(f"{self.name} did not answer with a chat completion: check VIDSG_LLM_URL.") from None


def server_name(settings: LlmSettings) -> str:
    """For messages, so without any password."""
    address = urlsplit(settings.llm_url or "")
    if address.scheme not in ("http", "https") or not address.hostname:
        raise InvalidInput("VIDSG_LLM_URL must be an http or https address, such as http://localhost:8080/v1.")
    return f"The LLM server at {address.netloc.rpartition('@')[2]}"


async def _drop_other_headers(request: Any) -> None:
    """The client adds headers from OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like, which are another server's."""
    for name in set(request.headers) - _SENT_HEADERS:
        del request.headers[name]


def _completion(body: dict[str, Any]) -> Completion:
    choice, usage = body["choices"][0], body.get("usage") or {}
    content = choice["message"].get("content") or ""
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    written = "".join(part["text"] for part in parts if part.get("type") == "text")
    text = _THOUGHTS.sub("", written)
    thoughts = (
        text != written,
        any(part.get("type") == "thinking" for part in parts),
        choice["message"].get("reasoning_content"),
        (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
    )
    return Completion(
        text="" if choice.get("finish_reason") == "content_filter" else text.strip(),
        is_cut_off=choice.get("finish_reason") == "length",
        has_thought=any(thoughts),
        prompt_tokens=usage.get("prompt_tokens") or 0,
        completion_tokens=usage.get("completion_tokens") or 0,
    )
