"""Storing an uploaded video, once for each content, with what is said of it."""

import hashlib
import shutil
from typing import BinaryIO

from fastapi import UploadFile
from pydantic import ValidationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from vidsg_core.errors import InvalidInput
from vidsg_core.files.captions import read_caption_text
from vidsg_core.files.text import describe_error
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.manifest import ManifestEntry
from vidsg_gateway.caller import Caller
from vidsg_gateway.forms import OneVideoForm, VideoForm, name_of
from vidsg_gateway.limits import check_captions, check_path, read_text_file
from vidsg_media.decode import probe
from vidsg_media.subtitles import read_captions
from vidsg_platform.db.database import upsert
from vidsg_platform.db.graphs import current_graph, insert_frames
from vidsg_platform.db.tables import ContentRow, GraphRow, Now, VideoRow, new_id
from vidsg_platform.db.videos import captions_of, find_video, lock_video, original_key


def hash_file(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
    file.seek(0)
    return digest.hexdigest()


def store_video(
    caller: Caller,
    file: BinaryIO,
    entry: ManifestEntry,
    dataset: str | None,
    *,
    replace_captions: bool = False,
    read_subtitles: bool = True,
) -> tuple[VideoRow, bool]:
    """The video, and whether it is new. A data set holds the same bytes under the same path only once."""
    check_path(entry.video)
    check_captions(caller.settings, (caption.text for caption in entry.captions))
    if len({frame.time_s for frame in entry.frames}) < len(entry.frames):
        raise InvalidInput(f"{entry.video} has two true frames at the same time.")
    content = _store_content(caller, file, entry.video)
    subtitles = []
    if read_subtitles and not entry.captions and not content.is_still:
        file.seek(0)
        subtitles = read_captions(file, entry.video)

    identity = {"project": caller.project, "dataset": dataset, "sha256": content.sha256, "path": entry.video}
    with caller.database.session() as session:
        video_id = new_id()
        new = upsert(session, VideoRow).on_conflict_do_nothing().returning(VideoRow.id)
        is_new = session.connection().scalar(new, identity | {"id": video_id}) is not None
        if is_new:
            video = find_video(session, caller.project, video_id)
        else:
            video = lock_video(session, session.scalars(select(VideoRow.id).filter_by(**identity)).one())
        by_people = [caption for caption in captions_of(video) if not caption.model_written]
        kept = [] if replace_captions else by_people
        if entry.captions or (subtitles and not by_people):
            set_captions(
                session, video, kept + [caption for caption in entry.captions or subtitles if caption not in kept]
            )
        video.user_metadata = video.user_metadata | entry.metadata
        if entry.frames:
            _replace_true_boxes(session, video, entry)
    return video, is_new


def set_captions(session: Session, video: VideoRow, captions: list[Caption]) -> None:
    """Labels refer to captions by position, so any change but an addition retires them. Corrections stay."""
    new = [caption.model_dump(mode="json") for caption in captions if caption.text.strip()]
    if new[: len(video.captions)] != video.captions and (labels := current_graph(session, video.id, "labels")):
        labels.superseded_at = Now()
    video.captions = new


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


def _replace_true_boxes(session: Session, video: VideoRow, entry: ManifestEntry) -> None:
    session.execute(delete(GraphRow).filter_by(video_id=video.id, kind="boxes"))
    insert_frames(session, GraphRow(video_id=video.id, kind="boxes"), entry.frames)


def add_video(caller: Caller, form: VideoForm) -> tuple[VideoRow, bool]:
    entry = _read_entry(caller, form.entry) if form.entry else ManifestEntry(video=name_of(form.video))
    entry.video = form.path or entry.video
    entry.metadata |= form.metadata or {}
    entry.captions += [Caption(text=text.strip()) for text in form.caption if text.strip()]
    for upload in form.captions:
        content = read_text_file(caller.settings, upload.file, name_of(upload))
        entry.captions += read_caption_text(content, name_of(upload))
    dataset = form.dataset if form.keep else None
    return store_video(caller, form.video.file, entry, dataset, replace_captions=form.entry is not None)


def _read_entry(caller: Caller, upload: UploadFile) -> ManifestEntry:
    try:
        return ManifestEntry.model_validate_json(read_text_file(caller.settings, upload.file, "entry"))
    except ValidationError as error:
        raise InvalidInput(f"The entry is malformed: {describe_error(error)}.") from error


def video_of(caller: Caller, form: OneVideoForm, dataset: str | None = None) -> VideoRow:
    """The stored video that a form names, or the one that it brings."""
    if form.video is None:
        return caller.video(form.video_id or "")
    entry = ManifestEntry(video=form.path or name_of(form.video), metadata=form.metadata or {})
    return store_video(caller, form.video.file, entry, dataset, read_subtitles=dataset is not None)[0]
