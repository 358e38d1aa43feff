"""What the columns or fields of one row of a manifest mean."""

import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from vidsg_core.files.captions import ReadFile, read_caption_file
from vidsg_core.files.kinds import is_caption_file
from vidsg_core.files.rows import Row
from vidsg_core.files.text import fold_key, read_time
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.manifest import ManifestEntry
from vidsg_core.urls import file_name, is_url

_UNIT = "(_?(time|timestamp))?(_?(s|secs?|seconds))?"
_FRAME_FIELDS = ("time_s", "objects", "relations", "actions")
_TIME_FIELDS = ("start_s", "end_s")
_SPELLINGS = {
    "video": "video|image|path|file|url|(video|image|file)_?(path|file|name|url)",
    "captions": r"(captions?|sentences?|descriptions?|narrations?|text|subtitles)(_?\d+|_file)?",
    "absent": r"absent(_?\d+)?",
    "start_s": f"(start|begin){_UNIT}",
    "end_s": f"(end|stop|finish){_UNIT}",
    **{name: name for name in ("metadata", "frames", "model_written", *_FRAME_FIELDS)},
}
# Columns that are the captions in a table that has no others.
_LABELS = "labels?|actions?|activity|class|annotation"
_TEXTS = TypeAdapter(list[str])


class ReadRow(NamedTuple):
    entry: ManifestEntry
    kept: list[str]  # the user's own fields, which became metadata
    ignored: list[str]


class _Fields(NamedTuple):
    known: dict[str, Any]  # by their proper names; `captions` and `absent` are lists
    others: dict[str, Any]


@lru_cache(1024)
def field_of(key: str) -> str | None:
    return next((field for field, names in _SPELLINGS.items() if re.fullmatch(names, fold_key(key))), None)


def read_row(row: Row, read_file: ReadFile | None) -> ReadRow:
    """Raises ValueError or InvalidInput for a row that cannot be used."""
    if row.fault:
        raise ValueError(row.fault)
    known, others = _sort_fields(row.fields)
    if not isinstance(known.get("video"), str):
        raise ValueError("`video` must give the path of a file")
    if not any(field_of(key) == "captions" for key, _ in row.fields):
        known["captions"] = _take_label(known, others)
    for key in () if known["captions"] else others:
        if get_close_matches(fold_key(key), ["captions"], cutoff=0.75):
            raise ValueError(f"there is no field {key!r}: write `captions`")
    frames, frame = known.get("frames", []), {key: known[key] for key in _FRAME_FIELDS if key in known}
    if "relations" in frame or {"objects", "actions"} <= frame.keys():  # a line of a truth file
        frames = [*frames, frame] if isinstance(frames, list) else frames
    else:
        others |= frame
    ignored: list[str] = []
    if not any(isinstance(value, str) and not _names_caption_file(value) for value in known["captions"]):
        ignored += [f"{key} (there is no caption text beside it)" for key in _TIME_FIELDS if key in known]
    entry = ManifestEntry(
        video=_read_path(known["video"]),
        captions=[caption for value in known["captions"] for caption in _captions(value, known, read_file, ignored)],
        absent=[activity for value in known["absent"] for activity in _activities(value)],
        frames=frames,
        metadata=known.get("metadata", {}),
    )
    entry.metadata = others | entry.metadata
    return ReadRow(entry, list(others), ignored)


def _sort_fields(pairs: Iterable[tuple[str, Any]]) -> _Fields:
    known: dict[str, Any] = {"captions": [], "absent": []}
    others: dict[str, Any] = {}
    # `video` wins over its other spellings, and a URL beside a file only says where that came from.
    for key, value in sorted(pairs, key=lambda pair: (fold_key(pair[0]) != "video", "url" in fold_key(pair[0]))):
        field = field_of(key)
        if value in (None, ""):
            continue
        if field in ("captions", "absent"):
            known[field] += value if isinstance(value, list) else [value]
        elif field and field not in known:
            known[field] = value
        else:
            key = key or "unnamed column"
            others[f"{key} {len(others) + 1}" if key in others else key] = value
    _take_other_times(known, others)
    return _Fields(known, others)


def _take_other_times(known: dict[str, Any], others: dict[str, Any]) -> None:
    """Times in milliseconds, and a duration in place of an end."""
    for key in list(others):
        name, _, unit = fold_key(key).rpartition("_")
        if unit in ("ms", "milliseconds") and (field := field_of(name)) in _TIME_FIELDS and field not in known:
            known[field] = _read_seconds(others.pop(key), key) / 1000
    durations = [key for key in others if re.fullmatch(f"duration{_UNIT}", fold_key(key))]
    if durations and "start_s" in known and "end_s" not in known:
        duration_s = _read_seconds(others.pop(durations[0]), durations[0])
        known["end_s"] = round(_read_seconds(known["start_s"], "start_s") + duration_s, 6)


def _take_label(known: dict[str, Any], others: dict[str, Any]) -> list[str]:
    """A label in words. A class's number says nothing that could be read."""
    for fields in (others, known):
        for key, value in fields.items():
            if re.fullmatch(_LABELS, fold_key(key)) and isinstance(value, str) and re.search(r"[^\W\d]{2}", value):
                return [fields.pop(key).replace("_", " ")]
    return []


def _read_path(text: str) -> str:
    return text.strip() if is_url(text.strip()) else text.strip().replace("\\", "/")


def _names_caption_file(text: str) -> bool:
    return is_caption_file(file_name(text.strip()))


def _captions(value: Any, fields: dict[str, Any], read_file: ReadFile | None, ignored: list[str]) -> list[Caption]:
    """A caption is an object with its text and times, the name of a caption file, or text."""
    if isinstance(value, dict):
        fields, unread = _sort_fields(value.items())
        if not fields["captions"] and "text" not in value:
            raise ValueError("a caption has no `text`")
        unread |= {
            key: None for key in value if field_of(key) not in (None, "captions", "model_written", *_TIME_FIELDS)
        }
        ignored += [f"a caption's {key}" for key in unread]
        return [caption for text in fields["captions"] for caption in _captions(text, fields, read_file, ignored)]
    if not isinstance(value, str):
        raise ValueError(f"a caption must be text, not {value!r:.80}")
    if _names_caption_file(value):
        return read_caption_file(_read_path(value), read_file)
    start_s, end_s = (_read_seconds(fields[key], key) if key in fields else None for key in _TIME_FIELDS)
    model_written = fields.get("model_written", False)
    return [Caption(text=text, start_s=start_s, end_s=end_s, model_written=model_written) for text in _texts(value)]


def _activities(value: Any) -> list[str]:
    if not isinstance(value, str):
        raise ValueError(f'`absent` must list activities such as "stirring", not {value!r:.80}')
    return [part.strip() for text in _texts(value) for part in re.split("[,;|]", text) if part.strip()]


def _texts(cell: str) -> list[str]:
    texts = [cell]
    with suppress(ValidationError):
        texts = _TEXTS.validate_json(cell)  # a list in one cell of a table
    return [" ".join(text.split()) for text in texts if text.strip()]


def _read_seconds(value: Any, field: str) -> float:
    with suppress(ValueError):
        return read_time(str(value))
    raise ValueError(f"{field} is {value!r:.80}, but must be seconds like 4.5 or a time like 1:02:03.5")
