"""The step that turns features into a stored prediction."""

import hashlib
from collections.abc import Iterator

from sqlalchemy.orm import Session

from vidsg_core.events import EventBuilder, in_order
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_grounder.perceiving import perceived
from vidsg_platform.db.graphs import current_graph, insert_events, publish_graphs, write_graph
from vidsg_platform.jobs.run import Run
from vidsg_platform.jobs.steps import PredictWork, resolve_vocabulary
from vidsg_vision.graphs.predict import predict_frames
from vidsg_vision.scoring.model import load_graph_model


def predict(run: Run) -> None:
    work, video = run.request(PredictWork), run.video()
    model_row, folder = run.model(work.model, "graph")
    settings = hashlib.sha256(work.model_dump_json(include={"vocabulary", "fps", "min_score"}).encode()).hexdigest()
    if work.only_missing:
        with run.database.session() as session:
            stored = current_graph(session, video.id, "prediction", work.model)
        if stored and stored.settings == settings:
            run.result, run.counts["items_already_done"] = {"graph_id": stored.id}, 1
            return

    record = perceived(run, video)
    model = load_graph_model(folder, resolve_vocabulary(work.vocabulary))
    builder, ended = EventBuilder(record.fps), list[Event]()

    def frames() -> Iterator[FrameGraph]:
        for frame in predict_frames(record, model, work.min_score, run.progress):
            ended.extend(builder.add(frame).ended)
            yield frame

    model_id = model_row.id if model_row else None
    graph = run.draft_graph(
        video, record.summary.decoded(), "prediction", model=work.model, model_id=model_id, settings=settings
    )
    write_graph(run.database, graph, frames())
    events = in_order(ended + builder.finish(record.summary.duration_s))

    def commit(session: Session) -> None:
        publish_graphs(session, run.lease)
        insert_events(session, video, graph, events)

    run.result, run.commit = {"graph_id": graph.id}, commit
