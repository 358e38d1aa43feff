"""The cost of a training step on a data set of Action Genome's size, and on a tenth of it.

Its videos are generated: stretches of real Charades features and their pseudo-labels, each linked many times over.
"""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from benchmarks import graphs
from benchmarks.speed.memory import peak_mb
from vidsg_core.models import ModelFolder
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.training import GraphTrainingOptions, LabelOptions
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_platform.storage import Storage
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_trainer.graph_model import train_graph_model
from vidsg_vision.features.record import FeatureRecord

VIDEOS, FRAMES = 7454, 166_785
STEPS = 200
VOCABULARY = builtin_vocabulary("action-genome")
GRAPHS = TypeAdapter(list[FrameGraph])


class EnoughSteps(Exception):
    pass


def generate(data: Path, features: Storage, folder: Path) -> None:
    storage, originals, length = Storage(str(folder)), [], -(-FRAMES // VIDEOS)
    for video in graphs.label(
        features, graphs.read_captions(data / "charades/captions.jsonl"), VOCABULARY, LabelOptions()
    ):
        for start in range(0, video.record.summary.frame_count - length + 1, length):
            labels = [
                frame.model_copy(update={"time_s": frame.time_s - start / 2})
                for frame in video.load_frames()
                if start <= frame.time_s * 2 < start + length
            ]
            if labels:
                record, timeline = FeatureRecord(storage, str(len(originals)), 2), video.record.timeline()
                record.write_chunk(0, video.record.frames(start, start + length), timeline[:length])
                record.finish(video.record.summary.model_copy(update={"frame_count": length}))
                storage.write(f"{record.prefix}/labels.json", GRAPHS.dump_json(labels))
                originals.append(folder / record.prefix)
    for index in range(len(originals), VIDEOS):
        (folder / "features" / str(index)).symlink_to(originals[index % len(originals)].parent)


def time_steps(folder: Path, video_count: int, clips_per_step: int) -> list[object]:
    storage, steps = Storage(str(folder)), []

    def load_labels(record: FeatureRecord) -> list[FrameGraph]:
        return GRAPHS.validate_json(storage.read(f"{record.prefix}/labels.json"))

    def note(stage: str, done: int, total: int) -> None:
        if stage.startswith("training"):
            steps.append((stage.endswith("epoch 1"), time.perf_counter()))
        if len(steps) > STEPS:
            raise EnoughSteps

    records = (FeatureRecord(storage, str(index), 2) for index in range(video_count))
    videos = [TrainingVideo(record.prefix, record, [], partial(load_labels, record)) for record in records]
    options = GraphTrainingOptions(clips_per_step=clips_per_step, validation_share=0)
    try:
        train_graph_model(videos, VOCABULARY, options, ModelFolder(storage, "model"), None, note, lambda figures: None)
    except EnoughSteps:
        storage.delete("model")
    in_first_epoch, times_s = map(np.array, zip(*steps, strict=True))
    cells = []
    for chosen in (in_first_epoch[:-1], ~in_first_epoch[:-1]):
        step_s = np.diff(times_s)[chosen].mean() if chosen.any() else None
        cells += [1000 * step_s, step_s * VIDEOS / clips_per_step / 60] if step_s else ["", ""]
    return [*cells, peak_mb(os.getpid())]


def measure(data: Path, storage: Path) -> None:
    epochs = (f"{epoch}: {figure}" for epoch in ("first epoch", "later") for figure in ("ms a step", "full epoch, min"))
    graphs.print_header("videos", "a step", *epochs, "peak MB")
    with tempfile.TemporaryDirectory() as name:
        generate(data, Storage(str(storage)), Path(name))
        for video_count, clips_per_step in ((VIDEOS, 8), (VIDEOS // 10, 8), (VIDEOS, 1)):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:  # so that the peak is this run's own
                cells = process.submit(time_steps, Path(name), video_count, clips_per_step).result()
            graphs.print_row(video_count, clips_per_step, *cells)
