import re
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, Field

Item = TypeVar("Item")

MAX_NAME_CHARACTERS = 100


def check_name(name: str) -> str:
    """Of a data set, a model or a project. It is part of URLs and of files' names, so it is no path."""
    for is_broken, rule in (
        (not name.strip(" ."), "it needs something besides dots and spaces"),
        (len(name) > MAX_NAME_CHARACTERS, f"it may have at most {MAX_NAME_CHARACTERS} characters"),
        (re.search(r"[/\\]", name), "it may not hold a slash"),
        (re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", name), "it may not hold a tab, a line break or the like"),
        (name != name.strip(), "it may not begin or end with a space"),
    ):
        if is_broken:
            raise ValueError(f"{name!r:.110} is not a name: {rule}")
    return name


Name = Annotated[str, Field(examples=["kitchen"]), AfterValidator(check_name)]
Fps = Annotated[float, Field(ge=0.001, le=60, description="Frames sampled a second.")]
Seconds = Annotated[float, Field(ge=0, le=1e9)]


class FieldFault(BaseModel):
    pointer: str = Field(description="Where in the request, as a JSON Pointer.", examples=["#/fps"])
    detail: str


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = Field(examples=["urn:vidsg:problem:unreadable-media"])
    title: str = Field(examples=["Unreadable media"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["notes.mp4 is empty."])
    errors: list[FieldFault] = Field([], description="For a malformed request.", exclude_if=lambda errors: not errors)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Send it as `cursor` for the next page; null on the last.")


class Readiness(BaseModel):
    ready: bool
    checks: dict[str, str] = Field(
        description="`ok`, or what is wrong, for each part.",
        examples=[{"database": "ok", "broker": "ok", "storage": "ok", "trainer": "no worker is running"}],
    )
