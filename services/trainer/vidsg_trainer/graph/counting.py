"""One pass over the labels, which reads no features: the words in them, and the prior that they suggest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from vidsg_core.corrections.frames import links_of
from vidsg_core.schemas.vocabulary import UNNAMED_FAMILY, Vocabulary, names_of
from vidsg_trainer.fitting import fingerprint_of
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.scoring.network.inputs import CLIP_FRAMES
from vidsg_vision.scoring.prior import Counts, DirectedPredicate, PairCounts, Prior, is_negative, subjects_of
from vidsg_vision.scoring.triplets import Orientation

MOST_NEW_PREDICATES = 500
MOST_NEW_OBJECTS = 1000
MOST_LABEL_CHARACTERS = 200
# How often captions mention a predicate that is true lies between these.
LEAST_MENTIONED, MOST_MENTIONED = 0.02, 0.9


@dataclass
class LabelCounts:
    video: TrainingVideo
    fingerprint: str  # of everything that the video teaches the network
    labelled_frames: int = 0
    clips: set[int] = field(default_factory=set)
    labels: Counter[str] = field(default_factory=Counter)  # by predicate
    # For each actor and thing, the share of their labelled frames that each predicate is in.
    pairs: dict[tuple[str, str], dict[DirectedPredicate, float]] = field(default_factory=dict)
    # Every triplet, with or without boxes, in order.
    triplets: dict[tuple[str, DirectedPredicate, str | None], None] = field(default_factory=dict)
    unfound: set[str] = field(default_factory=set)


def count_labels(video: TrainingVideo, orient: Orientation) -> LabelCounts:
    frames = video.load_frames()
    counted = LabelCounts(video, fingerprint_of([video.record.prefix, video.boxes_are_true, video.drawn, *frames]))
    pair_frames: Counter[tuple[str, str]] = Counter()
    predicate_frames: dict[tuple[str, str], Counter[DirectedPredicate]] = defaultdict(Counter)
    boxed = set()
    for frame in frames:
        boxed |= {thing.label for thing in frame.objects}
        links = [(orient(*link.triplet), link.object is not None) for link in links_of(frame)]
        counted.labelled_frames += bool(links)
        counted.labels.update(directed.predicate for (_, directed, _), _ in links)
        counted.triplets |= dict.fromkeys(triplet for triplet, _ in links)
        relations = [(actor, directed, thing) for (actor, directed, thing), has_box in links if has_box and thing]
        if relations:
            counted.clips.add(video.record.frame_index(frame.time_s) // CLIP_FRAMES)
        positive = dict.fromkeys(triplet for triplet in relations if not is_negative(triplet[1].predicate))
        pair_frames.update({(actor, thing) for actor, _, thing in positive})
        for actor, directed, thing in positive:
            predicate_frames[actor, thing][directed] += 1
    counted.pairs = {
        pair: {directed: count / pair_frames[pair] for directed, count in predicates.items()}
        for pair, predicates in predicate_frames.items()
    }
    stated = [triplet for sentence in video.sentences for triplet in sentence.triplets]
    counted.triplets |= dict.fromkeys(orient(*triplet) for triplet in stated)
    counted.unfound = {name for subject, _, thing in stated for name in (subject, thing) if name} - boxed
    return counted


def vocabulary_for(counted_videos: Sequence[LabelCounts], given: Vocabulary | None, base: Vocabulary) -> Vocabulary:
    """The given vocabulary, or else the base's words and the videos' own. Whatever acts in the videos is a subject."""
    triplets = [triplet for counted in counted_videos for triplet in counted.triplets]
    acting = {actor for actor, _, _ in triplets}
    if given is None:
        drawn = [thing.label for counted in counted_videos for frame in counted.video.drawn for thing in frame.objects]
        names = [name for actor, _, thing in triplets for name in (actor, thing) if name]
        families, family_of = defaultdict(list), base.family_of
        for name in _extended(list(family_of), (each.predicate for _, each, _ in triplets), MOST_NEW_PREDICATES):
            families[family_of.get(name, UNNAMED_FAMILY)].append(name)
        objects = _extended(base.objects, names + drawn, MOST_NEW_OBJECTS)
        given = base.model_copy(update={"objects": objects, "predicates": dict(families)})
    elif given.subjects is not None:
        return given
    acting |= {*subjects_of(given.model_copy(update={"subjects": None})), *subjects_of(base)}
    return given.model_copy(update={"subjects": [label for label in given.objects if label in acting]})


def _extended(known: list[str], words: Iterable[str], most_new: int) -> list[str]:
    """The known words, then the commonest new ones."""
    spelling_of = {word.lower(): word for word in known}
    for word, _ in Counter(words).most_common():
        if len(spelling_of) < len(known) + most_new and len(word) <= MOST_LABEL_CHARACTERS and all(names_of(word)):
            spelling_of.setdefault(word.lower(), word)
    return list(spelling_of.values())


def true_if_unsaid(chances: np.ndarray, mention_rates: np.ndarray | float) -> np.ndarray:
    """The chance that something is true though no caption says so: captions leave out most of what is true."""
    return chances * (1 - mention_rates) / (1 - chances * mention_rates)


def estimate_prior(
    counted_videos: Sequence[LabelCounts], vocabulary: Vocabulary, base: Counts
) -> tuple[Counts, np.ndarray]:
    """The base's counts with these videos' added, and how often captions mention each predicate when it is true."""
    prior = Prior(vocabulary, Counts())
    index_of = {label: index for index, label in enumerate(prior.labels)}
    # By actor, thing and whether the labels are complete.
    videos: Counter[tuple[str, str, bool]] = Counter()
    said: dict[tuple[str, str, bool], np.ndarray] = defaultdict(lambda: np.zeros(len(prior.predicates)))
    for counted in counted_videos:
        for (actor, thing), predicates in counted.pairs.items():
            if actor in index_of and thing in index_of:
                key = actor, thing, counted.video.boxes_are_true
                videos[key] += 1
                for directed in (directed for directed in predicates if directed.key in prior.column_of):
                    said[key][prior.column_of[directed.key]] += predicates[directed]
    general = {key: prior.general_row(index_of[key[0]], index_of[key[1]])[1] for key in videos}

    captioned, nothing = [key for key in videos if not key[2]], np.zeros(len(prior.predicates))
    expected = sum((videos[key] * general[key] for key in captioned), nothing)
    rates = (sum((said[key] for key in captioned), nothing) + 0.5) / (expected + 1)
    rates = (prior.actions * np.where(prior.known, rates, 1)).clip(LEAST_MENTIONED, MOST_MENTIONED)

    counts = base.model_copy(deep=True)
    counts.videos += len(counted_videos)
    for key, count in videos.items():
        actor, thing, complete = key
        true = said[key] + (0 if complete else (count - said[key]) * true_if_unsaid(general[key], rates))
        pair = counts.pairs.setdefault(actor, {}).setdefault(thing, PairCounts(videos=0, predicates={}))
        pair.videos += count
        for column in np.flatnonzero((true > 0.01 * count) & prior.actions):
            name = prior.predicates[column].key
            pair.predicates[name] = round(pair.predicates.get(name, 0) + float(true[column]), 3)
    shares = sum(said.values(), nothing) / max(videos.total(), 1)
    counts.predicate_shares |= {
        directed.key: round(float(share), 5) for directed, share in zip(prior.predicates, shares, strict=True)
    }
    return counts, rates
