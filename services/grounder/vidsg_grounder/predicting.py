"""The step that turns features into a stored prediction."""

import hashlib
from collections.abc import Iterator
from importlib.metadata import version

from sqlalchemy.orm import Session

from vidsg_core.events import EventBuilder, in_order
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_grounder.given import GivenPrediction
from vidsg_grounder.indexing import prepare_for_search
from vidsg_grounder.perceiving import perceived
from vidsg_platform.db.graphs import write_graph
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.jobs.predictions import find_prediction, publish_prediction
from vidsg_platform.jobs.run import Run
from vidsg_platform.jobs.steps import Predicted, PredictWork, resolve_vocabulary
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import load_graph_model
from vidsg_vision.graphs.predict import predict_frames


def predict(run: Run, work: PredictWork) -> None:
    video = run.video()
    model_row, folder = run.model(work.model, "graph")
    model_id = model_row.id if model_row else None
    method = _method_digest(run, video, model_id)
    if work.only_missing:
        with run.database.session() as session:
            if done := find_prediction(session, video, work, method):
                run.result, run.counts["items_already_done"] = Predicted(graph_id=done.id).model_dump(), 1
                return

    given = GivenPrediction(run, video, work.boxes) if work.boxes else None
    record = perceived(run, video, work.start_s, work.end_s)
    vocabulary = resolve_vocabulary(work.vocabulary)
    if given:
        predicted = given.frames(record, folder, vocabulary, work.min_score)
    else:
        predicted = predict_frames(record, load_graph_model(folder, vocabulary), work.min_score, run.progress)
    builder, ended = EventBuilder(record.fps), list[Event]()

    def frames() -> Iterator[FrameGraph]:
        for frame in predicted:
            frame.time_s = round(frame.time_s + work.start_s, 6) if work.start_s else frame.time_s
            ended.extend(builder.add(frame).ended)
            yield frame

    decoded, end_s = record.summary.decoded(), work.start_s + record.summary.duration_s
    if work.is_of_a_part:
        decoded["duration_s"] = video.content.duration_s or end_s
    made_by = {"model": work.model, "model_id": model_id, "settings": work.settings_digest, "method": method}
    graph = run.draft_graph(video, decoded, "prediction", **made_by)
    write_graph(run.database, graph, frames())
    events = in_order(ended + builder.finish(end_s))
    if not work.is_of_a_part:
        events += prepare_for_search(run, video, graph, record)

    def commit(session: Session) -> None:
        if not publish_prediction(session, video, work, graph, events):
            run.counts["experiments"] = 1

    run.result, run.commit = Predicted(graph_id=graph.id).model_dump(), commit


def _method_digest(run: Run, video: VideoRow, model_id: str | None) -> str:
    """All that makes a prediction besides its request: the release, the networks with their settings, the model."""
    features = FeatureRecord(run.storage, video.sha256, run.fps).prefix
    return hashlib.sha256(f"{version('vidsg')} {features} {model_id}".encode()).hexdigest()
