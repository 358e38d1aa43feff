"""Text as people save and type it."""

import re

from pydantic import ValidationError

from vidsg_core.errors import InvalidInput

# Hours and the fraction are optional: 1:02:03,5 and 02:03.
CLOCK_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"


def decode_text(content: bytes, name: str) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252, with every line ending in a line feed."""
    from bs4 import UnicodeDammit  # Most commands read no text file.

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InvalidInput(f"{name} is not a text file. Save it as text in UTF-8.")
    return re.sub(r"\r*\n|\r", "\n", text)


def clock_to_seconds(clock: str) -> float:
    parts = clock.replace(",", ".").split(":")
    return round(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))), 3)


def fold_key(key: str) -> str:
    """ "Start (s)" and "start_s" are one name."""
    return "_".join(re.findall(r"[^\W_]+", key.lower()))


def describe_error(error: Exception) -> str:
    """One line, with the place of the first fault where pydantic knows it."""
    if not isinstance(error, ValidationError):
        return str(error).rstrip(".")
    # Of a union's faults, the deepest belongs to the alternative that was meant.
    first = error.errors()[0]
    fault = max((e for e in error.errors() if e["loc"][:1] == first["loc"][:1]), key=lambda e: len(e["loc"]))
    place = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    message = fault["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
