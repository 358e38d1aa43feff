"""Storing an uploaded video, once for each content, with what is said of it."""

import shutil
from collections.abc import Collection
from contextlib import nullcontext
from typing import BinaryIO

from fastapi import UploadFile
from pydantic import ValidationError
from sqlalchemy import select, update

from vidsg_core.errors import InvalidInput
from vidsg_core.files.text import describe_error
from vidsg_core.schemas.manifest import ManifestEntry
from vidsg_core.urls import without_secrets
from vidsg_gateway.caller import Caller
from vidsg_gateway.fetching import fetch
from vidsg_gateway.forms import OneVideoForm, VideoSourceForm, hash_file, name_of
from vidsg_gateway.limits import check_path, read_text_file
from vidsg_gateway.videos.captions import add_captions, apply_entry, check_entry
from vidsg_gateway.videos.identity import find_same_video
from vidsg_media.decode import probe
from vidsg_media.subtitles import read_captions
from vidsg_platform.db.database import upsert
from vidsg_platform.db.tables import ContentRow, Now, VideoRow
from vidsg_platform.db.videos import captions_of, lock_video, original_key


def store_video(
    caller: Caller,
    file: BinaryIO,
    entry: ManifestEntry,
    dataset: str | None,
    *,
    origin: str | None = None,
    other_ids: Collection[str] = (),
    replace_captions: bool = False,
    read_subtitles: bool = True,
) -> tuple[VideoRow, bool]:
    """The video, and whether it is new. A data set holds a file once; see `find_same_video`."""
    check_path(entry.video)
    check_entry(caller.settings, entry)
    content = _store_content(caller, file, entry.video)
    subtitles = []
    if read_subtitles and not entry.captions and not content.is_still:
        file.seek(0)
        subtitles = read_captions(file, entry.video)

    place = {"project": caller.project, "dataset": dataset, "sha256": content.sha256}
    with caller.database.session() as session:
        # The write locks the content's row, so that two uploads of one file take turns.
        session.connection().execute(update(ContentRow).filter_by(sha256=content.sha256).values(uploaded_at=Now()))
        copies = session.scalars(select(VideoRow).filter_by(**place)).all() if dataset else []
        if known := find_same_video(copies, entry.video, origin, other_ids):
            video = lock_video(session, known.id)
            video.origin = origin or video.origin
        else:
            session.add(video := VideoRow(**place, path=entry.video, origin=origin))
            session.flush()
            session.refresh(video)
        if subtitles and all(caption.model_written for caption in captions_of(video)):
            add_captions(session, video, subtitles)
        apply_entry(session, video, entry, replace=replace_captions)
    return video, known is None


def annotate_video(caller: Caller, video_id: str, entry: ManifestEntry, *, replace_captions: bool) -> VideoRow:
    """Give a stored video what an entry says of it."""
    check_entry(caller.settings, entry)
    with caller.database.session() as session:
        video = lock_video(session, video_id)
        apply_entry(session, video, entry, replace=replace_captions)
    return video


def _store_content(caller: Caller, file: BinaryIO, name: str) -> ContentRow:
    file.seek(0)
    info = probe(file, name)
    facts = {field: getattr(info, field) for field in ("duration_s", "width", "height", "is_still")}
    facts |= {"size_bytes": file.seek(0, 2), "sha256": hash_file(file)}
    # The row comes first, so that a file left by a crash is found and deleted.
    with caller.database.session() as session:
        known = upsert(session, ContentRow).on_conflict_do_update(
            index_elements=["sha256"], set_={"uploaded_at": Now()}
        )
        session.connection().execute(known, facts)
    content = ContentRow(**facts)
    if not caller.storage.exists(original_key(content.sha256)):
        with caller.storage.create(original_key(content.sha256)) as stored:
            shutil.copyfileobj(file, stored, 1 << 20)
    return content


def add_video(
    caller: Caller, form: VideoSourceForm, dataset: str | None, *, read_subtitles: bool = True
) -> tuple[VideoRow, bool]:
    entry = _entry_of(caller, form, name_of(form.video) if form.video else without_secrets(form.url or ""))
    with nullcontext(form.video.file) if form.video else fetch(caller.settings, form.url or "") as file:
        return store_video(
            caller,
            file,
            entry,
            dataset,
            origin=form.origin,
            replace_captions=form.replace_captions,
            read_subtitles=read_subtitles,
        )


def video_of(caller: Caller, form: OneVideoForm, dataset: str | None = None) -> VideoRow:
    """The stored video that a form names, or the one that it brings."""
    if form.brings_video:
        return add_video(caller, form, dataset, read_subtitles=dataset is not None)[0]
    video = caller.video(form.video_id or "")
    entry = _entry_of(caller, form, video.path)
    if entry.captions or entry.absent or entry.frames or entry.metadata:
        return annotate_video(caller, video.id, entry, replace_captions=form.replace_captions)
    return video


def _entry_of(caller: Caller, form: VideoSourceForm, name: str) -> ManifestEntry:
    entry = _read_entry(caller, form.entry) if form.entry else ManifestEntry(video=name)
    entry.video = form.path or entry.video
    entry.metadata |= form.metadata or {}
    entry.absent += form.absent
    entry.captions += form.read_captions(caller.settings, form.captions)
    return entry


def _read_entry(caller: Caller, upload: UploadFile) -> ManifestEntry:
    try:
        return ManifestEntry.model_validate_json(read_text_file(caller.settings, upload.file, "entry"))
    except ValidationError as error:
        raise InvalidInput(f"The entry is malformed: {describe_error(error)}.") from error
