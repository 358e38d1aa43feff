"""A stored video, as a reply."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from vidsg_core.schemas.api.videos import Video
from vidsg_core.urls import file_name
from vidsg_gateway.caller import Caller
from vidsg_gateway.videos.captions import version_of
from vidsg_platform.db.graphs import IS_CURRENT
from vidsg_platform.db.tables import GraphRow, VideoRow


def describe_videos(session: Session, videos: Sequence[VideoRow]) -> list[Video]:
    stored = defaultdict(list)
    graphs = select(GraphRow.video_id, GraphRow.kind, GraphRow.model).where(IS_CURRENT)
    for video_id, kind, model in session.execute(graphs.where(GraphRow.video_id.in_([video.id for video in videos]))):
        stored[video_id, kind].append(model)
    return [
        Video.model_validate(
            vars(video.content)
            | {column: getattr(video, column) for column in ("id", "path", "dataset", "captions", "created_at")}
            | {"absent": video.absent, "version": version_of(video)}
            | {"name": file_name(video.path), "metadata": video.user_metadata}
            | {"has_labels": (video.id, "labels") in stored, "has_boxes": (video.id, "boxes") in stored}
            | {"models": sorted(stored.get((video.id, "prediction"), []))}
        )
        for video in videos
    ]


def describe_video(caller: Caller, video: VideoRow) -> Video:
    with caller.database.session() as session:
        return describe_videos(session, [video])[0]
