"""Pseudo-localised graphs: each sentence's triplets get boxes on the frames where the sentence was placed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vidsg_core.arrays import group_maximum
from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_core.schemas.training import GroundingOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.writer import GraphWriter, Links
from vidsg_vision.scoring.scenes import Scene
from vidsg_vision.scoring.triplets import PAIRS_PER_FRAME, TripletFinder

# The caption says that they are there, so far less is asked of the detector than in a prediction.
LEAST_ACTOR_SCORE = 0.1
LEAST_THING_SCORE = 0.04
LEAST_FIT = 0.1
# "Two men riding horses": other pairs that are about as good are labelled too.
EQUAL_PAIR_SHARE = 0.7


def during(sentence: PlacedSentence, times_s: np.ndarray, fps: float) -> np.ndarray:
    """Which sampled frames a sentence covers. Even a span of no length has one."""
    if sentence.start_s is None or sentence.end_s is None:
        return np.zeros(len(times_s), bool)
    nearest = np.abs(times_s - sentence.start_s) < 0.5 / fps
    return nearest | ((times_s >= sentence.start_s) & (times_s < sentence.end_s))


def take_turns(sentences: Sequence[PlacedSentence]) -> list[PlacedSentence]:
    """ "Opens the door, then closes it": frames look alike for both, so where their spans overlap, each gets half."""
    turns = [sentence.model_copy() for sentence in sentences]
    for first, second in pairwise(turns):
        same_pair = {each[::2] for each in first.triplets} & {each[::2] for each in second.triplets}
        if first.caption_index != second.caption_index or second.simultaneous or not same_pair:
            continue
        if first.end_s is not None and second.start_s is not None and second.end_s is not None:
            overlap_s = min(first.end_s, second.end_s) - second.start_s
            if overlap_s > 0:
                first.end_s = second.start_s = second.start_s + overlap_s / 2
    return turns


def ground_video(
    record: FeatureRecord,
    sentences: Sequence[PlacedSentence],
    vocabulary: Vocabulary | None,
    options: GroundingOptions,
) -> list[FrameGraph]:
    """The frames that got a label."""
    sentences = [sentence for sentence in sentences if sentence.triplets and sentence.start_s is not None]
    if not sentences:
        return []
    finder = TripletFinder([triplet for sentence in sentences for triplet in sentence.triplets], vocabulary)
    choose = _by_score
    if options.choice == "interaction":
        choose, sentences = _by_interaction, take_turns(sentences)
    writer, labelled = GraphWriter(finder.reader.prior.labels), []
    for scene in finder.reader.read(record, pairs_per_frame=PAIRS_PER_FRAME):
        links = []
        for triplet, said in _frames_of_triplets(sentences, scene).items():
            pairs, fits = finder.candidates(scene, triplet)
            possible = said[scene.pairs.frames[pairs]] & (
                scene.confidence[pairs] >= (LEAST_ACTOR_SCORE, LEAST_THING_SCORE)
            ).all(axis=1)
            pairs = choose(scene, pairs[possible], fits[possible])
            ends = scene.pairs.actors[pairs], scene.pairs.things[pairs]
            subjects, things = ends[::-1] if finder.oriented[triplet][1].reversed else ends
            predicates = np.full(len(pairs), triplet.predicate, object)
            links.append(Links(subjects, things, predicates, scene.confidence[pairs].prod(axis=1)))
        if links:
            labelled += [frame for frame in writer.frames(scene, Links.concatenate(links)) if frame.relations]
    return labelled


def _frames_of_triplets(sentences: Sequence[PlacedSentence], scene: Scene) -> dict[Triplet, np.ndarray]:
    times_s = np.array([frame.time_s for frame in scene.frames])
    said: dict[Triplet, np.ndarray] = {}
    for sentence in sentences:
        if (frames := during(sentence, times_s, scene.fps)).any():
            for triplet in sentence.triplets:
                said[triplet] = said.get(triplet, frames) | frames
    return said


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
    """NL-VSGG's rule: the surest subject, with every object of the class."""
    actor_scores = scene.confidence[pairs, 0]
    return pairs[actor_scores == group_maximum(scene.pairs.frames[pairs], actor_scores)]
