"""Text as people save and type it."""

import re

from pydantic import ValidationError

from vidsg_core.errors import InvalidInput
from vidsg_core.wording import deepest_faults, describe_fault

# Hours and the fraction are optional: 1:02:03,5 and 02:03.
CLOCK_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
# What no Western European text holds, and what other encodings look like when they are read as Windows-1252.
_NOT_WINDOWS_1252 = re.compile(
    rb"""
      [\xc2-\xc5\xce-\xd1\xd7-\xd9][\x80-\xbf]                    # UTF-8's letters
    | [\xe0-\xf4](?![\x85\x91-\x97\xa0\xab\xbb])[\x80-\xbf]{2}    # its signs, but no letter before a quotation mark
    | [\xa1-\xff]{4}                                              # a word in another alphabet
    | [\x82\x83][\x80-\xff][\x82\x83]                             # Japanese
    | [a-z][\xa3\xa5\xaf\xb3\xb9\xbe\xbf][a-z]                    # Central European letters, which would be signs
    """,
    re.VERBOSE,
)


def decode_text(content: bytes, name: str) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252, with every line ending in a line feed."""
    from bs4 import UnicodeDammit  # Most commands read no text file.

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise InvalidInput(f"{name} is not a text file. Save it as text in UTF-8.")
    if not str(decoded.original_encoding or "utf").startswith("utf"):
        foreign = _NOT_WINDOWS_1252.search(content)
        if foreign or decoded.original_encoding != "windows-1252":
            raise InvalidInput(f"{name} is not UTF-8{_first_stray_byte(content)}. Save it again as UTF-8.")
    return re.sub(r"\r*\n|\r", "\n", text)


def _first_stray_byte(content: bytes) -> str:
    before = re.split("[\udc80-\udcff]", content.decode(errors="surrogateescape"), maxsplit=1)[0]
    return f" at line {before.count(chr(10)) + 1}"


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
