"""Making a stored prediction searchable by its objects and by how its video looks."""

import logging
from collections.abc import Callable
from functools import partial

from sqlalchemy import select, update

from vidsg_core.errors import Conflict, InvalidInput, NotFound
from vidsg_core.schemas.graphs import Event
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_core.segments import Segments
from vidsg_grounder.perceiving import perceived
from vidsg_platform.db.graphs import IN_VIEW, IS_CURRENT, awaiting_index, insert_events, read_frames
from vidsg_platform.db.tables import EventRow, GraphRow, VideoRow
from vidsg_platform.jobs.failures import explained
from vidsg_platform.jobs.run import Run
from vidsg_platform.search.entries import add_video
from vidsg_platform.search.sightings import sightings_in
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.features.segments import segments_of

logger = logging.getLogger(__name__)


def prepare_for_search(run: Run, video: VideoRow, graph: GraphRow, record: FeatureRecord) -> list[Event]:
    """Indexes a data set's video, and returns the sightings to store with the graph's events."""
    if video.dataset is None:
        return []
    try:
        _add_vectors(run, video, lambda: record)
    except (RuntimeError, OSError, ValueError) as error:  # as LanceDB raises them; the prediction is still good
        logger.warning("%s will be indexed at the next search: %s", video.path, error)
        _set_awaits_index(run, graph, awaits=True)
    return _sightings(run, graph)


def index_videos(run: Run) -> None:
    """The step that catches up on predictions stored without an index."""
    with run.database.session() as session:
        pending = list(session.execute(awaiting_index(run.job.project).add_columns(VideoRow).join(VideoRow)))
    # Objects come first, since vectors may need the video to be perceived again.
    for graph, video in run.each("indexing objects", pending):
        _add_sightings(run, video, graph)
    run.counts["videos_not_indexed"] = 0
    for graph, video in run.each("indexing videos", pending):
        try:
            with explained():
                _add_vectors(run, video, partial(perceived, run, video, fps=graph.fps or DEFAULT_FPS))
        except (InvalidInput, NotFound, Conflict) as error:  # unreadable, or deleted meanwhile
            logger.warning("%s is searched by its labels alone: %s", video.path, error)
            run.counts["videos_not_indexed"] += 1
        _set_awaits_index(run, graph, awaits=False)


def _set_awaits_index(run: Run, graph: GraphRow, *, awaits: bool) -> None:
    with run.database.session() as session:
        session.execute(update(GraphRow).filter_by(id=graph.id).values(awaits_index=awaits))


def _sightings(run: Run, graph: GraphRow) -> list[Event]:
    return sightings_in(read_frames(run.database, graph.id), graph.fps or DEFAULT_FPS, graph.summary["duration_s"])


def _add_sightings(run: Run, video: VideoRow, graph: GraphRow) -> None:
    stored = select(EventRow.id).filter_by(graph_id=graph.id, predicate=IN_VIEW).limit(1)
    lock = update(GraphRow).filter_by(id=graph.id).where(IS_CURRENT).values(awaits_index=GraphRow.awaits_index)
    sightings = _sightings(run, graph)
    with run.database.session() as session:
        if session.connection().execute(lock).rowcount and session.scalar(stored) is None:
            insert_events(session, video, graph, sightings)


def _add_vectors(run: Run, video: VideoRow, features: Callable[[], FeatureRecord]) -> None:
    def cut() -> Segments:
        record = features()
        return segments_of(record.timeline(), record.summary.duration_s)

    add_video(run.database, run.storage, video, network_settings().encoder, cut, run.progress)
