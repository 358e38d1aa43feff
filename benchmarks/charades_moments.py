"""What the benchmarks of time share: the Charades videos' features, their timed sentences, and scoring."""

import argparse
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.captions import ParsedCaption, PlacedSentence
from vidsg_core.schemas.evaluation import MomentScores, SpanScores
from vidsg_core.schemas.locate import Span
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_platform.storage import Storage
from vidsg_segmenter.parse import parse_captions
from vidsg_testing import scenes
from vidsg_trainer.evaluation.moments import PredictedSpans, TrueMoment, score_moments
from vidsg_vision.features.record import FeatureRecord

Query = tuple[str, str]  # A video and a sentence


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds charades/")
    parser.add_argument("storage", type=Storage, help="a folder for features; what it lacks is perceived")
    return parser


@cache
def perceived(storage: Storage, path: Path) -> FeatureRecord:
    return scenes.perceived(path, fps=DEFAULT_FPS, storage=storage)


def read_moments(path: Path) -> list[TrueMoment]:
    return [TrueMoment.model_validate_json(line) for line in path.read_text().splitlines()]


def parse(storage: Storage, texts: Sequence[str]) -> list[ParsedCaption]:
    return parse_captions(texts, None, ParsingOptions(), storage, ignore_progress).captions


def score(truth: Sequence[TrueMoment], found: Mapping[Query, Sequence[Span | PlacedSentence]]) -> MomentScores:
    lines = (
        {"video": {"name": Path(video).name, "path": video}, "sentence": sentence, "spans": spans}
        for (video, sentence), spans in found.items()
    )
    return score_moments(truth, (PredictedSpans.model_validate(line, from_attributes=True) for line in lines))


def print_scores(rows: dict[str, MomentScores]) -> None:
    def cells(scores: SpanScores) -> str:
        mean = f"{scores.mean_iou:.1f} ± {scores.mean_iou_standard_error:.1f}"
        return f"{mean} | {scores.recall_at_iou['0.5']:.1f}"

    columns = {name: scores.by_kind | {"all": scores.all} for name, scores in rows.items()}
    kinds = next(iter(columns.values()))
    print("| |", *(f"{kind} ({scores.queries}): mIoU | R1@0.5 |" for kind, scores in kinds.items()))
    print("|---" * (1 + 2 * len(kinds)) + "|")
    for name, by_kind in columns.items():
        print(f"| {name} |", *(f"{cells(by_kind[kind])} |" for kind in kinds))
