"""The user's files, as the parts of a request."""

import json
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

from vidsg.locations import STANDARD_INPUT, FilePath, open_file, open_file_async, origin_of, read_text_bytes, shown
from vidsg_core.errors import InvalidInput, NotFound, TooLarge, VidsgError
from vidsg_core.files.vocabularies import read_vocabulary
from vidsg_core.schemas.api.jobs import FailedVideo, JobVideo
from vidsg_core.schemas.api.videos import Video
from vidsg_core.schemas.manifest import BadEntry, ManifestEntry
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.urls import file_name, is_url
from vidsg_core.vocabulary.builtin import BUILTIN_VOCABULARIES

__all__ = ["open_file"]

# A built-in one's name, a JSON file, or the thing itself.
VocabularySource = FilePath | Vocabulary | dict[str, Any] | None


@dataclass(frozen=True)
class ListedVideo:
    """A file, with what a manifest says about it."""

    file: FilePath
    entry: ManifestEntry


LocalVideo = FilePath | BinaryIO | ListedVideo
VideoSource = LocalVideo | Video


def list_videos(paths: Iterable[LocalVideo | FailedVideo], *, merge: bool = False) -> list[LocalVideo | FailedVideo]:
    """The paths in order, with each manifest or folder replaced by its videos.

    With `merge`, a file that is listed several times comes once, with all that is said of it.
    """
    from vidsg.listing import read_listing  # loads the readers of subtitles

    videos: list[LocalVideo | FailedVideo] = []
    first_entries: dict[object, ManifestEntry] = {}
    for given in paths:
        try:
            listing = read_listing(given) if isinstance(given, str | os.PathLike) else None
        except (InvalidInput, TooLarge) as error:
            videos.append(failure_of(cast(FilePath, given), error))
            continue
        if listing is None:
            videos.append(given)
        for listed in listing or []:
            if isinstance(listed, BadEntry):
                videos.append(failure_of(listed.video, InvalidInput(listed.reason)))
                continue
            file, entry = listed
            if merge and (first := first_entries.setdefault(origin_of(file) or file, entry)) is not entry:
                first.absorb(entry)
            else:
                videos.append(ListedVideo(file, entry))
    return videos


def path_of(video: VideoSource) -> str:
    if isinstance(video, Video):
        return video.path
    if isinstance(video, ListedVideo):
        return path_of(video.entry.video)
    path = video if isinstance(video, str | os.PathLike) else getattr(video, "name", None)
    return shown(path) if isinstance(path, str | os.PathLike) else "video"


def failure_of(video: VideoSource, error: VidsgError) -> FailedVideo:
    path = path_of(video)
    return FailedVideo(video=JobVideo(id=None, name=file_name(path), path=path), error=error.to_problem())


@asynccontextmanager
async def file_part(file: FilePath | BinaryIO) -> AsyncIterator[tuple[str, BinaryIO]]:
    name = file_name(path_of(file)) or "upload"
    if isinstance(file, str | os.PathLike):
        with await open_file_async(file) as opened:
            yield name, opened
    else:
        yield name, file


def entry_part(entry: ManifestEntry) -> tuple[str, bytes]:
    return "entry.json", entry.model_dump_json().encode()


@asynccontextmanager
async def video_form(video: VideoSource, *, with_entry: bool = False, **fields: Any) -> AsyncIterator[dict[str, Any]]:
    """The arguments of a request that streams a file, or names a stored video."""
    files: dict[str, Any] = {}
    if not isinstance(video, Video):
        fields["path"] = path_of(video)
    if isinstance(video, ListedVideo):
        if with_entry:
            files["entry"] = entry_part(video.entry)
        else:
            fields["metadata"] = video.entry.metadata | (fields.get("metadata") or {})
        video = video.file
    fields["metadata"] = json.dumps(fields["metadata"]) if fields.get("metadata") else None
    if isinstance(video, Video):
        yield {"data": fields | {"video_id": video.id}, "files": files}
        return
    async with file_part(video) as part:
        origin = origin_of(video) if isinstance(video, str | os.PathLike) else None
        yield {"data": fields | {"origin": origin}, "files": files | {"video": part}}


def load_vocabulary(source: VocabularySource) -> str | Vocabulary | None:
    if source is None or isinstance(source, Vocabulary):
        return source
    if isinstance(source, dict):
        return read_vocabulary(json.dumps(source).encode(), "given")
    if isinstance(source, str) and source in BUILTIN_VOCABULARIES:
        return source
    if not (is_url(source) or source == STANDARD_INPUT or Path(source).exists()):
        names = " and ".join(BUILTIN_VOCABULARIES)
        raise NotFound(f"The vocabulary {path_of(source)} is not a file, and the built-in ones are {names}.")
    return read_vocabulary(read_text_bytes(source), path_of(source))


def vocabulary_field(source: VocabularySource) -> str | None:
    vocabulary = load_vocabulary(source)
    return vocabulary.model_dump_json(exclude_none=True) if isinstance(vocabulary, Vocabulary) else vocabulary
