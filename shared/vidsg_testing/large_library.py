"""A generated library of any size, and a crowd of clients that read it."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

from sqlalchemy import insert

from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_platform.db.graphs import insert_events
from vidsg_platform.db.tables import DEFAULT_PROJECT, ContentRow, FrameRow, JobRow, VideoRow, new_id
from vidsg_platform.jobs.steps import Step
from vidsg_testing import stand_ins
from vidsg_testing.calls import NO_WAIT, Site, ok

PER_VIDEO = 100
DATASETS = 4
CLIENTS = 50
SEARCHES = {
    "search: triplet": "q=person holding cup",
    "search: predicate": "q=holding",
    "search: noun": "q=door",
    "search: open subject, rare object": "q=* near bench",
    "search: filters": "q=holding&dataset=set 1&min_score=0.3&min_duration_s=5",
    "search: sequence": "q=opening door then sitting on sofa",
}


def long_tail(first, rest):
    """Draws labels by Zipf's law."""
    labels = list(dict.fromkeys([*first, *rest]))
    weights = list(accumulate(1 / rank for rank in range(1, len(labels) + 1)))
    return lambda draw: draw.choices(labels, cum_weights=weights)[0]


def fill(backend, video_count):
    """Stores a library, and returns the reads to try on it."""
    draw, general = random.Random(0), builtin_vocabulary("general")
    predicate = long_tail(["holding", "sitting on", "opening", "near"], general.family_of)
    thing = long_tail(["cup", "sofa", "door"], [*general.objects[:150], "bench"])
    frame_json = stand_ins.frame(0, ("person", "holding", "cup")).model_dump_json()
    ended = {"project": DEFAULT_PROJECT, "state": "succeeded", "ended_at": time.time(), "steps": [Step.PREDICT]}
    batch, video_ids = JobRow(id=new_id(), kind="batch", **ended), []
    with backend.database.session() as session:
        session.add(batch)
    for number in range(video_count):
        content = ContentRow(sha256=f"{number:064x}", size_bytes=1, width=640, height=480, is_still=False)
        video = VideoRow(id=new_id(), project=DEFAULT_PROJECT, dataset=f"set {number % DATASETS}", content=content)
        video.path, video.captions = f"{number}.mp4", [{"text": "A person holds a cup."}]
        labels, prediction = (stand_ins.draft(video, kind, None) for kind in ("labels", "prediction"))
        events = [
            stand_ins.event(
                "person", predicate(draw), thing(draw), start_s, start_s + draw.uniform(0.5, 10), draw.random()
            )
            for start_s in range(PER_VIDEO)
        ]
        with backend.database.session() as session:
            session.add(video)
            session.flush()
            prediction.model, job = "default", JobRow(kind="predict", video_path=video.path, **ended)
            session.add_all(
                [labels, prediction, job, JobRow(kind="item", parent_id=batch.id, position=number, **ended)]
            )
            session.flush()
            frames = [{"graph_id": labels.id, "time_s": n / 2, "frame_json": frame_json} for n in range(PER_VIDEO)]
            session.connection().execute(insert(FrameRow), frames)
            insert_events(session, video, prediction, events)
        video_ids.append(video.id)
    if not backend.database.is_sqlite:
        with backend.database.engine.begin() as connection:
            connection.exec_driver_sql("ANALYZE")  # as autovacuum does within a minute
    middle = video_ids[video_count // 2]
    return {
        "videos": "/v1/videos?limit=20",
        "videos: a data set's middle page": f"/v1/videos?limit=20&dataset=set 1&cursor={middle}",
        "data sets": "/v1/datasets",
        "jobs": "/v1/jobs?limit=20",
        "jobs: failed": "/v1/jobs?state=failed",
        "job": f"/v1/jobs/{batch.id}",
        "job items: middle page": f"/v1/jobs/{batch.id}/items?limit=20&cursor={video_count // 2}",
        "labels": f"/v1/videos/{middle}/labels",
        "graph": f"/v1/videos/{middle}/graph?start_s=10&end_s=20",
    } | {name: f"/v1/search?{query}" for name, query in SEARCHES.items()}


def crowd(deployment, reads, requests_each):
    """The statuses that clients get, reading and predicting, while workers write long results."""
    site = Site(deployment.http)
    for _ in range(100):
        site.add(dataset="busy", script={"frame_count": 2000, "work_s": 1})
    busy = ok(site.http.post("/v1/predict", data={"dataset": "busy"}, headers=NO_WAIT))

    def act(seed):
        choices = random.Random(seed).choices([None, *reads.values()], k=requests_each)
        return [(site.http.get(route) if route else site.predict()).status_code for route in choices]

    with ThreadPoolExecutor(CLIENTS) as clients:
        statuses = Counter(status for own in clients.map(act, range(CLIENTS)) for status in own)
    return {"statuses": statuses, "workers_were_busy_throughout": site.job(busy)["state"] == "running"}
