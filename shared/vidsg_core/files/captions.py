"""Caption files and subtitle tracks, and how their times are fitted to a video."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from vidsg_core.errors import InvalidInput
from vidsg_core.files.cues import has_cues, read_cues
from vidsg_core.files.text import decode_text
from vidsg_core.schemas.captions import Caption
from vidsg_core.urls import file_name

SpanFault = Literal["clamped", "reversed", "outside"]
# Given a path relative to a manifest or a folder. Raises OSError or KeyError when there is no such file.
ReadFile = Callable[[str], bytes]


def read_caption_text(content: bytes, name: str) -> list[Caption]:
    """Cues with their times; a `.txt` file without any has one caption a line."""
    text = decode_text(content, name)
    if has_cues(text):
        return read_cues(text, name)
    if text.strip() and name != "-" and not file_name(name).lower().endswith(".txt"):
        raise InvalidInput(f"{name} has no SRT, WebVTT, ASS or SBV cues. Name it .txt if it is plain captions.")
    return [Caption(text=" ".join(line.split())) for line in text.split("\n") if line.strip()]


def read_caption_file(path: str, read_file: ReadFile | None) -> list[Caption]:
    if read_file:
        with suppress(OSError, KeyError):
            return read_caption_text(read_file(path), path)
    raise ValueError(f"the caption file {path} is missing")


def fit_span(caption: Caption, duration_s: float) -> tuple[tuple[float, float] | None, SpanFault | None]:
    """The part of a caption's span that lies in the video, and what was wrong with the span.

    One that overruns is clamped. One that is reversed or empty is no hint, so the caption counts as
    untimed. One wholly outside the video describes none of it, so the caption is left unplaced.
    """
    if (caption.start_s is None and caption.end_s is None) or duration_s == 0:
        return None, None
    start_s = caption.start_s or 0.0
    end_s = duration_s if caption.end_s is None else caption.end_s
    if caption.end_s is not None and end_s <= start_s:
        return None, "reversed"
    if start_s >= duration_s or end_s <= 0:
        return None, "outside"
    span = max(0.0, start_s), min(duration_s, end_s)
    return span, None if span == (start_s, end_s) else "clamped"
