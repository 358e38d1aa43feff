"""One pass over the labels, which reads no features: the words in them, and the prior that they suggest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from vidsg_core.schemas.vocabulary import UNNAMED_FAMILY, Vocabulary
from vidsg_trainer.graph.examples import TrainingVideo
from vidsg_vision.scoring.network.inputs import CLIP_FRAMES
from vidsg_vision.scoring.prior import Counts, PairCounts, Prior, Slot, is_negative, subjects_of
from vidsg_vision.scoring.triplets import Orientation

MOST_PREDICATES = 500
MOST_OBJECTS = 1000
# How often captions mention a predicate that is true lies between these.
LEAST_MENTIONED, MOST_MENTIONED = 0.02, 0.9


@dataclass
class VideoCensus:
    video: TrainingVideo
    labelled_frames: int = 0
    clips: set[int] = field(default_factory=set)
    labels: Counter[str] = field(default_factory=Counter)  # by predicate
    # For each actor and thing, the share of their labelled frames that each slot is in.
    pairs: dict[tuple[str, str], dict[Slot, float]] = field(default_factory=dict)
    unfound: set[str] = field(default_factory=set)


def take_census(video: TrainingVideo, orient: Orientation) -> VideoCensus:
    census = VideoCensus(video)
    pair_frames: Counter[tuple[str, str]] = Counter()
    slot_frames: dict[tuple[str, str], Counter[Slot]] = defaultdict(Counter)
    for frame in video.load_frames():
        label_of = {thing.id: thing.label for thing in frame.objects}
        triplets = [orient(label_of[each.subject], each.predicate, label_of[each.object]) for each in frame.relations]
        if triplets:
            census.labelled_frames += 1
            census.clips.add(video.record.frame_index(frame.time_s) // CLIP_FRAMES)
            census.labels.update(slot.predicate for _, slot, _ in triplets)
        positive = dict.fromkeys(triplet for triplet in triplets if not is_negative(triplet[1].predicate))
        pair_frames.update({(actor, thing) for actor, _, thing in positive})
        for actor, slot, thing in positive:
            slot_frames[actor, thing][slot] += 1
    census.pairs = {
        pair: {slot: count / pair_frames[pair] for slot, count in slots.items()} for pair, slots in slot_frames.items()
    }
    named = {
        name for sentence in video.sentences for subject, _, thing in sentence.triplets for name in (subject, thing)
    }
    census.unfound = named - {name for pair in census.pairs for name in pair}
    return census


def vocabulary_for(censuses: Sequence[VideoCensus], given: Vocabulary | None, base: Vocabulary | None) -> Vocabulary:
    """The given vocabulary, or else the base model's and the labels' own words. Whatever acts in them is a subject."""
    pairs = [(pair, slots) for census in censuses for pair, slots in census.pairs.items()]
    if given is None:
        objects = _commonest(base.objects if base else [], (name for pair, _ in pairs for name in pair), MOST_OBJECTS)
        family_of = base.family_of if base else {}
        words = (predicate for census in censuses for predicate in census.labels)
        families = defaultdict(list)
        for predicate in _commonest(list(family_of), words, MOST_PREDICATES):
            families[family_of.get(predicate, UNNAMED_FAMILY)].append(predicate)
        given = Vocabulary(objects=objects, predicates=families)
    elif given.subjects is not None:
        return given
    acting = {actor for (actor, _), _ in pairs} | set(subjects_of(given)) | set(subjects_of(base) if base else [])
    return given.model_copy(update={"subjects": [label for label in given.objects if label in acting]})


def _commonest(known: list[str], words: Iterable[str], limit: int) -> list[str]:
    spelling_of = {word.lower(): word for word in known}
    for word, _ in Counter(words).most_common():
        if len(spelling_of) < limit:
            spelling_of.setdefault(word.lower(), word)
    return list(spelling_of.values())


def true_if_unsaid(chances: np.ndarray, mention_rates: np.ndarray | float) -> np.ndarray:
    """The chance that something is true though no caption says so: captions leave out most of what is true."""
    return chances * (1 - mention_rates) / (1 - chances * mention_rates)


def estimate_prior(censuses: Sequence[VideoCensus], vocabulary: Vocabulary, base: Counts) -> tuple[Counts, np.ndarray]:
    """The base's counts with these videos' added, and how often captions mention each slot when it is true."""
    prior = Prior(vocabulary, Counts())
    index_of = {label: index for index, label in enumerate(prior.labels)}
    # By actor, thing and whether the labels are complete.
    videos: Counter[tuple[str, str, bool]] = Counter()
    said: dict[tuple[str, str, bool], np.ndarray] = defaultdict(lambda: np.zeros(len(prior.slots)))
    for census in censuses:
        for (actor, thing), slots in census.pairs.items():
            if actor in index_of and thing in index_of:
                key = actor, thing, census.video.boxes_are_true
                videos[key] += 1
                for slot in (slot for slot in slots if slot.key in prior.column_of):
                    said[key][prior.column_of[slot.key]] += slots[slot]
    general = {key: prior.general_row(index_of[key[0]], index_of[key[1]])[1] for key in videos}

    captioned, nothing = [key for key in videos if not key[2]], np.zeros(len(prior.slots))
    expected = sum((videos[key] * general[key] for key in captioned), nothing)
    rates = (sum((said[key] for key in captioned), nothing) + 0.5) / (expected + 1)
    rates = (prior.actions * np.where(prior.known, rates, 1)).clip(LEAST_MENTIONED, MOST_MENTIONED)

    counts = base.model_copy(deep=True)
    counts.videos += len(censuses)
    for key, count in videos.items():
        actor, thing, complete = key
        true = said[key] + (0 if complete else (count - said[key]) * true_if_unsaid(general[key], rates))
        counted = counts.pairs.setdefault(actor, {}).setdefault(thing, PairCounts(videos=0, slots={}))
        counted.videos += count
        for column in np.flatnonzero((true > 0.01 * count) & prior.actions):
            slot_key = prior.slots[column].key
            counted.slots[slot_key] = round(counted.slots.get(slot_key, 0) + float(true[column]), 3)
    shares = sum(said.values(), nothing) / max(videos.total(), 1)
    counts.slot_shares |= {slot.key: round(float(share), 5) for slot, share in zip(prior.slots, shares, strict=True)}
    return counts, rates
