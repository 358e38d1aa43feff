"""The events that users are shown, untrained and after training on captions, by the data's own scorer.

python -m benchmarks.events DATA STORAGE SCORER [PART...]
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks import graphs
from benchmarks.charades_moments import argument_parser, perceived
from vidsg_core.events import events_of
from vidsg_core.memory_store import MemoryStore
from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.assessment import Assessment
from vidsg_core.schemas.training import GraphTrainingOptions, LabelOptions
from vidsg_media.decode import FrameSampler
from vidsg_platform.storage import Storage
from vidsg_testing.samples import write_video
from vidsg_trainer.actions.mentions import mentions_of
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_trainer.graph_model import train_graph_model
from vidsg_vision.graphs.model import GraphModel, load_graph_model
from vidsg_vision.graphs.predict import predict_frames

SEEDS = (0, 1, 2)
CHARADES_FOLDS = 3
SCORE_RANGES = ((0.3, 0.45), (0.45, 0.6), (0.6, 0.8), (0.8, 1))


class Bench:
    def __init__(self, data: Path, storage: Storage, scorer: Path) -> None:
        self.data, self.storage, self.scorer, self.default = data, storage, scorer, load_graph_model(None, None)

    def truth(self, name: str) -> list[dict]:
        return [json.loads(line) for line in (self.data / name / "events.jsonl").read_text().splitlines()]

    def result(self, path: Path, model: GraphModel, min_score: float | None = None) -> dict:
        record = perceived(self.storage, path)
        duration_s = record.summary.duration_s
        events = events_of(predict_frames(record, model, min_score, ignore_progress), record.fps, duration_s)
        return {
            "video": {"name": path.name, "duration_s": duration_s},
            "events": [each.model_dump() for each in events],
        }

    def results(self, name: str, model: GraphModel, truth: Iterable[dict] | None = None) -> list[dict]:
        return [self.result(self.data / name / line["video"], model) for line in truth or self.truth(name)]

    def score(self, name: str, results: list[dict], truth: list[dict] | None = None) -> dict:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder) / "truth", Path(folder) / "results"]
            for path, lines in zip(paths, (truth or self.truth(name), results), strict=True):
                path.write_text("\n".join(map(json.dumps, lines)))
            command = [
                sys.executable,
                self.scorer,
                "events",
                *paths,
                "--classes",
                self.data / name / "event_classes.json",
            ]
            return json.loads(subprocess.check_output(command))

    def labelled(self, name: str, *, shuffled: bool = False) -> list[TrainingVideo]:
        captioned = graphs.read_captions(self.data / name / "captions.jsonl")
        if shuffled:
            captioned = dict(
                zip(captioned, random.Random(0).sample(list(captioned.values()), len(captioned)), strict=True)
            )
        return graphs.label(self.storage, captioned, None, LabelOptions())


def train(videos: Sequence[TrainingVideo], seed: int) -> tuple[GraphModel, Assessment]:
    folder, options = ModelFolder(MemoryStore(), "model"), GraphTrainingOptions(seed=seed)
    report = train_graph_model(videos, None, options, folder, None, ignore_progress, lambda figures: None)
    return load_graph_model(folder, None), report.assessment


def figures(scores: dict) -> list[float]:
    return [*(scores["all"][name] for name in ("precision", "recall", "F1")), scores.get("change", {}).get("F1", 0.0)]


def untrained(bench: Bench) -> None:
    graphs.print_header("untrained", "precision", "recall", "F1", "F1 on changes")
    for name in ("charades", "actions", "verbs"):
        truth, results = bench.truth(name), bench.results(name, bench.default)
        parts = {"": truth} | ({", design half": truth[::2], ", other half": truth[1::2]} if name == "charades" else {})
        for title, part in parts.items():
            graphs.print_row(name + title, *figures(bench.score(name, results, part)))
        graphs.print_row(
            f"{name}, constant guess", *max(constant_guesses(bench, name, results), key=lambda row: row[2])
        )


def constant_guesses(bench: Bench, name: str, results: list[dict]) -> Iterable[list[float]]:
    """The commonest one, two or three true classes, said of the whole of every video."""
    classes = json.loads((bench.data / name / "event_classes.json").read_text())
    said = [event["class"] for line in bench.truth(name) for event in line["events"]]
    commonest = [classes[each] for each in sorted(set(said), key=lambda each: (-said.count(each), each))]
    for count in (1, 2, 3, len(commonest)):
        words = [
            {"predicate": each["predicates"][0], "object_label": next(iter(each["objects"]), None)}
            for each in commonest[:count]
        ]
        guesses = [
            result | {"events": [each | {"start_s": 0, "end_s": result["video"]["duration_s"]} for each in words]}
            for result in results
        ]
        yield figures(bench.score(name, guesses))


def calibration(bench: Bench) -> None:
    graphs.print_header("precision by score", *(f"{least} to {most}" for least, most in SCORE_RANGES))
    for name in ("charades", "actions", "verbs"):
        results, row = bench.results(name, bench.default), []
        for least, most in SCORE_RANGES:
            within = [each | {"events": [e for e in each["events"] if least < e["score"] <= most]} for each in results]
            scores = bench.score(name, within)["all"]
            row.append(f"{scores['precision']:.0f} of {scores['stated']}")
        graphs.print_row(name, *row)


def direction(bench: Bench) -> None:
    """Each clip of sitting down or standing up, forwards and backwards. Stating neither, or both, is wrong."""
    contrary, outcomes = {"sitting down": "standing up", "standing up": "sitting down"}, []
    with tempfile.TemporaryDirectory() as folder:
        for line in (line for line in bench.truth("actions") if line["events"][0]["class"] in contrary):
            path, true = bench.data / "actions" / line["video"], line["events"][0]["class"]
            with path.open("rb") as file:
                pictures = [frame.pixels for frame in FrameSampler(file, path.name, fps=30, max_side_px=640)]
            backwards = write_video(Path(folder) / path.name, pictures[::-1], fps=30)
            for clip, right in ((path, true), (backwards, contrary[true])):
                stated = {event["predicate"] for event in bench.result(clip, bench.default)["events"]} & contrary.keys()
                outcomes.append("right" if stated == {right} else "wrong" if stated else "neither")
    graphs.print_header("clips", "right", "wrong", "neither")
    graphs.print_row(
        len(outcomes), *(100 * outcomes.count(each) / len(outcomes) for each in ("right", "wrong", "neither"))
    )


def few_of_each(videos: Sequence[TrainingVideo], count: int | None, seed: int) -> Sequence[TrainingVideo]:
    """`count` videos for each verb that begins ten captions or more."""
    by_verb = defaultdict(list)
    for video in random.Random(seed).sample(list(videos), len(videos)):
        by_verb[next((mention.verb for mention in mentions_of(video)), None)].append(video)
    return videos if count is None else [video for own in by_verb.values() if len(own) >= 10 for video in own[:count]]


def trained(bench: Bench, name: str, counts: Sequence[int | None]) -> None:
    videos = bench.labelled(name)
    graphs.print_header(f"{name}: videos a verb", "precision", "recall", "F1", "F1 by seed", "card's F1", "verdicts")
    for count in counts:
        runs = [train(few_of_each(videos, count, seed), seed) for seed in SEEDS]
        rows = [figures(bench.score(name, bench.results(name, model))) for model, _ in runs]
        graphs.print_row(
            count or "all",
            *[fmean(column) for column in zip(*rows, strict=True)][:3],
            ", ".join(str(row[2]) for row in rows),
            fmean(card.after.f1 for _, card in runs),
            ", ".join(card.verdict for _, card in runs),
        )
    elsewhere = [bench.score("charades", bench.results("charades", model))["all"]["F1"] for model, _ in runs]
    print("The F1 of these models on Charades:", elsewhere)
    print("With shuffled captions:", train(bench.labelled(name, shuffled=True), 0)[1].summary)


def charades(bench: Bench) -> None:
    videos, truth = bench.labelled("charades"), bench.truth("charades")
    graphs.print_header("Charades, cross-validated: seed", "precision", "recall", "F1", "F1 on changes")
    for seed in SEEDS:
        shuffled, results = random.Random(seed).sample(truth, len(truth)), []
        for held_out in (shuffled[fold::CHARADES_FOLDS] for fold in range(CHARADES_FOLDS)):
            names = {Path(line["video"]).name for line in held_out}
            model, _ = train([video for video in videos if video.id not in names], seed)
            results += bench.results("charades", model, held_out)
        graphs.print_row(seed, *figures(bench.score("charades", results)))


def recipe(bench: Bench) -> None:
    """NL-VSGG's own. It has no default threshold, so it gets the best of several."""
    labelling = LabelOptions.model_validate({"alignment": {"method": "adv"}, "grounding": {"choice": "score"}})
    videos = graphs.label(bench.storage, graphs.read_captions(bench.data / "actions/captions.jsonl"), None, labelling)
    model = graphs.train(bench.storage, videos, None, preset="nl-vsgg")
    graphs.print_header("NL-VSGG's recipe on actions: least score", "precision", "recall", "F1", "F1 on changes")
    for min_score in (0.02, 0.05, 0.2):
        results = [
            bench.result(bench.data / "actions" / line["video"], model, min_score) for line in bench.truth("actions")
        ]
        graphs.print_row(str(min_score), *figures(bench.score("actions", results)))


PARTS = {
    "untrained": untrained,
    "calibration": calibration,
    "direction": direction,
    "actions": lambda bench: trained(bench, "actions", (2, 5, 10, None)),
    "verbs": lambda bench: trained(bench, "verbs", (None,)),
    "charades": charades,
    "recipe": recipe,
}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("scorer", type=Path, help="a program: SCORER events TRUTH RESULTS --classes CLASSES")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    bench = Bench(arguments.data, arguments.storage, arguments.scorer)
    for part in arguments.parts:
        PARTS[part](bench)
