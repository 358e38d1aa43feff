"""Text as people save and type it."""

import json
import re

from pydantic import ValidationError

from vidsg_core.errors import InvalidInput
from vidsg_core.wording import deepest_faults, describe_fault

# Hours and the fraction are optional: 1:02:03,5 and 02:03.
CLOCK_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"


def decode_text(content: bytes, name: str) -> str:
    """UTF-8 or UTF-16, with every line ending in a line feed. Older encodings cannot be told from each other."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{name} is not UTF-8 at line {line}. Save it again as UTF-8 (in Excel, CSV UTF-8)."
        ) from None
    if "\0" in text:
        raise InvalidInput(f"{name} is not a text file. Save it as text in UTF-8.")
    return re.sub(r"\r*\n|\r", "\n", text)


def clock_to_seconds(clock: str) -> float:
    parts = clock.replace(",", ".").split(":")
    return round(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))), 3)


def read_time(text: str) -> float:
    """Seconds, from a number or a clock time."""
    text = text.strip().removesuffix("s").strip()
    if re.fullmatch(CLOCK_TIME, text):
        return clock_to_seconds(text)
    if re.fullmatch(r"-?(\d{1,9}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text):
        return float(text)
    raise ValueError(f"{text!r} is not seconds like 4.5 or a time like 1:02:03.5")


def fold_key(key: str) -> str:
    """ "Start (s)" and "start_s" are one name."""
    return "_".join(re.findall(r"[^\W_]+", key.lower()))


def describe_error(error: Exception) -> str:
    """One line, with the place of the first fault where pydantic knows it."""
    if not isinstance(error, ValidationError):
        return str(error).rstrip(".")
    fault = deepest_faults(error.errors()[:20])[0]
    return describe_fault(fault, fault["loc"])
