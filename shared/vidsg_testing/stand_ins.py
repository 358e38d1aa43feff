"""Steps with no networks, for tests of jobs, access and storage. A video's metadata says what they do.

As a program, this is `vidsg` with these steps in place of the services'.
"""

import io
import os
import signal
import sys
import time
from importlib import import_module
from types import SimpleNamespace

from sqlalchemy import select

from vidsg_core.errors import UnreadableMedia
from vidsg_core.models import MODEL_FILES, WEIGHTS_FILE, ModelFolder
from vidsg_core.schemas.api.work import TrainingRequest
from vidsg_core.schemas.graphs import Event, FrameGraph
from vidsg_gateway.model_files import ModelIndex, write_model_file
from vidsg_platform.db.graphs import publish_graphs, write_graph
from vidsg_platform.db.models import add_model, describe_model, model_prefix
from vidsg_platform.db.tables import GraphRow, ModelRow, VideoRow
from vidsg_platform.jobs import worker
from vidsg_platform.jobs.predictions import publish_prediction
from vidsg_platform.jobs.steps import PredictWork, Step

real_step = worker.find_step
_RENDERING = (Step.DRAW, Step.DRAW_GRAPH, Step.CONVERT)


def frame(time_s, *triplets, box=(0.4, 0.4, 0.6, 0.6)):
    ids = {label: index for index, label in enumerate(dict.fromkeys(n for s, _, o in triplets for n in (s, o)))}
    return FrameGraph(
        time_s=time_s,
        objects=[{"id": index, "label": label, "box": box} for label, index in ids.items()],
        relations=[{"subject": ids[s], "predicate": p, "object": ids[o]} for s, p, o in triplets],
    )


def event(subject, predicate, thing, start_s=0, end_s=1, score=0.5):
    labels = {"subject_label": subject, "predicate": predicate, "object_label": thing}
    return Event(subject=0, object=1, start_s=start_s, end_s=end_s, score=score, **labels)


def draft(video, kind, lease, **columns):
    summary = {"duration_s": 1.0, "width": video.content.width, "height": video.content.height}
    return GraphRow(video_id=video.id, kind=kind, draft_of=lease, fps=2, summary=summary, **columns)


def card(name, **counts):
    counted = dict.fromkeys(["training_videos", "validation_videos", "sentences", "described_frames", "best_epoch"], 0)
    trained = dict.fromkeys(["seed", "videos", "videos_with_boxes", "captions", "model_written_captions"], 0)
    made = {"settings": {"name": name, "datasets": ["d"]}, "report": counted | {"epochs": []}, "vidsg_version": "0"}
    return trained | made | {"corrections": 0, "counts": {}} | counts


def model_file(name="m"):
    """An exported model whose files are of no use to a network."""
    index = ModelIndex(name=name, task="graph", card=card(name))
    output = io.BytesIO()
    write_model_file(index, SimpleNamespace(read=str.encode), output)
    return output.getvalue()


def store_labels(backend, video_id, sentences, frames):
    with backend.database.session() as session:
        graph = draft(session.get_one(VideoRow, video_id), "labels", None, sentences=sentences)
    write_graph(backend.database, graph, frames)


def perceive(run):
    script = run.video().user_metadata
    if script.get("die"):
        os.kill(os.getpid(), signal.SIGKILL)
    if "fail_until" in script and not os.path.exists(script["fail_until"]):  # noqa: PTH110
        raise {"media": UnreadableMedia, "bug": ZeroDivisionError}[script.get("with", "media")]("as scripted")
    while not os.path.exists(script.get("hang_until", "/")):  # noqa: PTH110
        time.sleep(0.01)
    deadline = time.monotonic() + script.get("work_s", 0)
    while time.monotonic() < deadline or not os.path.exists(script.get("work_until", "/")):  # noqa: PTH110
        run.progress("perceiving", 1, 2)
        time.sleep(0.01)


def predict(run, work: PredictWork):
    video = run.video()
    model, folder = run.model(work.model, "graph")
    made_by = {"model": work.model, "model_id": model and model.id, "settings": work.settings_digest}
    graph = draft(video, "prediction", run.lease, job_id=run.job.id, **made_by)
    frame_count = video.user_metadata.get("frame_count", 2)
    write_graph(
        run.database, graph, (frame(tick / 2, ("person", "holding", video.sha256[:8])) for tick in range(frame_count))
    )
    perceive(run)
    if folder:
        folder.read(WEIGHTS_FILE)
    events = [event(*fields) for fields in video.user_metadata.get("events", [["person", "holding", "cup"]])]

    def commit(session):
        publish_prediction(session, video, work, graph, events)

    run.result, run.commit = {"graph_id": graph.id}, commit


def align(run):
    for video in run.videos():
        while not os.path.exists(video.user_metadata.get("align_until", "/")):  # noqa: PTH110
            run.progress("aligning", 0, 1)
            time.sleep(0.01)


def ground(run):
    for video in run.videos():
        labels = draft(video, "labels", run.lease, job_id=run.job.id)
        write_graph(run.database, labels, [frame(0, ("person", "holding", "cup"))])
    run.commit = lambda session: publish_graphs(session, run.lease)


def train(run, request: TrainingRequest):
    with run.database.session() as session:
        labelled = set(session.scalars(select(GraphRow.video_id).filter_by(job_id=run.job.id, draft_of=None)))
    videos = run.videos()
    assert {video.id for video in videos} <= labelled
    for name in MODEL_FILES:
        ModelFolder(run.storage, model_prefix(run.job.id)).write(name, b"")

    def commit(session):
        model = ModelRow(id=run.job.id, project=run.job.project, name=request.name, task=request.task)
        model.card = card(request.name, videos=len(videos))
        run.obsolete_prefixes += add_model(session, model, replace=request.replace)
        run.result = describe_model(model).model_dump(mode="json")

    run.commit = commit


def find_step(name):
    def lacks_stand_in(run):
        raise UnreadableMedia(f"{name} has no stand-in")

    if name in (Step.PARSE_TEXTS, Step.PARSE_VIDEOS, Step.EVALUATE_EVENTS, Step.EVALUATE):
        return real_step(name)
    if name in _RENDERING:
        return getattr(import_module("vidsg_grounder.rendering"), name.partition(".")[2])  # with no torch
    stand_ins = {Step.PREDICT: predict, Step.PERCEIVE: perceive, Step.ALIGN: align, Step.GROUND: ground}
    return (stand_ins | {Step.TRAIN: train}).get(name, lacks_stand_in)


PROGRAM = [sys.executable, "-m", "vidsg_testing.stand_ins"]

if __name__ == "__main__":
    from vidsg.cli import main

    worker.find_step = find_step
    main()
