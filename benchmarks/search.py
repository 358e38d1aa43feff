"""Search over 1,000 hours of generated video, beside the same over 100, in both sizes.

    python -m benchmarks.search FOLDER [--hours 1000] [--generate-only]

The vector tables are generated in FOLDER on the first run, 4 GB of them, and kept. The databases are filled on
each run. Segments are as many, and as alike, as in indoor video. A few are made to look like each of the texts.
Each text is embedded before the timing, since that would add the same time to both libraries.
"""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
from fastapi.testclient import TestClient

from vidsg_aligner.likeness import direction_of
from vidsg_core.arrays import unit
from vidsg_core.segments import Segments
from vidsg_core.settings import Settings
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.db.graphs import IN_VIEW, insert_events
from vidsg_platform.db.tables import DEFAULT_PROJECT, ContentRow, IndexEntryRow, VideoRow
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.worker import Workers
from vidsg_platform.search.vectors import VectorTable, rows_of
from vidsg_platform.storage import Storage
from vidsg_testing import stand_ins
from vidsg_testing.calls import ok
from vidsg_testing.large_library import long_tail
from vidsg_testing.servers import Postgres, Redis
from vidsg_vision.backbones.encoder import embed_phrases
from vidsg_vision.backbones.settings import network_settings

VIDEO_S, SEGMENTS, EVENTS, SIGHTINGS = 1800, 600, 150, 30  # of each video
DATASETS = 4
PLANTED = ["tofu", "someone sits down", "a red car drives past"]
VIDEOS_PER_PLANTING = 10
SEARCHES = {
    "appearance alone": {"q": "tofu"},
    "events and appearance": {"q": "someone sits down"},
    "objects and appearance": {"q": "a red car drives past"},
    "one data set": {"q": "tofu", "dataset": "set 0"},
    "the second page": {"q": "someone sits down", "cursor": "20"},
    "something absent": {"q": "a volcano erupts"},
}


def name_of(number):
    return f"{number:032x}"


def dataset_of(number):
    return f"set {number % DATASETS}"


def generate_vectors(folder, video_count):
    if (folder / "done").exists():
        return
    table = VectorTable(Storage(str(folder)), DEFAULT_PROJECT, network_settings().encoder)
    planted, draw = unit(direction_of(embed_phrases(PLANTED))), np.random.default_rng(0)

    def noise(count):
        return unit(draw.standard_normal((count, planted.shape[1]), np.float32))

    common, starts_s = noise(1), np.arange(SEGMENTS) * VIDEO_S / SEGMENTS

    def rows(number):
        embeddings = 0.84 * common + 0.45 * noise(1) + 0.3 * noise(SEGMENTS)
        if number % VIDEOS_PER_PLANTING == 0:
            embeddings[100 : 100 * (len(PLANTED) + 1) : 100] += 0.22 * planted
        segments = Segments(starts_s, starts_s + VIDEO_S / SEGMENTS, unit(embeddings))
        return rows_of(name_of(number), dataset_of(number), segments)

    for start in range(0, video_count, 28):  # as many as compaction leaves in a file
        table.add(pa.concat_tables(map(rows, range(start, min(start + 28, video_count)))))
    table.tidy(timedelta(seconds=1))
    (folder / "done").touch()


def fill(backend, video_count):
    draw, general = random.Random(0), builtin_vocabulary("general")
    predicate = long_tail(["holding", "sitting down", "sitting on"], general.family_of)
    thing = long_tail(["cup", "sofa", "car"], general.objects[:150])

    def event(*labels):
        start_s = draw.uniform(0, VIDEO_S - 10)
        return stand_ins.event(*labels, start_s, start_s + draw.uniform(1, 10), draw.random())

    for number in range(video_count):
        content = ContentRow(sha256=name_of(number), size_bytes=1, width=640, height=480, is_still=False)
        names = {"id": name_of(number), "project": DEFAULT_PROJECT}
        video = VideoRow(**names, dataset=dataset_of(number), path=f"{number}.mp4", content=content)
        graph = stand_ins.draft(video, "prediction", None, model="default")
        events = [event("person", predicate(draw), thing(draw)) for _ in range(EVENTS)]
        events += [event(thing(draw), IN_VIEW, None) for _ in range(SIGHTINGS)]
        with backend.database.session() as session:
            session.add(video)
            session.flush()
            session.add_all([graph, IndexEntryRow(**names, video_id=video.id, space=network_settings().encoder)])
            session.flush()
            insert_events(session, video, graph, events)
    if not backend.database.is_sqlite:
        with backend.database.engine.begin() as connection:
            connection.exec_driver_sql("ANALYZE")  # as autovacuum does within a minute


def compare(libraries, video_counts, rounds):
    """Median milliseconds. The libraries alternate, so that noise strikes both alike."""
    for name, params in SEARCHES.items():
        spent_ms = [[] for _ in libraries]
        for _ in range(rounds + 2):
            for http, spent in zip(libraries, spent_ms, strict=True):
                started_at = time.perf_counter()
                result = ok(http.get("/v1/search", params=params))
                spent.append(1000 * (time.perf_counter() - started_at))
                assert not result["notes"] and bool(result["hits"]) != (name == "something absent"), (name, result)
        small, large = (statistics.median(spent[2:]) for spent in spent_ms)
        print(f"| {name} | {small:.0f} | {large:.0f} | {large / small:.2f} |", flush=True)
    found = (len(ok(http.get("/v1/search", params={"q": "tofu", "limit": 1000}))["hits"]) for http in libraries)
    shares = (f"{hits} of {-(-count // VIDEOS_PER_PLANTING)}" for hits, count in zip(found, video_counts, strict=True))
    print(f"| planted segments found | {' | '.join(shares)} | |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hours", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--generate-only", action="store_true")
    arguments = parser.parse_args()
    video_counts = [hours * 3600 // VIDEO_S for hours in (arguments.hours // 10, arguments.hours)]
    folders = [arguments.folder.absolute() / f"{count}-videos" for count in video_counts]
    for folder, count in zip(folders, video_counts, strict=True):
        generate_vectors(folder, count)
    if arguments.generate_only:
        return
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres, Redis(Path(scratch)) as redis:
        for size in ("SQLite", "Postgres and Redis"):
            with ExitStack() as stack:
                libraries = []
                for folder, count in zip(folders, video_counts, strict=True):
                    settings = {"home": Path(scratch) / str(count), "storage_url": str(folder)}
                    if size != "SQLite":
                        settings |= {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
                    backend = stack.enter_context(Backend(Settings(**settings)))
                    fill(backend, count)
                    stack.enter_context(Workers(backend, ["aligner"]))
                    libraries.append(stack.enter_context(TestClient(create_app(backend, Access.PRIVATE))))
                print(f"\n| {size}, ms | a tenth | {arguments.hours} hours | ratio |\n|---|---|---|---|")
                compare(libraries, video_counts, arguments.rounds)


if __name__ == "__main__":
    main()
