"""Time and peak memory of each process for an hour of video and for six minutes, on Postgres and Redis."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.graphs import print_header, print_row
from vidsg_testing import samples
from vidsg_testing.servers import VIDSG, Deployment, Postgres, Redis

FPS = 0.25


def write_footage(path: Path, duration_s: int) -> Path:
    """Someone paces past a cup, once a minute."""
    shares = (0.5 + 0.5 * np.sin(second * np.pi / 30) for second in range(duration_s))
    places = ({"cup": (0.6, 0.6, 0.9, 0.95), "person": samples.walking_box(share)} for share in shares)
    return samples.write_video(path, (samples.compose(each, (480, 270)) for each in places), fps=1)


def peak_mb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0) / 1000


def measure() -> None:
    print_header(f"at {FPS} frames a second", "seconds", "worker MB", "gateway MB", "CLI MB", "stored KB a frame")
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        for duration_s in (360, 3600):
            folder = Path(name) / str(duration_s)
            settings = {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
            with Deployment(folder, settings, ["grounder"]) as deployment:
                environment = deployment.environment | {"VIDSG_URL": str(deployment.http.base_url)}
                stored_bytes = []
                for video in (write_footage(folder / "warm-up.mp4", 8), write_footage(folder / "a.mp4", duration_s)):
                    command, started = (
                        [*VIDSG, "predict", video, "--fps", str(FPS), "--dataset", "d"],
                        time.perf_counter(),
                    )
                    cli = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
                    cli_mb = 0.0
                    while not os.waitid(os.P_PID, cli.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                        cli_mb = max(cli_mb, peak_mb(cli.pid))
                        time.sleep(0.02)
                    spent_s = time.perf_counter() - started
                    if cli.wait():
                        raise RuntimeError(f"{command} failed")
                    stored_bytes.append(sum(file.stat().st_size for file in folder.rglob("features/*/*/*")))
                servers = (peak_mb(process.pid) for process in (*deployment.workers, deployment.gateway))
                frame_kb = (stored_bytes[1] - stored_bytes[0]) / 1000 / (duration_s * FPS)
                print_row(f"{duration_s // 60} minutes", spent_s, *servers, cli_mb, frame_kb)
