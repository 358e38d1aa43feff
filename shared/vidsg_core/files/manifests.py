"""Manifests: which videos there are, and what is said of each."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field

from vidsg_core.errors import InvalidInput
from vidsg_core.files.captions import ReadFile
from vidsg_core.files.columns import field_of, read_row
from vidsg_core.files.kinds import is_json_file
from vidsg_core.files.rows import json_rows, table_rows
from vidsg_core.files.text import decode_text, describe_error
from vidsg_core.schemas.manifest import BadEntry, Entries, ManifestEntry
from vidsg_core.urls import is_url

Note = Callable[[str], None]


@dataclass
class _Leftovers:
    """The names of fields that were not read as the user may have meant. Dictionaries keep them in order."""

    kept: dict[str, None] = field(default_factory=dict)
    varying: dict[str, None] = field(default_factory=dict)
    ignored: dict[str, None] = field(default_factory=dict)

    def report(self, name: str, note: Note) -> None:
        for keys, fate in (
            (self.kept, "kept as metadata, and not read as captions or times"),
            (self.varying, "a video has several values, and only the first is kept"),
            (self.ignored, "not used"),
        ):
            if keys:
                note(f"{name}: {fate}: {', '.join(keys)}.")


def is_manifest(name: str) -> bool:
    return is_json_file(name) or name.lower().endswith((".csv", ".tsv"))


def read_manifest(content: bytes, name: str, read_file: ReadFile | None = None, note: Note = lambda _: None) -> Entries:
    """One entry a video, in order: rows that name the same video are merged. `note` hears of what was not read."""
    text = decode_text(content, name)
    if is_json_file(name) or text.lstrip().startswith(("{", "[")):
        rows = json_rows(text, name)
    else:
        rows = table_rows(text, name, lambda column: field_of(column) == "video")
    entries: Entries = []
    by_video: dict[str, ManifestEntry] = {}
    leftovers = _Leftovers()
    for row in rows:
        try:
            entry, kept, ignored = read_row(row, read_file)
        except (ValueError, InvalidInput) as error:
            video = next((str(value) for key, value in row.fields if field_of(key) == "video"), "")
            entries.append(BadEntry(video=video, reason=f"{name}, {row.place}: {describe_error(error)}."))
            continue
        leftovers.kept |= dict.fromkeys(kept)
        leftovers.ignored |= dict.fromkeys(ignored)
        first = by_video.setdefault(entry.video if is_url(entry.video) else posixpath.normpath(entry.video), entry)
        if first is entry:
            entries.append(entry)
        else:
            differing = (key for key, value in entry.metadata.items() if first.metadata.get(key, value) != value)
            leftovers.varying |= dict.fromkeys(differing)
            first.absorb(entry)
    if not entries:
        raise InvalidInput(f"{name} lists no videos.")
    leftovers.report(name, note)
    return entries
