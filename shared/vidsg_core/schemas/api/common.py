from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")

# Of a data set, a model or a project. It is part of URLs, so it has no slash and is no dot segment.
Name = Annotated[str, Field(max_length=100, pattern=r"^\w([\w .+@-]*[\w.+-])?$", examples=["kitchen"])]
Fps = Annotated[float, Field(ge=0.001, le=60, description="Frames sampled a second.")]
Seconds = Annotated[float, Field(ge=0, le=1e9)]


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = Field(examples=["urn:vidsg:problem:unreadable-media"])
    title: str = Field(examples=["Unreadable media"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["notes.mp4 is empty."])


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Send it as `cursor` for the next page; null on the last.")


class Readiness(BaseModel):
    ready: bool
    checks: dict[str, str] = Field(
        description="`ok`, or what is wrong, for each part.",
        examples=[{"database": "ok", "broker": "ok", "storage": "ok", "trainer": "no worker is running"}],
    )
