"""What int8 and the skipped work cost in recall, against float32 on every whole frame."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks import graphs
from vidsg_platform.storage import Storage
from vidsg_vision.graphs.model import load_graph_model

WAYS = {"defaults": {}, "float32, nothing skipped": {"VIDSG_PRECISION": "float32", "VIDSG_REUSE": "0"}}


def recalls(data: Path, storage: Path, every: int, settings: dict[str, str]) -> list[float]:
    os.environ.update(settings)
    cells = []
    for name, file, step in (
        ("vcoco", "graphs", every),
        ("charades", "frame_graphs", every),
        ("charades", "video_graphs", 1),
    ):
        vocabulary, truth = (
            graphs.read_vocabulary(data / name),
            graphs.read_truth(data / name / f"{file}.jsonl")[::step],
        )
        predicted = graphs.predict(Storage(str(storage)), data / name, truth, load_graph_model(None, vocabulary))
        scores = graphs.score(truth, predicted, vocabulary)
        cells.append(scores.no_constraint.recall[10] if name == "vcoco" else scores.with_constraint.recall[20])
    return cells


def measure(data: Path, storage: Path, every: int) -> None:
    graphs.print_header("", "V-COCO, no constraint R@10", "Charades stills, with constraint R@20", "Charades video")
    for name, settings in WAYS.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # Settings are read once a process.
            graphs.print_row(name, *process.submit(recalls, data, storage, every, settings).result())
