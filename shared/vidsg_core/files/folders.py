"""The videos of a folder or an archive, with the caption files that lie beside them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from vidsg_core.errors import InvalidInput
from vidsg_core.files.captions import ReadFile, read_caption_file
from vidsg_core.files.kinds import is_caption_file, is_media_file
from vidsg_core.files.text import describe_error
from vidsg_core.schemas.manifest import BadEntry, Entries, ManifestEntry


def is_visible(path: str) -> bool:
    """Not one of the files that an operating system or a tool leaves behind."""
    is_hidden = any(part.startswith((".", "__MACOSX")) and part not in (".", "..") for part in path.split("/"))
    return not is_hidden and path.rpartition("/")[2].lower() not in ("thumbs.db", "desktop.ini")


def caption_files_of(videos: Iterable[str], paths: Iterable[str]) -> dict[str, list[str]]:
    """For each video, its caption files among `paths`. `a.srt`, `a.en.srt` and `a.mp4.srt` all describe `a.mp4`."""
    stems = {video: _stem(video) for video in videos}
    known, by_stem = set(stems.values()), defaultdict(list)
    for path in sorted(filter(is_caption_file, paths)):
        stem = _stem(path)
        has_language = re.search(r"\.[a-z]{2}[a-z\d]?(-\w+)?$", stem)
        by_stem[_stem(stem) if stem not in known and (has_language or is_media_file(stem)) else stem].append(path)
    return {video: by_stem[stem] for video, stem in stems.items()}


def read_folder(paths: Iterable[str], read_file: ReadFile) -> tuple[Entries, list[str]]:
    """The videos among `paths`, and the files that are neither videos nor their captions."""
    visible = sorted(filter(is_visible, paths))
    described = caption_files_of(filter(is_media_file, visible), visible)
    used = {*described, *(path for files in described.values() for path in files)}
    entries = [describe_video(video, files, read_file) for video, files in described.items()]
    return entries, [path for path in visible if path not in used]


def describe_video(video: str, caption_files: list[str], read_file: ReadFile) -> ManifestEntry | BadEntry:
    try:
        captions = [caption for path in caption_files for caption in read_caption_file(path, read_file)]
        return ManifestEntry(video=video, captions=captions)
    except (ValueError, InvalidInput) as error:
        return BadEntry(video=video, reason=f"{describe_error(error)}.")


def note_unused(place: str, paths: list[str]) -> list[str]:
    if not paths:
        return []
    return [f"{place}: not used, being neither a video nor a caption file named as one: {', '.join(paths)}."]


def _stem(path: str) -> str:
    return path.lower().rpartition(".")[0] or path.lower()
