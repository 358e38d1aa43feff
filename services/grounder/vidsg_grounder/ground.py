"""Pseudo-localised graphs: each sentence's triplets get boxes on the frames where the sentence was placed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import best_of_each, group_maximum
from vidsg_core.corrections.frames import Link, frame_of
from vidsg_core.corrections.sentences import Statements
from vidsg_core.progress import Progress, ignore_progress
from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph, SceneObject
from vidsg_core.schemas.training import GroundingOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_grounder.negatives import Cue, negative_predicates, tracked_cues, uncovered_stretches
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.scoring.scenes import Scene
from vidsg_vision.scoring.triplets import PAIRS_PER_FRAME, TripletFinder

# The caption says that they are there, so far less is asked of the detector than in a prediction.
LEAST_ACTOR_SCORE = 0.1
LEAST_THING_SCORE = 0.04
LEAST_FIT = 0.1
# "Two men riding horses": other pairs that are about as good are labelled too.
EQUAL_PAIR_SHARE = 0.7


class Grounding(NamedTuple):
    frames: list[FrameGraph]  # those that got a label; an object's id names its track
    cues: list[Cue]  # for negative labels, which are chosen over the whole data set


def ground_video(
    record: FeatureRecord,
    sentences: Sequence[PlacedSentence],
    vocabulary: Vocabulary | None,
    options: GroundingOptions,
    progress: Progress = ignore_progress,
) -> Grounding:
    """A triplet with no object, or whose object is not found in a frame, is an action of its subject there."""
    statements = Statements.of((each for each in sentences if each.start_s is not None), record.fps)
    if not statements.spans:
        return Grounding([], [])
    finder = TripletFinder([triplet for triplet, _ in statements.spans], vocabulary)
    frame_count = record.summary.frame_count
    stretches = list(uncovered_stretches(sentences, frame_count, record.fps)) if negative_predicates(vocabulary) else []
    stretch_ends = {tick for stretch in stretches for tick in stretch}
    describe = _Describer(finder.reader.prior.labels)
    labelled, seen_at_ends, first = [], {}, 0
    for scene in finder.reader.read(record, pairs_per_frame=PAIRS_PER_FRAME):
        ticks, links = range(first, first + len(scene.frames)), defaultdict(list)
        for triplet, stated in _frames_of_triplets(statements, ticks).items():
            progress("grounding", first, frame_count)
            for link in _ground_triplet(scene, finder, triplet, stated, options):
                links[scene.objects.frames[link.subject]].append(link)
        labelled += [describe.frame(scene, frame, links[frame]) for frame in sorted(links)]
        for tick in stretch_ends.intersection(ticks):
            rows = np.flatnonzero((scene.objects.frames == tick - first) & (scene.objects.scores >= LEAST_THING_SCORE))
            seen_at_ends[tick] = [describe.object(scene, row) for row in rows.tolist()]
        first = ticks.stop
    return Grounding(labelled, list(tracked_cues(stretches, seen_at_ends, labelled, vocabulary, record.fps)))


class _Describer:
    """Turns rows of one video's scenes into objects, numbering their tracks from 1."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._numbers: dict[int, int] = {}

    def object(self, scene: Scene, row: int) -> SceneObject:
        objects = scene.objects
        return SceneObject(
            id=self._numbers.setdefault(int(objects.ids[row]), len(self._numbers) + 1),
            label=self._labels[objects.classes[row]],
            score=round(float(objects.scores[row]), 4),
            box=objects.boxes[row].astype(float).round(4).tolist(),
        )

    def frame(self, scene: Scene, frame: int, links: Sequence[Link]) -> FrameGraph:
        """`links` join rows of the scene's objects."""
        rows = sorted({row for link in links for row in (link.subject, link.object) if row is not None})
        objects = {row: self.object(scene, row) for row in rows}
        numbered = (
            Link(triplet, objects[subject].id, None if thing is None else objects[thing].id, round(score, 6))
            for triplet, subject, thing, score in sorted(links, key=lambda link: -link.score)
        )
        return frame_of(round(scene.frames[frame].time_s, 4), objects.values(), numbered)


def _frames_of_triplets(statements: Statements, ticks: range) -> dict[Triplet, np.ndarray]:
    """For each triplet that is stated on any of these frames, on which [frames]."""
    stated: dict[Triplet, np.ndarray] = defaultdict(lambda: np.zeros(len(ticks), bool))
    for triplet, span in statements.spans:
        if span.start < ticks.stop and span.stop > ticks.start:
            stated[triplet][max(span.start - ticks.start, 0) : span.stop - ticks.start] = True
    return stated


def _ground_triplet(
    scene: Scene, finder: TripletFinder, triplet: Triplet, stated: np.ndarray, options: GroundingOptions
) -> Iterator[Link]:
    pairs, fits = finder.candidates(scene, triplet)
    confident = (scene.confidence[pairs] >= (LEAST_ACTOR_SCORE, LEAST_THING_SCORE)).all(axis=1)
    possible = stated[scene.pairs.frames[pairs]] & confident
    choose = _by_interaction if options.choice == "interaction" else _by_score
    pairs = choose(scene, pairs[possible], fits[possible])
    ends = scene.pairs.actors[pairs], scene.pairs.things[pairs]
    subjects, things = ends[::-1] if finder.oriented[triplet][1].reversed else ends
    for subject, thing, score in zip(subjects, things, scene.confidence[pairs].prod(axis=1), strict=True):
        yield Link(triplet, int(subject), int(thing), float(score))

    unpaired = stated.copy()
    unpaired[scene.pairs.frames[pairs]] = False
    subject_class = finder.reader.prior.labels.index(triplet.subject)
    for subject in _acting_subjects(scene, subject_class, unpaired, scene.objects.ids[subjects]):
        yield Link(triplet, int(subject), None, float(scene.objects.scores[subject]))


def _by_interaction(scene: Scene, pairs: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """The two that lie as the predicate would have them, favouring the same two throughout."""
    pairs, fits = pairs[fits >= LEAST_FIT], fits[fits >= LEAST_FIT]
    if not len(pairs):
        return pairs
    scores, tracks = scene.pairs.scores[pairs] * fits, scene.pair_tracks[pairs]
    scores = np.sqrt(scores * np.bincount(tracks, scores)[tracks])
    best = scores == group_maximum(scene.pairs.actors[pairs], scores)
    best &= scores == group_maximum(scene.pairs.things[pairs], scores)
    return pairs[best & (scores >= EQUAL_PAIR_SHARE * group_maximum(scene.pairs.frames[pairs], scores))]


def _by_score(scene: Scene, pairs: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """NL-VSGG's rule: the most confident subject, with every object of the class."""
    actor_scores = scene.confidence[pairs, 0]
    return pairs[actor_scores == group_maximum(scene.pairs.frames[pairs], actor_scores)]


def _acting_subjects(scene: Scene, subject_class: int, frames: np.ndarray, paired_ids: np.ndarray) -> np.ndarray:
    """A row for each of `frames` that has one: the track seen with the object elsewhere, or else the most prominent."""
    objects = scene.objects
    rows = np.flatnonzero(
        (objects.classes == subject_class) & frames[objects.frames] & (objects.scores >= LEAST_ACTOR_SCORE)
    )
    tracks = np.unique(objects.ids[rows], return_inverse=True)[1]
    prominence = objects.scores[rows] * np.sqrt(boxes.area(objects.boxes[rows]))
    prominence = prominence * np.bincount(tracks, prominence)[tracks]
    priority = np.isin(objects.ids[rows], paired_ids) + prominence / (prominence.max(initial=0) + 1)
    return rows[best_of_each(objects.frames[rows], priority, 1)]
