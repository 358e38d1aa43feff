"""The messages of a live feed's WebSocket. Pictures are binary messages, and all else is JSON."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from vidsg_core.schemas.api.common import Name, Problem
from vidsg_core.schemas.api.work import VocabularyChoice
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.given import MAX_ZONES, Zone
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_core.schemas.training import DEFAULT_FPS, DEFAULT_MODEL


class WatchRequest(Options):
    """The client's first message."""

    model: Name = DEFAULT_MODEL
    vocabulary: VocabularyChoice = None
    fps: float = Field(DEFAULT_FPS, ge=0.01, le=60)
    min_score: float | None = Field(None, gt=0, le=1)
    zones: list[Zone] = Field([], max_length=MAX_ZONES)
    api_key: str | None = Field(None, repr=False, description="For browsers, which cannot send the header.")


class End(BaseModel):
    """From the client: there are no more pictures."""

    type: Literal["end"]


class Ready(BaseModel):
    """The server can take another picture."""

    type: Literal["ready"] = "ready"


class LiveFrame(FrameGraph):
    type: Literal["frame"] = "frame"
    skipped: int = Field(0, description="How many sampled frames just before this one were not looked at.")


class LiveEvent(Event):
    """When it starts, `end_s` and `score` are those known so far."""

    type: Literal["event_started", "event_ended"]


class Failure(BaseModel):
    type: Literal["error"] = "error"
    error: Problem


ServerMessage = Annotated[Ready | LiveFrame | LiveEvent | Failure, Field(discriminator="type")]
SERVER_MESSAGE: TypeAdapter[ServerMessage] = TypeAdapter(ServerMessage)
