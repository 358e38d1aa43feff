"""Manifests: which videos there are, and what is said of each."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vidsg_core.errors import InvalidInput
from vidsg_core.files.captions import read_caption_text
from vidsg_core.files.kinds import is_caption_file, is_json_file, is_media_file
from vidsg_core.files.rows import Row, json_rows, table_rows
from vidsg_core.files.text import CLOCK_TIME, clock_to_seconds, decode_text, describe_error, fold_key
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.manifest import BadEntry, ManifestEntry

Entries = list[ManifestEntry | BadEntry]
# Given a path relative to the manifest. Raises OSError or KeyError when there is no such file.
ReadFile = Callable[[str], bytes]

_SPELLINGS = {
    "video": "video|image|path|file|(video|image|file)_?(path|file|name)",
    "captions": r"(captions?|sentences?|descriptions?|text|subtitles)(_?\d+|_file)?",
    "start_s": "start(_?(s|sec|seconds|time))?",
    "end_s": "end(_?(s|sec|seconds|time))?",
    **{name: name for name in ("metadata", "frames", "time_s", "objects", "relations", "model_written")},
}
_TEXTS = TypeAdapter(list[str])


def is_manifest(name: str) -> bool:
    return is_json_file(name) or name.lower().endswith((".csv", ".tsv"))


def manifest_root(path: Path) -> Path:
    """The folder that the paths of a manifest, or of a folder read as one, are relative to."""
    return path if path.is_dir() else path.parent


def load_manifest(path: Path) -> Entries:
    """A manifest or a folder on this machine, with missing videos as bad entries."""
    root = manifest_root(path)

    def read_file(relative: str) -> bytes:
        return (root / relative).read_bytes()

    if path.is_dir():
        entries = read_folder((p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_file()), read_file)
        if not entries:
            raise InvalidInput(f"The folder {path} holds no videos or pictures.")
        return entries
    try:
        entries = read_manifest(path.read_bytes(), str(path), read_file)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from error
    return [
        entry
        if isinstance(entry, BadEntry) or os.path.isfile(root / entry.video)  # noqa: PTH113 (never raises)
        else BadEntry(video=entry.video, reason=f"{path} names {entry.video}, but there is no such file.")
        for entry in entries
    ]


def read_manifest(content: bytes, name: str, read_file: ReadFile | None = None) -> Entries:
    """One entry a video, in order: rows that name the same video are merged."""
    text = decode_text(content, name)
    if is_json_file(name) or text.lstrip().startswith(("{", "[")):
        rows = json_rows(text, name)
    else:
        rows = table_rows(text, name, lambda column: _field_of(column) == "video")
    entries: Entries = []
    by_video: dict[PurePosixPath, ManifestEntry] = {}
    for row in rows:
        try:
            entry = _read_row(row, read_file)
        except (ValueError, InvalidInput) as error:
            video = next((str(value) for key, value in row.fields if _field_of(key) == "video"), "")
            entries.append(BadEntry(video=video, reason=f"{name}, {row.place}: {describe_error(error)}."))
            continue
        first = by_video.setdefault(PurePosixPath(entry.video), entry)
        if first is entry:
            entries.append(entry)
        else:
            first.captions += entry.captions
            first.frames += entry.frames
            first.metadata = entry.metadata | first.metadata
    if not entries:
        raise InvalidInput(f"{name} lists no videos.")
    return entries


def read_folder(paths: Iterable[str], read_file: ReadFile) -> Entries:
    """The videos among `paths`. `a.srt`, `a.en.srt` and `a.mp4.srt` all describe `a.mp4`."""
    visible = sorted(p for p in paths if not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(p).parts))
    videos = list(filter(is_media_file, visible))
    stems = {_stem(video) for video in videos}
    caption_files = defaultdict(list)
    for path in filter(is_caption_file, visible):
        stem = _stem(path)
        is_tagged = stem not in stems and re.search(r"\.[a-z]{2}[a-z\d]?(-\w+)?$", stem)
        caption_files[_stem(stem) if is_tagged else stem].append(path)
    entries: Entries = []
    for video in videos:
        try:
            captions = [c for path in caption_files[_stem(video)] for c in _read_caption_file(path, read_file)]
            entries.append(ManifestEntry(video=video, captions=captions))
        except (ValueError, InvalidInput) as error:
            entries.append(BadEntry(video=video, reason=f"{describe_error(error)}."))
    return entries


def _stem(path: str) -> str:
    return path.lower().rpartition(".")[0]


def _field_of(key: str) -> str | None:
    return next((field for field, names in _SPELLINGS.items() if re.fullmatch(names, fold_key(key))), None)


def _sort_fields(pairs: Iterable[tuple[str, Any]]) -> tuple[dict[str, Any], list[Any], dict[str, Any]]:
    """Known fields by their proper names, everything that is a caption, and the user's own fields."""
    known: dict[str, Any] = {}
    captions: list[Any] = []
    others: dict[str, Any] = {}
    # A field's proper name wins over another spelling of it.
    for key, value in sorted(pairs, key=lambda pair: fold_key(pair[0]) != "video"):
        field = _field_of(key)
        if value in (None, "") or not key:
            continue
        if field == "captions":
            captions += value if isinstance(value, list) else [value]
        elif field and field not in known:
            known[field] = value
        else:
            others[key] = value
    return known, captions, others


def _read_row(row: Row, read_file: ReadFile | None) -> ManifestEntry:
    if row.fault:
        raise ValueError(row.fault)
    known, said, others = _sort_fields(row.fields)
    if not isinstance(known.get("video"), str):
        raise ValueError("`video` must give the path of a file")
    for key in () if said else others:
        if get_close_matches(fold_key(key), ["captions"], cutoff=0.75):
            raise ValueError(f"there is no field {key!r}: write `captions`")
    frames = known.get("frames", [])
    if "relations" in known:  # a line of a truth file
        frames = [{key: known[key] for key in ("time_s", "objects", "relations") if key in known}]
    entry = ManifestEntry(
        video=known["video"].strip().replace("\\", "/"),
        captions=[caption for value in said for caption in _read_captions(value, known, read_file)],
        frames=frames,
        metadata=known.get("metadata", {}),
    )
    entry.metadata = others | entry.metadata
    return entry


def _read_captions(value: Any, fields: dict[str, Any], read_file: ReadFile | None) -> list[Caption]:
    """A caption is an object with its text and times, the name of a caption file, or text."""
    if isinstance(value, dict):
        fields, texts, _ = _sort_fields(value.items())
        if not texts and "text" not in value:
            raise ValueError("a caption has no `text`")
        return [caption for text in texts for caption in _read_captions(text, fields, read_file)]
    if not isinstance(value, str):
        raise ValueError(f"a caption must be text, not {value!r}")
    if is_caption_file(value.strip()):
        return _read_caption_file(value.strip().replace("\\", "/"), read_file)
    texts = [value]
    with suppress(ValidationError):
        texts = _TEXTS.validate_json(value)  # a list in one cell of a table
    start_s, end_s = (_read_seconds(fields.get(key), key) for key in ("start_s", "end_s"))
    model_written = fields.get("model_written", False)
    return [
        Caption(text=" ".join(text.split()), start_s=start_s, end_s=end_s, model_written=model_written)
        for text in texts
        if text.strip()
    ]


def _read_caption_file(path: str, read_file: ReadFile | None) -> list[Caption]:
    if read_file:
        with suppress(OSError, KeyError):
            return read_caption_text(read_file(path), path)
    raise ValueError(f"the caption file {path} is missing")


def _read_seconds(value: Any, field: str) -> float | None:
    if value is None:
        return None
    text = str(value).removesuffix("s").strip()
    if re.fullmatch(CLOCK_TIME, text):
        return clock_to_seconds(text)
    if re.fullmatch(r"-?(\d{1,9}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?", text):
        return float(text)
    raise ValueError(f"{field} is {value!r}, but must be seconds like 4.5 or a time like 1:02:03.5")
