"""Recall on V-COCO and on Charades, untrained and after training on other pictures' and videos' captions.

python -m benchmarks.accuracy DATA STORAGE
"""

from pathlib import Path
from statistics import fmean

from benchmarks import graphs
from benchmarks.charades_moments import argument_parser
from vidsg_core.schemas.graphs import FrameGraph, Relation
from vidsg_core.schemas.training import LabelOptions
from vidsg_platform.storage import Storage
from vidsg_vision.graphs.model import GraphModel


def vcoco(data: Path, storage: Storage) -> None:
    folder = data / "vcoco"
    vocabulary, truth = graphs.read_vocabulary(folder), graphs.read_truth(folder / "graphs.jsonl")
    videos = graphs.label(storage, graphs.read_captions(data / "coco/captions.jsonl"), vocabulary, LabelOptions())
    models = {
        "untrained": GraphModel(vocabulary),
        "trained on COCO captions": graphs.train(storage, videos, vocabulary),
    }
    graphs.print_header("V-COCO", "no R@10", "no mR@10", "with R@10", "clean graph: relations", "clean graph: recall")
    for name, model in models.items():
        ranked, clean = (graphs.predict(storage, folder, truth, model, min_score) for min_score in (0, None))
        scores = graphs.score(truth, ranked, vocabulary)
        graphs.print_row(
            name,
            scores.no_constraint.recall[10],
            scores.no_constraint.mean_recall_of_present[10],
            scores.with_constraint.recall[10],
            fmean(len(frames[0].relations) for frames in clean.values()),
            graphs.score(truth, clean, vocabulary).no_constraint.recall[50],
        )


def constant_guess(frame: FrameGraph) -> FrameGraph:
    """The surest person holds the surest box of every class, and it is in front of them."""
    surest = {thing.label: thing for thing in sorted(frame.objects, key=lambda thing: thing.score)}
    person = surest.pop("person", None)
    relations = [
        Relation(subject=subject.id, predicate=predicate, object=target.id, score=thing.score)
        for thing in (surest.values() if person else [])
        for subject, predicate, target in ((thing, "in front of", person), (person, "holding", thing))
    ]
    return frame.model_copy(update={"relations": relations, "actions": []})


def charades(data: Path, storage: Storage) -> None:
    folder = data / "charades"
    vocabulary = graphs.read_vocabulary(folder)
    stills, in_video = (graphs.read_truth(folder / f"{kind}_graphs.jsonl") for kind in ("frame", "video"))
    captions = graphs.read_captions(folder / "captions.jsonl", without=stills)
    untrained = GraphModel(vocabulary)
    trained = graphs.train(storage, graphs.label(storage, captions, vocabulary, LabelOptions()), vocabulary)
    sources = sorted({frame.source for frame in stills})
    same_frames = [frame for frame in stills if frame.source in {frame.source for frame in in_video}]
    graphs.print_header("Charades, with constraint R@20", "stills", *sources, "three videos", "the same as stills")
    for name, model in (("constant guess", untrained), ("untrained", untrained), ("trained on captions", trained)):
        predictions = graphs.predict(storage, folder, stills + in_video, model)
        if name == "constant guess":
            predictions = {video: list(map(constant_guess, frames)) for video, frames in predictions.items()}
        still, video, same = (
            graphs.score(truth, predictions, vocabulary).with_constraint for truth in (stills, in_video, same_frames)
        )
        by_source = (still.by_source[source][20] for source in sources)
        graphs.print_row(name, still.recall[20], *by_source, video.recall[20], same.recall[20])


if __name__ == "__main__":
    arguments = argument_parser(__doc__).parse_args()
    vcoco(arguments.data, arguments.storage)
    charades(arguments.data, arguments.storage)
