"""Changing what is said of a stored video. Adding adds, and a write that is based on an older state is refused."""

import hashlib
from collections.abc import Iterable

from pydantic_core import to_json
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from vidsg_core.errors import InvalidInput, Stale
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.manifest import ManifestEntry
from vidsg_core.settings import Settings
from vidsg_gateway.limits import check_captions
from vidsg_platform.db.graphs import current_graph, insert_frames
from vidsg_platform.db.tables import FrameRow, GraphRow, Now, VideoRow
from vidsg_platform.db.videos import captions_of


def version_of(video: VideoRow) -> str:
    return hashlib.sha256(to_json([video.captions, video.absent])).hexdigest()[:16]


def refuse_stale(video: VideoRow, if_match: str | None) -> None:
    """The video must be locked. A version is taken with or without the quotation marks of an entity tag."""
    if if_match is not None and not {version_of(video), "*"} & {tag.strip(' "') for tag in if_match.split(",")}:
        raise Stale(f"The captions of {video.path} were changed meanwhile, so this was not saved. Load them again.")


def check_entry(settings: Settings, entry: ManifestEntry) -> None:
    check_captions(settings, [*(caption.text for caption in entry.captions), *entry.absent])
    if len({frame.time_s for frame in entry.frames}) < len(entry.frames):
        raise InvalidInput(f"{entry.video} has two true frames at the same time.")


def apply_entry(session: Session, video: VideoRow, entry: ManifestEntry, *, replace: bool = False) -> None:
    """With `replace`, each kind of thing that the entry has takes the place of what the video had of that kind."""
    if entry.captions and replace:
        set_captions(session, video, entry.captions)
    elif entry.captions:
        add_captions(session, video, entry.captions)
    if entry.absent:
        set_absent(video, entry.absent if replace else [*video.absent, *entry.absent])
    if entry.frames:
        _store_true_frames(session, video, entry.frames, replace=replace)
    video.user_metadata = video.user_metadata | entry.metadata


def add_captions(session: Session, video: VideoRow, captions: list[Caption]) -> None:
    """One that the video already has is not added again."""
    kept = captions_of(video)
    known = {(caption.text, caption.start_s, caption.end_s) for caption in kept}
    set_captions(session, video, kept + [new for new in captions if (new.text, new.start_s, new.end_s) not in known])


def set_captions(session: Session, video: VideoRow, captions: list[Caption]) -> None:
    """Labels refer to captions by position, so any change but an addition retires them. Corrections stay."""
    new = [caption.model_dump(mode="json") for caption in captions if caption.text.strip()]
    if new[: len(video.captions)] != video.captions and (labels := current_graph(session, video.id, "labels")):
        labels.superseded_at = Now()
    video.captions = new


def set_absent(video: VideoRow, activities: Iterable[str]) -> None:
    video.absent = list(dict.fromkeys(" ".join(activity.split()) for activity in activities if activity.strip()))


def _store_true_frames(session: Session, video: VideoRow, frames: Iterable[FrameGraph], *, replace: bool) -> None:
    """A moment has one true graph, so a new frame takes the place of an older one at its time."""
    is_truth = (GraphRow.video_id == video.id, GraphRow.kind == "boxes")
    stored: Iterable[str] = (
        [] if replace else session.scalars(select(FrameRow.frame_json).join(GraphRow).where(*is_truth))
    )
    by_time = {frame.time_s: frame for frame in (*map(FrameGraph.model_validate_json, stored), *frames)}
    session.execute(delete(GraphRow).where(*is_truth))
    insert_frames(session, GraphRow(video_id=video.id, kind="boxes"), list(by_time.values()))
