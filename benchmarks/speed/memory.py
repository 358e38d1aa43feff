"""Time and peak memory of each process, on Postgres and Redis, at the default 2 frames a second."""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.graphs import print_header, print_row
from benchmarks.speed import footage
from vidsg_testing.servers import VIDSG, Deployment, Postgres, Redis

LOADS = {
    "files": ("500 files", lambda folder: footage.write_files(folder, 500)),
    "hour": ("an hour with someone in it", lambda folder: [footage.write_pacing(folder / "a.mp4", 3600)]),
    "empty": ("an hour of an empty room", lambda folder: [footage.write_empty_room(folder / "a.mp4", 3600)]),
}


def peak_mb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0) / 1000


def measure(load: str) -> None:
    title, write = LOADS[load]
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        folder, settings = Path(name), {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
        with Deployment(folder, settings, ["grounder"]) as deployment:
            environment = deployment.environment | {"VIDSG_URL": str(deployment.http.base_url)}
            for paths in ([footage.write_pacing(folder / "warm-up.mp4", 4)], write(folder)):
                started = time.perf_counter()
                subprocess.run([*VIDSG, "predict", *paths], env=environment, stdout=subprocess.DEVNULL, check=True)
            spent_s = time.perf_counter() - started
            stored_mb = sum(file.stat().st_size for file in folder.rglob("features/*/*/*")) / 1e6
            print_header("", "seconds", "worker MB", "gateway MB", "features MB")
            print_row(
                title, spent_s, *(peak_mb(each.pid) for each in (*deployment.workers, deployment.gateway)), stored_mb
            )
