"""Matching the files of a batch with its manifest, and storing each. A bad one fails alone."""

import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from functools import partial

from fastapi import UploadFile

from vidsg_core.errors import InvalidInput, TooLarge
from vidsg_core.files.kinds import is_caption_file, is_media_file
from vidsg_core.files.manifests import is_manifest, read_folder, read_manifest
from vidsg_core.schemas.manifest import BadEntry, ManifestEntry
from vidsg_core.settings import Settings
from vidsg_gateway.archives import OpenFile, open_archive
from vidsg_gateway.caller import Caller
from vidsg_gateway.forms import BatchForm, name_of
from vidsg_gateway.limits import read_text_file
from vidsg_gateway.submission import Item
from vidsg_gateway.uploads import store_video
from vidsg_platform.jobs.failures import explained

Listed = tuple[ManifestEntry | BadEntry, OpenFile | None]


def _normal(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _leaves_folder(path: str) -> bool:
    return _normal(path).startswith(("/", "../"))


class _SentFiles:
    """A manifest's paths are looked up here, and never on the server's disk."""

    def __init__(self, settings: Settings, files: list[tuple[str, OpenFile]]) -> None:
        self._settings = settings
        self.files = [(_normal(path), open_file) for path, open_file in files]
        self._by_name = defaultdict(list)
        for path, open_file in self.files:
            self._by_name[posixpath.basename(path)].append((path, open_file))

    def find(self, path: str, *, exact: bool) -> OpenFile | None:
        """Unless `exact`, leading folders may differ: curl sends only a file's name."""
        path = _normal(path)
        namesakes = [] if exact and _leaves_folder(path) else self._by_name[posixpath.basename(path)]
        found = [open_file for sent, open_file in namesakes if sent == path]
        if not found and not exact:
            found = [f for sent, f in namesakes if path.endswith(f"/{sent}") or sent.endswith(f"/{path}")]
        return found[0] if len(found) == 1 else None

    def read(self, path: str, *, folder: str = "", exact: bool = True) -> bytes:
        open_file = self.find(posixpath.join(folder, path), exact=exact)
        if open_file is None:
            raise KeyError(path)
        with open_file() as file:
            file.seek(0)
            return read_text_file(self._settings, file, path)


def store_batch(caller: Caller, form: BatchForm) -> tuple[list[Item], int]:
    """An item for each video, and the number of videos that were sent but that no manifest line names."""
    with ExitStack() as stack:
        if form.archive:
            members = stack.enter_context(open_archive(caller.settings, form.archive.file, name_of(form.archive)))
            sent = _SentFiles(caller.settings, list(members.items()))
        else:
            sent = _SentFiles(caller.settings, [_part(upload) for upload in form.video + form.captions])
        listed = list(_list_videos(caller.settings, form, sent))
        if not listed:
            raise InvalidInput("The batch holds no videos or pictures.")
        named = {open_file for _, open_file in listed}
        unlisted = sum(is_media_file(path) and _is_visible(path) and f not in named for path, f in sent.files)
        return [_store(caller, entry, open_file, form.dataset) for entry, open_file in listed], unlisted


def _part(upload: UploadFile) -> tuple[str, OpenFile]:
    return name_of(upload), lambda: nullcontext(upload.file)


def _is_visible(path: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in path.split("/"))


def _list_videos(settings: Settings, form: BatchForm, sent: _SentFiles) -> Iterator[Listed]:
    paths = [path for path, _ in sent.files]
    if form.manifest:
        name = name_of(form.manifest)
        entries = read_manifest(
            read_text_file(settings, form.manifest.file, name), name, partial(sent.read, exact=False)
        )
        claims = Counter(sent.find(entry.video, exact=False) for entry in entries if isinstance(entry, ManifestEntry))
        for entry in entries:
            yield entry, sent.find(entry.video, exact=claims[sent.find(entry.video, exact=False)] > 1)
    elif form.archive and (manifest := _choose_manifest(paths)):
        folder = posixpath.dirname(manifest)
        for entry in read_manifest(sent.read(manifest), manifest, partial(sent.read, folder=folder)):
            yield entry, sent.find(posixpath.join(folder, entry.video), exact=True)
    elif form.archive:
        yield from ((entry, sent.find(entry.video, exact=True)) for entry in read_folder(paths, sent.read))
        for path in filter(_leaves_folder, paths):
            if path.startswith("../"):  # read_folder takes it for a hidden file
                yield ManifestEntry(video=path), None
    else:
        described = {entry.video: entry for entry in read_folder(paths, sent.read)}
        stems = tuple(path.rpartition(".")[0] + "." for path in described)
        for path, open_file in sent.files[: len(form.video)]:
            if not (is_caption_file(path) and path.startswith(stems)):
                yield described.get(path) or ManifestEntry(video=path), open_file


def _choose_manifest(paths: list[str]) -> str | None:
    # Cameras and downloaders leave a JSON file of their own beside each video.
    stems = (path.rpartition(".")[0] for path in filter(is_media_file, paths))
    others = {stem + suffix for stem in stems for suffix in (".json", ".info.json")}
    found = [p for p in paths if is_manifest(p) and _is_visible(p) and p not in others and "vocabulary" not in p]
    depth = min((path.count("/") for path in found), default=0)
    found = [path for path in found if path.count("/") == depth]
    named = [p for p in found if posixpath.basename(p).lower().startswith(("manifest.", "captions."))] or found
    if len(named) > 1:
        raise InvalidInput(
            f"The archive has several files that could be its manifest ({', '.join(named[:5])}). "
            "Name one `manifest`, or send it as the field `manifest`."
        )
    return named[0] if named else None


def _store(caller: Caller, entry: ManifestEntry | BadEntry, open_file: OpenFile | None, dataset: str) -> Item:
    try:
        if isinstance(entry, BadEntry):
            raise InvalidInput(entry.reason)
        if open_file is None and _leaves_folder(entry.video):
            raise InvalidInput(f"The path {entry.video} leads outside the batch.")
        if open_file is None:
            raise InvalidInput(
                f"{entry.video} is not among the files sent, or several could be it. "
                "With curl, `;filename=PATH` sends a file under its path."
            )
        with open_file() as file, explained():
            video, _ = store_video(caller, file, entry, dataset, replace_captions=True)
        return Item(video.id, video.path)
    except (InvalidInput, TooLarge) as error:
        return Item(None, _storable(entry.video), type(error)(_storable(str(error))))


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
