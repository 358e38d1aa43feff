"""Reads and searches in a large library, beside the same in a tenth of it; then many clients at once.

    python -m benchmarks.scale [--videos 10000]

Each video has 100 labelled frames and 100 predicted events, generated with a long tail of rare triplets.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import insert

from vidsg_core.settings import Settings
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.db.graphs import insert_events
from vidsg_platform.db.tables import DEFAULT_PROJECT, ContentRow, FrameRow, JobRow, VideoRow, new_id
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.steps import Step
from vidsg_testing import stand_ins
from vidsg_testing.calls import NO_WAIT, Site, ok
from vidsg_testing.servers import Deployment, Postgres, Redis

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


def time_reads(libraries, rounds=30):
    """Median milliseconds of each read in each library. They alternate, so that noise strikes both alike."""
    for name in libraries[0][1]:
        spent_ms = [[] for _ in libraries]
        for _ in range(rounds):
            for (http, reads), spent in zip(libraries, spent_ms, strict=True):
                started_at = time.perf_counter()
                reply = http.get(reads[name])
                spent.append(1000 * (time.perf_counter() - started_at))
                assert ok(reply).get("hits") != [], name
        small, large = map(statistics.median, spent_ms)
        print(f"| {name} | {small:.1f} | {large:.1f} | {large / small:.2f} |", flush=True)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=10_000)
    video_count = parser.parse_args().videos
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        for database in ("Postgres", "SQLite"):
            with ExitStack() as stack:
                libraries = []
                for count in (video_count // 10, video_count):
                    settings = {"home": Path(name) / f"{database}-{count}"}
                    if database == "Postgres":
                        settings |= {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
                    backend = stack.enter_context(Backend(Settings(**settings)))
                    http = stack.enter_context(TestClient(create_app(backend, Access.PRIVATE)))
                    libraries.append((http, fill(backend, count)))
                print(f"\n| {database}, ms | a tenth | {video_count} videos | ratio |\n|---|---|---|---|")
                time_reads(libraries)
            services = ["grounder"] if database == "Postgres" else []
            with Deployment(Path(name) / database, settings, services, stand_ins.PROGRAM) as deployment:
                print(f"\n{CLIENTS} clients:", json.dumps(crowd(deployment, libraries[-1][1], requests_each=20)))


if __name__ == "__main__":
    main()
