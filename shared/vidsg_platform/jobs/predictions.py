"""Which of a video's predictions by one model is the stored one, which search covers."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from vidsg_core.schemas.graphs import Event
from vidsg_platform.db.graphs import current_graph, insert_events, publish_graphs
from vidsg_platform.db.tables import GraphRow, ModelRow, Now, VideoRow
from vidsg_platform.db.videos import lock_video
from vidsg_platform.jobs.steps import PredictWork


def _becomes_stored(video: VideoRow, work: PredictWork, stored: GraphRow | None) -> bool:
    """In a data set, a prediction with settings of its own is an experiment, and replaces nothing unasked."""
    if video.dataset is None:
        return True
    if work.is_of_a_part:
        return False
    return stored is None or work.replace or work.is_plain or stored.settings == work.settings_digest


def find_prediction(session: Session, video: VideoRow, work: PredictWork, method: str) -> GraphRow | None:
    """One that is just what this request would make, and already stands where that would."""
    stored = current_graph(session, video.id, "prediction", work.model)
    same = select(GraphRow).filter_by(
        video_id=video.id, model=work.model, settings=work.settings_digest, method=method, draft_of=None
    )
    if _becomes_stored(video, work, stored):
        same = same.filter_by(superseded_at=None)
    return session.scalar(same.limit(1))


def publish_prediction(
    session: Session, video: VideoRow, work: PredictWork, draft: GraphRow, events: Sequence[Event]
) -> bool:
    """Whether it became the stored one. If not, it is read through its job alone, and expires."""
    retirement = select(ModelRow.retired_at).filter_by(id=draft.model_id).with_for_update(read=True)
    is_retired = draft.model_id is not None and session.scalar(retirement) is not None
    stored = None
    if video.dataset is not None and not work.is_plain:
        lock_video(session, video.id)
        stored = current_graph(session, video.id, "prediction", work.model)
    if is_stored := not is_retired and _becomes_stored(video, work, stored):
        publish_graphs(session, draft.draft_of or "")
    else:
        set_aside = update(GraphRow).filter_by(id=draft.id).values(draft_of=None, superseded_at=Now())
        draft.superseded_at = session.connection().scalar(set_aside.returning(GraphRow.superseded_at))
    insert_events(session, video, draft, events)
    return is_stored
