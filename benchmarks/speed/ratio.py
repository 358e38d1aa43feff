"""Frames a second beside the stock pipeline, through `Client` with default settings and warm models."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import av
import numpy as np
import torch
from PIL import Image

from benchmarks.graphs import print_header, print_row
from vidsg import Client
from vidsg_media.decode import FrameSampler
from vidsg_testing import samples
from vidsg_vision.backbones import int8
from vidsg_vision.backbones.status import describe_runtime

SEED = 0
LAYERS, WIDTH = 12, 768  # of both default backbones


def draw(folder: Path, least_frames: int) -> list[Path]:
    paths, drawn, frames = sorted(folder.iterdir()), [], 0
    for path in random.Random(SEED).sample(paths, len(paths)):
        if frames >= least_frames:
            break
        with path.open("rb") as file:
            frames += sum(1 for _ in FrameSampler(file, path.name, fps=2, max_side_px=64))
        drawn.append(path)
    return drawn


def refilmed(sources: list[Path], path: Path, size_px: tuple[int, int], *, pan: bool = False) -> list[Path]:
    """Real clips one after another at another size. With `pan`, a window sweeps across them all the time."""

    def frames() -> Iterator[np.ndarray]:
        for source in sources:
            with av.open(str(source)) as container:
                for frame in container.decode(video=0):
                    if not pan:
                        yield frame.reformat(*size_px, "rgb24").to_ndarray()
                        continue
                    left, top = (0.12 + 0.12 * np.sin(frame.time * rate) for rate in (0.9, 0.6))
                    window = np.array([left, top, left + 0.75, top + 0.75]) * ([frame.width, frame.height] * 2)
                    yield np.asarray(frame.to_image().resize(size_px, Image.Resampling.BILINEAR, tuple(window)))

    return [samples.write_video(path, frames(), fps=24, options={"preset": "superfast"})]


def matrix_peak_ops_per_s() -> float:
    """The best of many int8 products of the backbones' own size, on every core."""
    rows, inner, columns = 1024, 4 * WIDTH, WIDTH
    weights = torch.ops.onednn.qlinear_prepack(torch.ones(columns, inner, dtype=torch.int8), [rows, inner])
    inputs, scales, zeros = torch.ones(rows, inner, dtype=torch.uint8), torch.ones(columns), torch.zeros(columns).long()
    spent_s = []
    for _ in range(100):
        started = time.perf_counter()
        torch.ops.onednn.qlinear_pointwise(
            inputs, 1, 0, weights, scales, zeros, None, 1, 0, torch.float32, "none", [], ""
        )
        spent_s.append(time.perf_counter() - started)
    return 2 * rows * inner * columns / min(spent_s)


@contextmanager
def counting_operations() -> Iterator[list[int]]:
    """The arithmetic of every int8 backbone pass."""
    operations, open_session = [], int8.Int8Runtime.session

    def counted_session(runtime, token_count):
        run = open_session(runtime, token_count)

        def counted(patches, cells, slots):
            operations.append(2 * len(slots) * WIDTH * (patches.shape[1] + LAYERS * (12 * WIDTH + 2 * token_count)))
            return run(patches, cells, slots)

        return counted

    with mock.patch.object(int8.Int8Runtime, "session", counted_session):
        yield operations


@contextmanager
def warm_client() -> Iterator[tuple[Client, Path]]:
    """Embedded, in a new home, so that it has seen none of the videos."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, VIDSG_HOME=name), Client() as client:
        client.predict(samples.write_walk(Path(name) / "warm-up.mp4", duration_s=4))
        yield client, Path(name)


def measure(data: Path, stock: Path) -> None:
    clips, peak = [data / "clips/sam2_02_cups.mp4", data / "clips/sam2_05_default_juggle.mp4"], matrix_peak_ops_per_s()
    print(describe_runtime(), f"int8 matrix peak: {peak / 1e9:.0f} GOP/s")
    print_header("", "files", "frames", "stock frames/s", "vidsg frames/s", "ratio", "% of matrix peak")
    with warm_client() as (client, folder):
        inputs = {
            "Charades": lambda: draw(data / "charades/videos", 150),
            "MSVD": lambda: draw(data / "msvd/videos", 40),
            "moving camera": lambda: refilmed(clips, folder / "pan.mp4", (854, 480), pan=True),
            "stills": lambda: draw(data / "vcoco/images", 40),
            "1080p": lambda: refilmed(clips, folder / "1080.mp4", (1920, 1080)),
            "4K": lambda: refilmed(clips, folder / "4k.mp4", (3840, 2160)),
        }

        def report(name: str, paths: list[Path], stock_rate: float) -> None:
            with counting_operations() as operations:
                started = time.perf_counter()
                frames = sum(len(graph.frames) for graph in client.predict_many(paths))
                spent_s = time.perf_counter() - started
            rate, busy = frames / spent_s, 100 * sum(operations) / spent_s / peak
            print_row(name, len(paths), frames, f"{stock_rate:.2f}", rate, rate / stock_rate, busy)

        for name, make in inputs.items():
            paths = make()
            command = [sys.executable, stock, "--vocabulary", data / "charades/vocabulary.json", *paths]
            baseline = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            report(name, paths, stock_rate := baseline["frames"] / baseline["seconds"])
            if name == "Charades":  # Our rate depends on what a video shows, and the stock pipeline's does not.
                report("the other Charades videos", sorted({*paths[0].parent.iterdir()} - {*paths}), stock_rate)


def measure_again(data: Path) -> None:
    """What predicting a stored video costs the second time."""
    with warm_client() as (client, folder):
        for number, source in enumerate(draw(data / "msvd/videos", 40)):
            caption = "A person holds a cup and sits at a table. A man looks at a woman."
            client.add(shutil.copy(source, folder / f"{number}{source.suffix}"), dataset="small", captions=caption)
        client.train("trained", datasets=["small"], vocabulary="action-genome", graph={"epochs": 1})
        ways = {
            "first time": {},
            "another vocabulary": {"vocabulary": "action-genome"},
            "a trained model": {"model": "trained"},
        }
        for options in ways.values():
            client.predict(folder / "warm-up.mp4", **options)
        videos, spent_s = [client.add(path, dataset="stored") for path in draw(data / "charades/videos", 150)], {}
        print_header("a stored video", "seconds", "% of the first time")
        for name, options in ways.items():
            started = time.perf_counter()
            for video in videos:
                client.predict(video, **options)
            spent_s[name] = time.perf_counter() - started
            print_row(name, f"{spent_s[name]:.2f}", 100 * spent_s[name] / spent_s["first time"])
