"""Frames a second beside the baseline, through `Client` with default settings and warm networks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from benchmarks.graphs import print_header, print_row
from benchmarks.speed.footage import file_sets
from vidsg import Client
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_testing import samples
from vidsg_vision.backbones.status import describe_runtime

# The baseline's rate does not depend on what a file shows, so it runs on no more files than hold this many frames.
BASELINE_FRAMES = 30


@contextmanager
def warm_client() -> Iterator[tuple[Client, Path]]:
    """Embedded, in a new home, so that it has seen none of the videos."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, VIDSG_HOME=name), Client() as client:
        client.predict(samples.write_walk(Path(name) / "warm-up.mp4", duration_s=4))
        yield client, Path(name)


def baseline_rate(script: Path, paths: list[Path], scratch: Path) -> float:
    vocabulary = scratch / "vocabulary.json"
    vocabulary.write_text(builtin_vocabulary("action-genome").model_dump_json())
    command = [sys.executable, "-P", script, "--vocabulary", vocabulary, *paths]
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return figures["frames"] / figures["seconds"]


def measure(folders: list[Path], files: int | None, baseline: Path | None) -> None:
    print(describe_runtime())
    script = baseline or Path(__file__).with_name("baseline.py")
    with warm_client() as (client, scratch):
        print_header("", "files", "frames", "baseline frames/s", "vidsg frames/s", "ratio", "again, % of the time")
        for name, paths in file_sets(folders, files, scratch).items():
            spent_s = []
            for _ in ("new", "stored"):
                started = time.perf_counter()
                frames = [len(graph.frames) for graph in client.predict_many(paths)]
                spent_s.append(time.perf_counter() - started)
            few = [path for index, path in enumerate(paths) if sum(frames[:index]) < BASELINE_FRAMES]
            theirs, ours = baseline_rate(script, few, scratch), sum(frames) / spent_s[0]
            print_row(
                name, len(paths), sum(frames), f"{theirs:.2f}", ours, ours / theirs, 100 * spent_s[1] / spent_s[0]
            )
