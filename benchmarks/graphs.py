"""What the benchmarks of graphs share: labelling, training, predicting and scoring through the plain functions."""

import json
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.charades_moments import perceived
from vidsg_aligner.align import align_captions, split_overlaps
from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.evaluation import EvaluationOptions, GraphScores
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.training import GraphTrainingOptions, LabelOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_grounder.ground import ground_video
from vidsg_grounder.negatives import negative_labels
from vidsg_platform.storage import Storage
from vidsg_segmenter.parse import parse_captions
from vidsg_trainer.evaluation.graphs import PredictedGraphs, TrueFrame, score_graphs
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_trainer.graph_model import train_graph_model
from vidsg_vision.graphs.model import GraphModel, load_graph_model
from vidsg_vision.graphs.predict import predict_frames

Captioned = dict[Path, list[str]]
Predictions = dict[str, list[FrameGraph]]


def read_captions(manifest: Path, *, without: Iterable[TrueFrame] = ()) -> Captioned:
    """Leaves out the videos that the true frames come from."""
    sources = {frame.source for frame in without}
    lines = map(json.loads, manifest.read_text().splitlines())
    return {
        manifest.parent / line["video"]: line["captions"] for line in lines if Path(line["video"]).stem not in sources
    }


def read_truth(path: Path) -> list[TrueFrame]:
    return [TrueFrame.model_validate_json(line) for line in path.read_text().splitlines()]


def read_vocabulary(folder: Path) -> Vocabulary:
    return Vocabulary.model_validate_json((folder / "vocabulary.json").read_text())


def label(
    storage: Storage, captioned: Captioned, vocabulary: Vocabulary | None, options: LabelOptions
) -> list[TrainingVideo]:
    placed, frames, cues = {}, {}, {}
    for path, texts in captioned.items():
        record = perceived(storage, path)
        parsed = parse_captions(texts, vocabulary, options.parsing, storage, ignore_progress).captions
        sentences = align_captions(record, [Caption(text=text) for text in texts], parsed, options.alignment)
        if options.grounding.choice == "interaction":
            sentences = split_overlaps(sentences)
        placed[path.name] = record, sentences
        frames[path.name], cues[path.name] = ground_video(record, sentences, vocabulary, options.grounding)
    negatives = negative_labels(cues, vocabulary, options.grounding)
    return [TrainingVideo(name, *placed[name], (frames[name] + negatives.get(name, [])).copy) for name in placed]


def train(storage: Storage, videos: Sequence[TrainingVideo], vocabulary: Vocabulary | None, **options) -> GraphModel:
    folder, settings = ModelFolder(storage, f"models/{uuid.uuid4().hex}"), GraphTrainingOptions(**options)
    train_graph_model(videos, vocabulary, settings, folder, None, ignore_progress, lambda figures: None)
    model = load_graph_model(folder, None)
    storage.delete(folder.prefix)
    return model


def predict(
    storage: Storage, folder: Path, truth: Iterable[TrueFrame], model: GraphModel, min_score: float | None = 0
) -> Predictions:
    return {
        video: list(predict_frames(perceived(storage, folder / video), model, min_score, ignore_progress))
        for video in dict.fromkeys(frame.video for frame in truth)
    }


def score(truth: Sequence[TrueFrame], predictions: Predictions, vocabulary: Vocabulary) -> GraphScores:
    lines = (
        {"video": {"name": Path(video).name, "path": video}, "frames": frames} for video, frames in predictions.items()
    )
    results = (PredictedGraphs.model_validate(line, from_attributes=True) for line in lines)
    return score_graphs(truth, results, vocabulary, EvaluationOptions(), ignore_progress)


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
