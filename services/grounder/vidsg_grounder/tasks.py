"""The grounder's steps of a job."""

import hashlib
from collections.abc import Iterator

from sqlalchemy.orm import Session

from vidsg_grounder.events import EventBuilder
from vidsg_grounder.ground import ground_video
from vidsg_grounder.negatives import negative_labels
from vidsg_grounder.perceive import perceive
from vidsg_grounder.predict import predict_frames
from vidsg_shared.db.graphs import current_graph, insert_events, publish_graphs, read_frames, write_graph
from vidsg_shared.db.results import StoredResult
from vidsg_shared.db.tables import ContentRow, GraphRow, VideoRow
from vidsg_shared.db.videos import delete_content_files, drawing_key
from vidsg_shared.features.record import FeatureRecord
from vidsg_shared.jobs.run import ALIGNED, Run
from vidsg_shared.jobs.steps import PredictWork, resolve_vocabulary
from vidsg_shared.scene.model import load_graph_model
from vidsg_shared.schemas.api.work import LabelRequest
from vidsg_shared.schemas.graphs import FrameGraph


def perceive_video(run: Run) -> None:
    _perceive(run, run.video())


def _perceive(run: Run, video: VideoRow) -> FeatureRecord:
    record = run.record(video)
    if not record.exists():
        try:
            with run.open_video(video) as file:
                perceive(record, file, video.path, run.progress, run.make_room)
        finally:
            with run.database.session() as session:
                if session.get(ContentRow, video.sha256) is None:  # deleted while its features were written
                    delete_content_files(run.storage, video.sha256)
    if record.summary.partial:
        run.counts["partial_videos"] = 1
    return record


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

    record = _perceive(run, video)
    model = load_graph_model(folder, resolve_vocabulary(work.vocabulary))
    builder = EventBuilder(record.fps)

    def frames() -> Iterator[FrameGraph]:
        for frame in predict_frames(record, model, work.min_score, run.progress):
            builder.add(frame)
            yield frame

    model_id = model_row.id if model_row else None
    graph = run.draft_graph(video, record, "prediction", model=work.model, model_id=model_id, settings=settings)
    write_graph(run.database, graph, frames())
    events = builder.finish(record.summary.duration_s)

    def commit(session: Session) -> None:
        publish_graphs(session, run.lease)
        insert_events(session, video, graph, events)

    run.result, run.commit = {"graph_id": graph.id}, commit


def draw(run: Run) -> None:
    video = run.video()
    with run.database.session() as session:
        graph = session.get_one(GraphRow, (run.result or {})["graph_id"])
    with run.storage.create_seekable(drawing_key(video.sha256, run.job.id)) as output:
        StoredResult(run.database, video, graph).export("mp4", run.storage, output, run.progress)


def ground(run: Run) -> None:
    request = run.request(LabelRequest)
    vocabulary = resolve_vocabulary(request.vocabulary)
    grounded = {}
    for video, handover in run.each("grounding", run.load_handovers(ALIGNED)):
        record, sentences = run.record(video), handover.sentences
        graph = run.draft_graph(video, record, "labels", last_correction_id=handover.last_correction_id)
        graph.sentences = [sentence.model_dump(mode="json") for sentence in sentences]
        write_graph(run.database, graph, ground_video(record, sentences, vocabulary, request.grounding))
        grounded[video.id] = (record, sentences, graph)

    labelled = (
        (video_id, record, sentences, list(read_frames(run.database, graph.id)))
        for video_id, (record, sentences, graph) in run.each("finding negatives", list(grounded.items()))
    )
    for video_id, frames in negative_labels(labelled, vocabulary, request.grounding).items():
        write_graph(run.database, grounded[video_id][2], frames)
    run.commit = lambda session: publish_graphs(session, run.lease)
