"""The cues of subtitle files and tracks, as captions."""

import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from pysubs2 import SSAEvent, SSAFile
from pysubs2.formats.subrip import SubripFormat

from vidsg_core.errors import InvalidInput
from vidsg_core.files.text import CLOCK_TIME, clock_to_seconds
from vidsg_core.schemas.captions import Caption

_TIMING = re.compile(rf"^[ \t]*({CLOCK_TIME})(?:[ \t]*-+>[ \t]*|,(?=\S+[ \t]*$))({CLOCK_TIME})", re.MULTILINE)
_MARKUP = re.compile(r"<rt\b[^<]*(?:</rt>)?|</?[a-zA-Z][^<>]*>|<[\d:.]+>")
_ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_ADJACENT_S = 0.1


class _BlockFormat(SubripFormat):
    """SRT, WebVTT and SBV differ only in their timing lines, and real files bend each one's rules."""

    class TIMESTAMP:
        @staticmethod
        def findall(line: str) -> Sequence[str]:
            return timing.groups() if (timing := _TIMING.match(line)) else ()

    @staticmethod
    def timestamp_to_ms(groups: Sequence[str]) -> int:
        return round(clock_to_seconds(str(groups)) * 1000)


def has_cues(text: str) -> bool:
    return text.lstrip().startswith("WEBVTT") or _is_ass(text) or bool(_TIMING.search(text))


def read_cues(text: str, name: str) -> list[Caption]:
    return captions_from_events(_ass_events(text, name) if _is_ass(text) else _block_events(text, name))


def captions_from_events(events: Iterable[SSAEvent]) -> list[Caption]:
    """Plain text in order of time. A line that rolls on into the next cue is read once."""
    captions: list[Caption] = []
    shown: list[str] = []
    shown_until_s = 0.0
    for event in sorted((event for event in events if event.is_text), key=lambda event: event.start):
        start_s, end_s = event.start / 1000, event.end / 1000
        plain = html.unescape(_MARKUP.sub("", event.plaintext))
        lines = [" ".join(line.split()) for line in plain.split("\n") if line.strip()]
        if not lines:
            continue
        repeated = _overlap(shown, lines) if start_s <= shown_until_s + _ADJACENT_S else 0
        if repeated < len(lines):
            captions.append(Caption(text=" ".join(lines[repeated:]), start_s=start_s, end_s=end_s))
        else:
            captions[-1].end_s = max(end_s, shown_until_s)
        shown, shown_until_s = lines, end_s
    return captions


def _overlap(earlier: list[str], later: list[str]) -> int:
    """How many lines both end one cue and begin the next."""
    return next((count for count in range(len(later), 0, -1) if earlier[-count:] == later[:count]), 0)


def _is_ass(text: str) -> bool:
    return bool(re.search(r"^\[(script info|events)\]", text, re.MULTILINE | re.IGNORECASE))


def _block_events(text: str, name: str) -> Iterator[SSAEvent]:
    for number, line in enumerate(text.split("\n"), 1):
        if re.match(r"\s*-?\d+:\S*\s*-->", line) and not _TIMING.match(line):
            raise InvalidInput(f"{name}, line {number}: {line.strip()!r} is not a start and an end time.")
    cues = SSAFile()
    _BlockFormat.from_file(cues, io.StringIO(text), "srt", keep_html_tags=True)
    is_webvtt = text.lstrip().startswith("WEBVTT")
    for cue in cues:
        if is_webvtt:  # What follows a blank line is a note, or the name of the next cue.
            cue.text = re.split(r"\\N\s*\\N", cue.text)[0]
        yield cue


def _ass_events(text: str, name: str) -> Iterator[SSAEvent]:
    """pysubs2 assumes the usual ten fields, but a file's `Format` line may list others."""
    names = _ASS_FIELDS.split(",")
    for number, line in enumerate(text.split("\n"), 1):
        kind, _, values = line.strip().partition(":")
        if kind.lower() == "format" and values.lower().endswith("text"):
            names = [field.strip() for field in values.lower().split(",")]
        elif kind.lower() == "dialogue":
            fields = dict(zip(names, values.split(",", len(names) - 1), strict=False))
            try:
                start, end = (_ass_time_ms(fields[key]) for key in ("start", "end"))
                yield SSAEvent(start, end, fields["text"])
            except (KeyError, ValueError) as error:
                raise InvalidInput(f"{name}, line {number}: the dialogue lacks its times or text.") from error


def _ass_time_ms(clock: str) -> int:
    """Older files put a colon before the hundredths."""
    return round(1000 * clock_to_seconds(re.sub(r"(\d+:\d+:\d+):", r"\1.", clock)))
