"""NL-VSGG's ablation for both architectures: on rendered videos with known truth, then on real Charades video.

    python -m benchmarks.ablation DATA STORAGE [--seeds]

It measures the relation network alone, without the action scorer. --seeds compares the two architectures with the
default settings over three seeds, on fewer rendered videos.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks import graphs
from benchmarks.charades_moments import argument_parser
from vidsg_core.schemas.training import LabelOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_platform.storage import Storage
from vidsg_testing import rendered
from vidsg_trainer.evaluation.graphs import TrueFrame
from vidsg_vision.graphs.model import GraphModel

ARCHITECTURES = ("sttran", "dsg-detr")
WITHOUT_PLM = {"choice": "score", "negative_percent": 0}
RECIPES = {
    "whole caption on every frame": {
        "parsing": {"segment": False},
        "alignment": {"method": "whole"},
        "grounding": WITHOUT_PLM,
    },
    "+ TCS (even split)": {"alignment": {"method": "even"}, "grounding": WITHOUT_PLM},
    "+ ADV": {"alignment": {"method": "adv"}, "grounding": WITHOUT_PLM},
    "+ PLM": {"alignment": {"method": "adv"}, "grounding": {"choice": "score"}},
    "vidsg's defaults": {},
}


def models(
    storage: Storage, captioned: graphs.Captioned, vocabulary: Vocabulary, *, by_seed: bool
) -> Iterator[tuple[str, list[GraphModel]]]:
    yield "untrained", [GraphModel(vocabulary, lessons=None)] * len(ARCHITECTURES)
    for name, recipe in {"defaults": {}}.items() if by_seed else RECIPES.items():
        videos = graphs.label(storage, captioned, vocabulary, LabelOptions(**recipe))
        train = partial(graphs.train, storage, videos, vocabulary, actions=False)
        for seed in range(3 if by_seed else 1):
            yield f"{name}, seed {seed}", [train(architecture=kind, seed=seed) for kind in ARCHITECTURES]
    if not by_seed:  # The two architectures differ only in how they use time.
        yield "the defaults, without time", [train(temporal=False)] * len(ARCHITECTURES)


def direction_accuracy(truth: list[TrueFrame], predictions: graphs.Predictions) -> float:
    """Of the frames in which something moves, the percent whose best motion for that thing is the true one."""
    right = []
    for true in (frame for frame in truth if frame.relations[0].predicate in rendered.MOTIONS):
        frame = predictions[true.video][round(true.time_s * rendered.FPS)]
        label_of = {thing.id: thing.label for thing in frame.objects}
        wanted = [thing.label for thing in true.objects]
        motions = (
            relation.predicate
            for relation in frame.relations
            if relation.predicate in rendered.MOTIONS
            and [label_of[relation.subject], label_of[relation.object]] == wanted
        )
        right.append(next(motions, None) == true.relations[0].predicate)
    return 100 * fmean(right)


def on_rendered(storage: Storage, *, by_seed: bool) -> None:
    measures = ("with R@10", "with mR@10", "direction")
    graphs.print_header("rendered", *(f"{kind}: {measure}" for kind in ARCHITECTURES for measure in measures))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        captioned = rendered.render(folder, range(12 if by_seed else 48))[0]
        truth = rendered.render(folder, range(100, 106 if by_seed else 116))[1]
        for recipe, trained in models(storage, captioned, rendered.VOCABULARY, by_seed=by_seed):
            cells = []
            for model in trained:
                predictions = graphs.predict(storage, folder, truth, model)
                scores = graphs.score(truth, predictions, rendered.VOCABULARY).with_constraint
                cells += [scores.recall[10], scores.mean_recall_of_present[10], direction_accuracy(truth, predictions)]
            graphs.print_row(recipe, *cells)


def on_charades(folder: Path, storage: Storage, *, by_seed: bool) -> None:
    vocabulary, truth = graphs.read_vocabulary(folder), graphs.read_truth(folder / "video_graphs.jsonl")
    graphs.print_header("Charades", *(f"{kind}: {mode} R@20" for kind in ARCHITECTURES for mode in ("with", "no")))
    captioned = graphs.read_captions(folder / "captions.jsonl", without=truth)
    for recipe, trained in models(storage, captioned, vocabulary, by_seed=by_seed):
        scores = [graphs.score(truth, graphs.predict(storage, folder, truth, model), vocabulary) for model in trained]
        graphs.print_row(
            recipe, *(mode.recall[20] for each in scores for mode in (each.with_constraint, each.no_constraint))
        )


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", action="store_true")
    arguments = parser.parse_args()
    on_rendered(arguments.storage, by_seed=arguments.seeds)
    on_charades(arguments.data / "charades", arguments.storage, by_seed=arguments.seeds)
