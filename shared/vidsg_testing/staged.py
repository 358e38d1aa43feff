"""A server for browser tests, whose networks are replaced by a script: every video shows the same six seconds."""

import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx2 as httpx
import uvicorn

from vidsg_core.events import events_of
from vidsg_core.schemas.api.models import ModelCard
from vidsg_core.schemas.api.work import TrainingRequest
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.locate import LocateResult
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.db.graphs import write_graph
from vidsg_platform.db.models import add_model, describe_model
from vidsg_platform.db.results import summarise_video
from vidsg_platform.db.tables import ModelRow
from vidsg_platform.jobs.predictions import publish_prediction
from vidsg_platform.jobs.steps import LocateWork, PredictWork, Step
from vidsg_platform.search.work import ActivitiesResult, ActivitiesWork, MatchResult, MatchWork
from vidsg_testing import stand_ins
from vidsg_testing.calls import Site
from vidsg_testing.servers import wait_until

DURATION_S = 6.0
THINGS = {
    1: ("person", (0.05, 0.1, 0.4, 0.95)),
    2: ("person", (0.55, 0.15, 0.9, 0.95)),
    3: ("cup", (0.3, 0.45, 0.42, 0.6)),
    4: ("cup", (0.45, 0.65, 0.57, 0.8)),
    5: ("lamp", (0.9, 0.02, 0.99, 0.3)),  # in no event
}
# Subject, predicate, the object's id or only its label, start, end, and the scores that its frames take in turn.
SCRIPT = [
    (1, "holding", 3, 0.5, 3.5, (0.46, 0.098)),  # a mean of 0.279
    (1, "holding", 4, 2, 4, (0.6,)),
    (2, "holding", 4, 1, 3, (0.7,)),
    (2, "sitting down", None, 3, 5, (0.9,)),
    (1, "drinking from", "bottle", 4, 6, (0.8,)),
]
LEARNED = (2, "stirring", None, 0, 2, (0.5,))  # only a trained model says it

# Predictions wait while it is clear.
may_predict = threading.Event()


def frame_at(time_s, script=SCRIPT, zones=()):
    objects = [{"id": number, "label": label, "box": box, "score": 0.9} for number, (label, box) in THINGS.items()]
    relations, actions = [], []
    for subject, predicate, thing, start_s, end_s, scores in script:
        if start_s <= time_s < end_s:
            said = {"subject": subject, "predicate": predicate, "score": scores[round(2 * time_s) % len(scores)]}
            if isinstance(thing, int):
                relations.append(said | {"object": thing})
            else:
                actions.append(said | {"object_label": thing})
    for number, zone in enumerate(zones, 100):
        objects.append({"id": number, "label": zone.name, "box": zone.box})
        relations.append({"subject": 1, "predicate": "in", "object": number})
    return FrameGraph(time_s=time_s, objects=objects, relations=relations, actions=actions)


def _summary(video):
    return {"duration_s": DURATION_S, "width": video.content.width, "height": video.content.height}


def predict(run, work: PredictWork):
    while not may_predict.wait(0.05):
        run.progress("perceiving", 1, 2)
    stand_ins.perceive(run)
    video, (model, _) = run.video(), run.model(work.model, "graph")
    made_by = {"model": work.model, "model_id": model and model.id, "settings": work.settings_digest}
    graph = stand_ins.draft(video, "prediction", run.lease, job_id=run.job.id, **made_by)
    graph.summary = _summary(video)
    script, zones = [*SCRIPT, LEARNED] if model else SCRIPT, work.boxes.zones if work.boxes else ()
    frames = [frame_at(tick / 2, script, zones) for tick in range(round(2 * DURATION_S))]
    write_graph(run.database, graph, frames)
    run.result = {"graph_id": graph.id}
    run.commit = lambda session: publish_prediction(session, video, work, graph, events_of(frames, 2, DURATION_S))


def locate(run, work: LocateWork):
    """Only sitting happens."""
    [sentence], video = work.captions, run.video()
    result = LocateResult(
        video=summarise_video(video, _summary(video)),
        model=work.model,
        sentence=sentence,
        found="sit" in sentence,
        spans=[{"start_s": 3, "end_s": 5, "score": 0.5}],
    )
    run.result = result.model_dump(mode="json")


def train(run, request: TrainingRequest):
    unsure = {"video_id": run.videos()[0].id, "video_name": "a.mp4", "predicate": "stirring", "score": 0.5}
    stirring = {
        "predicate": "stirring",
        "wordings": ["stirring"],
        "videos": 4,
        "verdict": "better",
        "keeps_base": False,
    }
    stirring |= {"before": {"found": 1, "falsely_raised": 2}, "after": {"found": 3, "falsely_raised": 0}}
    assessment = {"verdict": "better", "summary": "It is better than its base.", "held_out_videos": 8, "folds": 4}
    assessment |= {"before": dict.fromkeys(["precision", "recall", "f1"], 30), "predicates": [stirring]}
    assessment |= {"after": dict.fromkeys(["precision", "recall", "f1"], 70)}
    assessment |= {"caption_next": [unsure | {"start_s": start_s, "end_s": start_s + 1} for start_s in (1, 4)]}
    report = dict.fromkeys(["training_videos", "validation_videos", "labelled_frames", "best_epoch"], 1)
    report |= {"labels_per_predicate": {"stirring": 4}, "unmapped_words": {}, "unfound_objects": {}}
    report |= {"epochs": [{"epoch": 1, "training_loss": 1, "validation_loss": 2}], "assessment": assessment}
    counts = dict.fromkeys(
        ["seed", "videos", "videos_with_boxes", "captions", "model_written_captions", "corrections"], 1
    )
    card = ModelCard(settings=request, counts={}, report=report, vidsg_version="0", **counts)

    def commit(session):
        model = ModelRow(id=run.job.id, project=run.job.project, name=request.name, task=request.task)
        model.card = card.model_dump(mode="json")
        add_model(session, model, replace=request.replace)
        run.result = describe_model(model).model_dump(mode="json")

    run.commit = commit


def match(run, work: MatchWork):
    """Nothing is found by its appearance."""
    run.result = MatchResult(likenesses=[None] * len(work.moments), moments=[]).model_dump(mode="json")


def match_activities(run, work: ActivitiesWork):
    run.result = ActivitiesResult(moments={text: [] for text in work.texts}, unseen_video_ids=[]).model_dump()


def find_step(name):
    if name in (Step.PARSE_TEXTS, Step.PARSE_VIDEOS, Step.ALIGN, Step.GROUND):
        return lambda run: None
    scripted = {Step.PREDICT: predict, Step.LOCATE: locate, Step.TRAIN: train, Step.MATCH: match}
    scripted[Step.MATCH_ACTIVITIES] = match_activities
    return scripted.get(name) or stand_ins.find_step(name)


class Gateway(Site):
    """Serves a backend on a loopback port, from a thread."""

    def __init__(self, backend):
        self._app, self._port, self._stack = create_app(backend, Access.LOOPBACK), 0, ExitStack()
        self._start()
        self.url = f"http://127.0.0.1:{self._port}"
        super().__init__(httpx.Client(base_url=self.url, timeout=120, trust_env=False), backend)

    def _start(self):
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", self._port)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(self._app, log_config=None, timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(setattr, server, "should_exit", True)
        wait_until(lambda: server.started)

    @contextmanager
    def down(self):
        self._stack.close()
        yield
        self._start()

    def close(self):
        self.http.close()
        self._stack.close()
