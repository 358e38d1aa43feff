"""PLM: where no sentence applies, someone who moves away from a thing is neither looking at it nor touching it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vidsg_core import boxes
from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.graphs import FrameGraph, Relation, SceneObject
from vidsg_core.schemas.training import GroundingOptions
from vidsg_core.schemas.vocabulary import Vocabulary, names_of
from vidsg_grounder.ground import LEAST_THING_SCORE, during
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.scoring.prior import is_negative, subjects_of
from vidsg_vision.tracking.naming import ObjectNamer

LabelledVideo = tuple[str, FeatureRecord, list[PlacedSentence], list[FrameGraph]]


class Sighting(NamedTuple):
    time_s: float
    actor: SceneObject
    thing: SceneObject

    @property
    def closeness(self) -> float:
        return float(boxes.generalised_iou(np.array(self.actor.box), np.array(self.thing.box)))


class Cue(NamedTuple):
    """One pair at both ends of a stretch that no sentence covers."""

    video_id: str
    start: Sighting
    end: Sighting

    @property
    def change(self) -> float:
        return self.end.closeness - self.start.closeness


def negative_labels(
    videos: Iterable[LabelledVideo], vocabulary: Vocabulary | None, options: GroundingOptions
) -> dict[str, list[FrameGraph]]:
    """Frames to add to each video's labels, for the pairs that part most in the whole data set."""
    predicates = [name for name in vocabulary.family_of if is_negative(name)] if vocabulary else []
    if vocabulary is None or not predicates or not options.negative_percent:
        return {}
    subjects = set(subjects_of(vocabulary))
    cues = sorted((cue for video in videos for cue in _cues(*video, subjects)), key=lambda cue: cue.change)
    graphs: dict[str, dict[float, FrameGraph]] = defaultdict(dict)
    for cue in cues[: round(len(cues) * options.negative_percent / 100)]:
        if cue.change >= 0:
            break
        for predicate in predicates:
            ends = options.not_looking_at if names_of(predicate)[0] == "not looking at" else options.not_contacting
            for time_s, actor, thing in {
                "start": [cue.start],
                "end": [cue.end],
                "both": [cue.start, cue.end],
            }[ends]:
                graph = graphs[cue.video_id].setdefault(time_s, FrameGraph(time_s=time_s, objects=[], relations=[]))
                graph.objects += [found for found in (actor, thing) if found not in graph.objects]
                score = round(actor.score * thing.score, 6)
                graph.relations.append(Relation(subject=actor.id, predicate=predicate, object=thing.id, score=score))
    return {video_id: [frames[time_s] for time_s in sorted(frames)] for video_id, frames in graphs.items()}


def uncovered_stretches(covered: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first and last frame of each run of two or more uncovered ones."""
    edges = np.flatnonzero(np.diff(np.concatenate([[True], covered, [True]])))
    return ((int(first), int(stop) - 1) for first, stop in edges.reshape(-1, 2) if stop - first > 1)


def _cues(
    video_id: str,
    record: FeatureRecord,
    sentences: Sequence[PlacedSentence],
    labelled: Sequence[FrameGraph],
    subjects: set[str],
) -> Iterator[Cue]:
    """Only for classes that the video's own labels have, which are known to be there."""
    id_of = {thing.label: thing.id for frame in labelled for thing in frame.objects}
    labels = list(id_of)
    if not subjects & set(labels):
        return
    namer = ObjectNamer(labels, np.array([label in subjects for label in labels]))
    times_s = np.arange(record.summary.frame_count) / record.fps

    def surest(index: int) -> dict[str, SceneObject]:
        objects = namer.name(record.frames(index, index + 1)[0].regions, 0)
        return {
            labels[kind]: SceneObject(
                id=id_of[labels[kind]], label=labels[kind], score=score, box=box.round(4).tolist()
            )
            for row in np.argsort(objects.scores)
            for kind, score, box in [(objects.classes[row], objects.scores[row], objects.boxes[row].astype(float))]
            if score >= LEAST_THING_SCORE
        }

    covered = np.any([during(sentence, times_s, record.fps) for sentence in sentences], axis=0)
    covered[[record.frame_index(frame.time_s) for frame in labelled]] = True
    for stretch in uncovered_stretches(covered):
        views = [(round(float(times_s[index]), 4), surest(index)) for index in stretch]
        in_both = [label for label in labels if all(label in found for _, found in views)]
        for actor in (label for label in in_both if label in subjects):
            for thing in (label for label in in_both if label not in subjects):
                yield Cue(video_id, *(Sighting(time_s, found[actor], found[thing]) for time_s, found in views))
