"""Reads and searches in a large library, beside the same in a tenth of it; then many clients at once.

    python -m benchmarks.scale [--videos 10000]

Each video has 100 labelled frames and 100 predicted events, generated with a long tail of rare triplets.
"""

import argparse
import json
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from fastapi.testclient import TestClient

from vidsg_core.settings import Settings
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.jobs.backend import Backend
from vidsg_testing import stand_ins
from vidsg_testing.calls import ok
from vidsg_testing.large_library import CLIENTS, crowd, fill
from vidsg_testing.servers import Deployment, Postgres, Redis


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
