"""The user's files, as the parts of a request."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from vidsg_core.errors import InvalidInput, NotFound, VidsgError
from vidsg_core.files.vocabularies import read_vocabulary
from vidsg_core.schemas.api.jobs import FailedVideo, JobVideo
from vidsg_core.schemas.api.videos import Video
from vidsg_core.schemas.manifest import BadEntry, ManifestEntry
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import BUILTIN_VOCABULARIES

FilePath = str | os.PathLike[str]
# A built-in one's name, a JSON file, or the thing itself.
VocabularySource = FilePath | Vocabulary | None


@dataclass(frozen=True)
class ListedVideo:
    """A file, with what a manifest says about it."""

    file: Path
    entry: ManifestEntry


LocalVideo = FilePath | BinaryIO | ListedVideo
VideoSource = LocalVideo | Video


def list_videos(paths: Iterable[FilePath]) -> list[LocalVideo | FailedVideo]:
    """The paths in order, with each manifest or folder replaced by its videos."""
    from vidsg_core.files.manifests import is_manifest, load_manifest, manifest_root  # loads FFmpeg

    videos: list[LocalVideo | FailedVideo] = []
    for given in paths:
        path = Path(given)
        if not (is_manifest(path.name) or (given and os.path.isdir(path))):  # noqa: PTH112 (never raises)
            videos.append(given)
            continue
        try:
            videos += [
                failure_of(entry.video, InvalidInput(entry.reason))
                if isinstance(entry, BadEntry)
                else ListedVideo(manifest_root(path) / entry.video, entry)
                for entry in load_manifest(path)
            ]
        except InvalidInput as error:
            videos.append(failure_of(given, error))
    return videos


def path_of(video: VideoSource) -> str:
    """As the user gave it. Bytes of a file name that are not UTF-8 cannot go into JSON, and are replaced."""
    if isinstance(video, Video):
        return video.path
    if isinstance(video, ListedVideo):
        return path_of(video.entry.video)
    path = video if isinstance(video, str | os.PathLike) else getattr(video, "name", None)
    return os.fsencode(path).decode(errors="replace") if isinstance(path, str | os.PathLike) else "video"


def failure_of(video: VideoSource, error: VidsgError) -> FailedVideo:
    path = path_of(video)
    return FailedVideo(video=JobVideo(id=None, name=PurePath(path).name, path=path), error=error.to_problem())


def open_file(path: FilePath) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InvalidInput(f"{path_of(path)} cannot be read: {error.strerror}.") from error


@contextmanager
def file_part(file: FilePath | BinaryIO) -> Iterator[tuple[str, BinaryIO]]:
    name = PurePath(path_of(file)).name
    if isinstance(file, str | os.PathLike):
        with open_file(file) as opened:
            yield name, opened
    else:
        yield name, file


@contextmanager
def video_form(video: VideoSource, **fields: Any) -> Iterator[dict[str, Any]]:
    """The arguments of a request that streams a file, or names a stored video."""
    metadata = fields.pop("metadata", None)
    if isinstance(video, Video):
        yield {"data": fields | {"video_id": video.id}, "files": {}}
        return
    fields["path"] = path_of(video)
    if isinstance(video, ListedVideo):
        metadata = metadata or video.entry.metadata
        video = video.file
    with file_part(video) as part:
        yield {
            "data": fields | {"metadata": json.dumps(metadata) if metadata else None},
            "files": {"video": part},
        }


def load_vocabulary(source: VocabularySource) -> str | Vocabulary | None:
    if source is None or isinstance(source, Vocabulary):
        return source
    if isinstance(source, str) and source in BUILTIN_VOCABULARIES:
        return source
    if not Path(source).exists():
        names = " and ".join(BUILTIN_VOCABULARIES)
        raise NotFound(f"The vocabulary {path_of(source)} is not a file, and the built-in ones are {names}.")
    with open_file(source) as file:
        return read_vocabulary(file.read(), path_of(source))


def vocabulary_field(source: VocabularySource) -> str | None:
    vocabulary = load_vocabulary(source)
    return vocabulary.model_dump_json(exclude_none=True) if isinstance(vocabulary, Vocabulary) else vocabulary
