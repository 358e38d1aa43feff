"""The videos that a manifest or a folder stands for. What is there but not used is logged by name."""

import logging
import os
import re
from pathlib import Path

from vidsg.locations import STANDARD_INPUT, FilePath, beside, open_file, read_text_bytes, shown
from vidsg_core.errors import InvalidInput
from vidsg_core.fetch import list_s3_folder
from vidsg_core.files.folders import note_unused, read_folder
from vidsg_core.files.manifests import is_manifest, read_manifest
from vidsg_core.schemas.manifest import BadEntry, Entries, ManifestEntry
from vidsg_core.urls import file_name, is_url

Listing = list[tuple[FilePath, ManifestEntry] | BadEntry]

_ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_ARCHIVE_START = re.compile(rb"PK\x03\x04|\x1f\x8b|BZh|\xfd7zXZ|.{257}ustar", re.DOTALL)
# A byte-order mark, or text with no control character in it: every video and picture has one near its start.
_TEXT_START = re.compile(rb"\xff\xfe|\xfe\xff|(?!YUV4MPEG|P[1-7]\s)[^\x00-\x08\x0e-\x1f]+$")

logger = logging.getLogger("vidsg")


def is_archive(location: FilePath) -> bool:
    if location == STANDARD_INPUT:
        return bool(_ARCHIVE_START.match(_start_of(location)))
    return file_name(os.fspath(location)).lower().endswith(_ARCHIVE_ENDINGS)


def read_listing(location: FilePath) -> Listing | None:
    """Each video's place with its entry, or None when the location is itself a video."""
    text = os.fspath(location)
    if text.startswith("s3://") and text.endswith("/"):
        return _read_folder(text, list_s3_folder(text))
    if not is_url(text) and text and os.path.isdir(text):  # noqa: PTH112 (never raises)
        root = Path(text)
        return _read_folder(root, [path.relative_to(root).as_posix() for path in root.rglob("*") if not path.is_dir()])
    if _TEXT_START.match(_start_of(location)) if location == STANDARD_INPUT else is_manifest(file_name(text)):
        return _read_manifest(location)
    return None


def _start_of(location: FilePath) -> bytes:
    with open_file(location) as file:
        return file.read(512)


def _read_folder(root: str | Path, paths: list[str]) -> Listing:
    by_shown = {shown(path): root / path if isinstance(root, Path) else root + path for path in paths}
    entries, unused = read_folder(by_shown, lambda path: read_text_bytes(by_shown[path]))
    if not entries:
        raise InvalidInput(f"The folder {shown(root)} holds no videos or pictures.")
    for note in note_unused(shown(root), unused):
        advice = " A manifest is read when it is named in the command." if any(map(is_manifest, unused)) else ""
        logger.warning("%s%s", note, advice)
    return [entry if isinstance(entry, BadEntry) else (by_shown[entry.video], entry) for entry in entries]


def _read_manifest(manifest: FilePath) -> Listing:
    def read_file(path: str) -> bytes:
        return read_text_bytes(beside(manifest, path))

    name = "standard input" if manifest == STANDARD_INPUT else shown(manifest)
    entries: Entries = read_manifest(read_text_bytes(manifest), name, read_file, logger.warning)
    listing: Listing = []
    for entry in entries:
        if isinstance(entry, BadEntry):
            listing.append(entry)
        elif is_url(file := beside(manifest, entry.video)) or os.path.isfile(file):  # noqa: PTH113 (never raises)
            listing.append((file, entry))
        else:
            listing.append(
                BadEntry(video=entry.video, reason=f"{name} names {entry.video}, but there is no such file.")
            )
    return listing
