"""What int8 and reuse cost in accuracy, against unquantised networks on every whole frame."""

import os
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path

from benchmarks import alignment, graphs
from benchmarks.charades_moments import perceived, read_moments
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_platform.storage import Storage
from vidsg_vision.backbones.devices import matrix_instructions
from vidsg_vision.scoring.model import GraphModel


def figures(data: Path, storage_folder: Path, settings: dict[str, str]) -> list[object]:
    os.environ.update(settings)
    storage, cells = Storage(str(storage_folder)), []
    for name, file in (("vcoco", "graphs"), ("charades", "frame_graphs"), ("charades", "video_graphs")):
        vocabulary, truth = graphs.read_vocabulary(data / name), graphs.read_truth(data / name / f"{file}.jsonl")
        scores = graphs.score(truth, graphs.predict(storage, data / name, truth, GraphModel(vocabulary)), vocabulary)
        cells.append(scores.no_constraint.recall[10] if name == "vcoco" else scores.with_constraint.recall[20])
    moments = sorted(read_moments(data / "charades/ordered_moments.jsonl"), key=lambda each: (each.video, each.start_s))
    pairs = []
    for video, group in groupby(moments, lambda moment: moment.video):
        record, ordered = perceived(storage, data / "charades" / video), list(group)
        pairs += zip(ordered, alignment.align(record, ordered, AlignmentOptions(), timed=False), strict=True)
    return [*cells, alignment.mean_iou(pairs)]


def measure(data: Path, storage_folder: Path) -> None:
    precision = "bfloat16" if "avx512_bf16" in matrix_instructions() else "float32"
    ways = {
        "defaults": (storage_folder, {}),
        f"{precision}, no reuse": (storage_folder / "unquantised", {"VIDSG_PRECISION": precision, "VIDSG_REUSE": "0"}),
    }
    graphs.print_header("", "V-COCO no R@10", "Charades stills with R@20", "Charades video with R@20", "alignment mIoU")
    for name, arguments in ways.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # Settings are read once a process.
            graphs.print_row(name, *process.submit(figures, data, *arguments).result())
