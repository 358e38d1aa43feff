"""Matching the files of a batch with its manifest, and storing each. A bad one fails alone."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from functools import cached_property, partial
from typing import NamedTuple

from fastapi import UploadFile
from sqlalchemy import select

from vidsg_core.errors import Forbidden, InvalidInput, TooLarge
from vidsg_core.fetch import resolve
from vidsg_core.files.folders import caption_files_of, describe_video, is_visible, note_unused, read_folder
from vidsg_core.files.kinds import is_caption_file, is_media_file
from vidsg_core.files.manifests import is_manifest, read_manifest
from vidsg_core.schemas.manifest import BadEntry, ManifestEntry
from vidsg_core.urls import file_name, is_url, without_secrets
from vidsg_gateway.batches.archives import OpenFile, open_archive
from vidsg_gateway.batches.manifests import choose_manifest
from vidsg_gateway.batches.sent_files import SentFiles, leaves_folder
from vidsg_gateway.caller import Caller
from vidsg_gateway.fetching import fetch
from vidsg_gateway.forms import BatchForm, name_of
from vidsg_gateway.limits import read_text_file
from vidsg_gateway.submission import Item
from vidsg_gateway.videos.identity import could_be_one_file, normal_path
from vidsg_gateway.videos.uploads import annotate_video, store_video
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.jobs.failures import explained

Listed = tuple[ManifestEntry | BadEntry, OpenFile | None]


class StoredBatch(NamedTuple):
    items: list[Item]
    notes: list[str]  # they name all that was sent but not used
    unlisted_count: int  # of the videos that no line of the manifest names


def add_batch(caller: Caller, form: BatchForm) -> StoredBatch:
    with ExitStack() as stack:
        name, files = "The batch", [_part(upload) for upload in form.video + form.captions]
        if form.archive or (form.url and not is_manifest(file_name(form.url))):
            name = name_of(form.archive) if form.archive else without_secrets(form.url or "")
            file = form.archive.file if form.archive else stack.enter_context(fetch(caller.settings, form.url or ""))
            files = stack.enter_context(open_archive(caller.settings, file, name))
        return _Batch(caller, form, SentFiles(caller.settings, files)).store(name)


def _part(upload: UploadFile) -> tuple[str, OpenFile]:
    return name_of(upload), lambda: nullcontext(upload.file)


class _Batch:
    def __init__(self, caller: Caller, form: BatchForm, sent: SentFiles) -> None:
        self._caller, self._form, self._sent = caller, form, sent
        self._captions_for_all = form.read_captions(caller.settings, form.captions_for_all)
        self._notes: list[str] = []
        self._video_ids: set[str] = set()

    def store(self, name: str) -> StoredBatch:
        listed = list(self._list_videos())
        if not listed:
            raise InvalidInput("The batch holds no videos or pictures.")
        used = self._sent.used | {open_file for _, open_file in listed}
        unused = sorted(path for path, open_file in self._sent.files if is_visible(path) and open_file not in used)
        if unlisted := [path for path in unused if is_media_file(path) and not leaves_folder(path)]:
            self._notes.append(f"{name}: not added, since the manifest does not name them: {', '.join(unlisted)}.")
        self._notes += note_unused(name, [path for path in unused if not is_media_file(path)])
        return StoredBatch([self._store(*video) for video in listed], list(map(_storable, self._notes)), len(unlisted))

    def _list_videos(self) -> Iterator[Listed]:
        form, sent, note = self._form, self._sent, self._notes.append
        if form.manifest:
            name = name_of(form.manifest)
            content = read_text_file(self._caller.settings, form.manifest.file, name)
            entries = read_manifest(content, name, partial(sent.read, exact=False), note)
            claims = Counter(sent.find(e.video, exact=False) for e in entries if isinstance(e, ManifestEntry))
            for entry in entries:
                yield entry, self._source(entry.video, exact=claims[sent.find(entry.video, exact=False)] > 1)
        elif (url := form.url) and is_manifest(file_name(url)):
            for entry in read_manifest(sent.read(url), file_name(url), lambda p: sent.read(resolve(url, p)), note):
                yield entry, self._source(resolve(url, entry.video), exact=True)
        elif form.video or form.captions:
            yield from self._list_parts()
        elif manifest := choose_manifest(sent):
            yield from self._list_archived_manifest(manifest)
        else:
            yield from ((e, sent.find(e.video, exact=True)) for e in read_folder(sent.paths, sent.read)[0])

    def _list_archived_manifest(self, manifest: str) -> Iterator[Listed]:
        sent, folder = self._sent, posixpath.dirname(manifest)
        described = caption_files_of(filter(is_media_file, sent.paths), sent.paths)
        for entry in read_manifest(
            sent.read(manifest), manifest, partial(sent.read, folder=folder), self._notes.append
        ):
            path = entry.video if is_url(entry.video) else normal_path(posixpath.join(folder, entry.video))
            if isinstance(entry, ManifestEntry) and not entry.captions:
                beside = describe_video(entry.video, described.get(path, []), sent.read)
                entry = (
                    beside if isinstance(beside, BadEntry) else entry.model_copy(update={"captions": beside.captions})
                )
            yield entry, self._source(path, exact=True)

    def _list_parts(self) -> Iterator[Listed]:
        """A caption file describes the video of its name that came with it, or else the stored one."""
        sent = self._sent
        videos = [file for file in sent.files[: len(self._form.video)] if not is_caption_file(file[0])]
        described = caption_files_of((path for path, _ in videos), sent.paths)
        yield from ((describe_video(path, described[path], sent.read), open_file) for path, open_file in videos)
        claimed = {path for files in described.values() for path in files}
        alone = [path for path in sent.paths if is_caption_file(path) and path not in claimed]
        if not alone:
            return
        owners = defaultdict(list)
        for name, files in caption_files_of(self._stored_by_name, map(file_name, alone)).items():
            for caption_name in set(files):
                owners[caption_name].append(name)
        for path in alone:
            sent.used.add(sent.find(path, exact=True))
            if not owners[file_name(path)]:
                reason = f"{path} is named as no video of this batch or of the data set {self._form.dataset}."
                yield BadEntry(video=path, reason=reason), None
            for name in owners[file_name(path)]:
                yield describe_video(posixpath.join(posixpath.dirname(path), name), [path], sent.read), None

    def _source(self, path: str, *, exact: bool) -> OpenFile | None:
        return partial(fetch, self._caller.settings, path) if is_url(path) else self._sent.find(path, exact=exact)

    @cached_property
    def _stored_by_name(self) -> dict[str, list[tuple[str, str]]]:
        """The ids and paths of the videos that the data set had before this batch."""
        videos = select(VideoRow.id, VideoRow.path).filter_by(project=self._caller.project, dataset=self._form.dataset)
        by_name = defaultdict(list)
        with self._caller.database.session() as session:
            for video_id, path in session.execute(videos):
                if video_id not in self._video_ids:
                    by_name[file_name(path)].append((video_id, path))
        return by_name

    def _store(self, entry: ManifestEntry | BadEntry, open_file: OpenFile | None) -> Item:
        caller, form = self._caller, self._form
        if is_url(entry.video):
            entry.video = without_secrets(entry.video)
        try:
            if isinstance(entry, BadEntry):
                raise InvalidInput(entry.reason)
            entry.captions += self._captions_for_all
            entry.absent += form.absent
            replace = form.replace_captions
            with explained():
                if open_file is None:
                    video = annotate_video(caller, self._stored_id(entry.video), entry, replace_captions=replace)
                else:
                    with open_file() as file:
                        video, _ = store_video(
                            caller, file, entry, form.dataset, other_ids=self._video_ids, replace_captions=replace
                        )
            self._video_ids.add(video.id)
            return Item(video.id, video.path)
        except (InvalidInput, TooLarge, Forbidden) as error:
            return Item(None, _storable(entry.video), type(error)(_storable(str(error))))

    def _stored_id(self, path: str) -> str:
        """Of the one stored video that a path names, when no file of that name was sent."""
        stored = [] if self._sent.has_name(path) else self._stored_by_name.get(file_name(path), [])
        found = [video_id for video_id, known in stored if normal_path(known) == normal_path(path)]
        found = found or [video_id for video_id, known in stored if could_be_one_file(known, path)]
        if len(found) == 1:
            return found[0]
        if leaves_folder(path):
            raise InvalidInput(f"The path {path} leads outside the batch.")
        raise InvalidInput(
            f"{path} is not among the files sent or the data set's videos, or several could be it. "
            "With curl, `;filename=PATH` sends a file under its path."
        )


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
