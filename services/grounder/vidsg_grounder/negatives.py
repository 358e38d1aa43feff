"""PLM: where no sentence applies, someone who moves away from a thing is neither looking at it nor touching it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from vidsg_core import boxes
from vidsg_core.corrections.sentences import ticks_of
from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.graphs import FrameGraph, Relation, SceneObject
from vidsg_core.schemas.training import GroundingOptions
from vidsg_core.schemas.vocabulary import Vocabulary, names_of
from vidsg_vision.scoring.prior import is_negative, subjects_of


class Sighting(NamedTuple):
    time_s: float
    actor: SceneObject
    thing: SceneObject

    @property
    def closeness(self) -> float:
        return float(boxes.generalised_iou(np.array(self.actor.box), np.array(self.thing.box)))


class Cue(NamedTuple):
    """One pair of tracks at both ends of a stretch that no sentence covers."""

    start: Sighting
    end: Sighting

    @property
    def change(self) -> float:
        return self.end.closeness - self.start.closeness


def negative_predicates(vocabulary: Vocabulary | None) -> list[str]:
    return [name for name in vocabulary.family_of if is_negative(name)] if vocabulary else []


def negative_labels(
    cues: Mapping[str, Sequence[Cue]], vocabulary: Vocabulary | None, options: GroundingOptions
) -> dict[str, list[FrameGraph]]:
    """Frames to add to each video's labels, for the pairs that part most in the whole data set. Both go by video."""
    ranked = sorted(((video, cue) for video in cues for cue in cues[video]), key=lambda each: each[1].change)
    graphs: dict[str, dict[float, FrameGraph]] = defaultdict(dict)
    for video, cue in ranked[: round(len(ranked) * options.negative_percent / 100)]:
        if cue.change >= 0:
            break
        for predicate in negative_predicates(vocabulary):
            ends = options.not_looking_at if names_of(predicate)[0] == "not looking at" else options.not_contacting
            for time_s, actor, thing in {"start": [cue.start], "end": [cue.end], "both": [*cue]}[ends]:
                graph = graphs[video].setdefault(time_s, FrameGraph(time_s=time_s, objects=[], relations=[]))
                graph.objects += [found for found in (actor, thing) if found not in graph.objects]
                score = round(actor.score * thing.score, 6)
                graph.relations.append(Relation(subject=actor.id, predicate=predicate, object=thing.id, score=score))
    return {video: [frames[time_s] for time_s in sorted(frames)] for video, frames in graphs.items()}


def uncovered_stretches(sentences: Sequence[PlacedSentence], frame_count: int, fps: float) -> Iterator[tuple[int, int]]:
    """The first and last frame of each run of two or more that no sentence covers."""
    covered = np.zeros(frame_count, bool)
    for ticks in (ticks_of(sentence.start_s, sentence.end_s, fps) for sentence in sentences):
        covered[ticks.start : ticks.stop] = True
    edges = np.flatnonzero(np.diff(np.concatenate([[True], covered, [True]])))
    return ((int(first), int(stop) - 1) for first, stop in edges.reshape(-1, 2) if stop - first > 1)


def tracked_cues(
    stretches: Sequence[tuple[int, int]],
    seen: Mapping[int, Sequence[SceneObject]],
    labelled: Sequence[FrameGraph],
    vocabulary: Vocabulary | None,
    fps: float,
) -> Iterator[Cue]:
    """For each class that the video's labels have, and so is known to be there, one track that is at both ends.

    `seen` has the objects of each stretch's first and last frame. A labelled track comes before a more confident one.
    """
    subjects = set(subjects_of(vocabulary)) if vocabulary else set()
    label_of = {thing.id: thing.label for frame in labelled for thing in frame.objects}
    for first, last in stretches:
        at_end = {thing.id: thing for thing in seen[last]}
        lasting = [thing for thing in seen[first] if thing.id in at_end and thing.label in label_of.values()]
        lasting.sort(key=lambda thing: (thing.id in label_of, thing.score * at_end[thing.id].score))
        best = {thing.label: thing for thing in lasting}.values()
        actors = [each for each in best if each.label in subjects]
        for actor, thing in product(actors, (each for each in best if each.label not in subjects)):
            start = Sighting(round(first / fps, 4), actor, thing)
            yield Cue(start, Sighting(round(last / fps, 4), at_end[actor.id], at_end[thing.id]))
