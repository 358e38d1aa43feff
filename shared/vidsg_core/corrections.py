"""Applying people's corrections to sentences, and to frames that were grounded without them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from vidsg_core.boxes import iou
from vidsg_core.schemas.api.corrections import BoxCorrection, Change, SpanCorrection, TripletCorrection
from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.graphs import FrameGraph, SceneObject
from vidsg_core.schemas.vocabulary import Vocabulary, names_of

# Relabelling may move a box a little. One that moved further is no longer the box that was found wrong.
SAME_BOX_IOU = 0.5


def respell(change: Change, vocabulary: Vocabulary | None) -> Change:
    """In a vocabulary's spelling. A fix that the vocabulary cannot say becomes a rejection."""
    if vocabulary is None or not isinstance(change, TripletCorrection):
        return change

    def spell(triplet: tuple[str, str, str]) -> tuple[str, ...] | None:
        choices = (vocabulary.objects, vocabulary.family_of, vocabulary.objects)
        found = [[c for c in classes if _share_a_name(c, word)] for word, classes in zip(triplet, choices, strict=True)]
        return tuple(labels[0] for labels in found) if all(found) else None

    replacement = change.replacement and spell(change.replacement)
    return change.model_copy(update={"triplet": spell(change.triplet) or change.triplet, "replacement": replacement})


def _share_a_name(label: str, other: str) -> bool:
    return not set(names_of(label)).isdisjoint(names_of(other))


def correct_sentences(sentences: Sequence[PlacedSentence], changes: Iterable[Change]) -> list[PlacedSentence]:
    corrected = [sentence.model_copy() for sentence in sentences]
    for change in changes:
        if isinstance(change, TripletCorrection):
            for sentence in corrected:
                if change.sentence in (None, sentence.text):
                    fixed = (change.replacement if t == change.triplet else t for t in sentence.triplets)
                    sentence.triplets = list(dict.fromkeys(Triplet(*t) for t in fixed if t))
        elif isinstance(change, SpanCorrection):
            for sentence in _sentences_meant(corrected, change):
                sentence.start_s, sentence.end_s = change.replacement or (None, None)
    return corrected


def _sentences_meant(sentences: list[PlacedSentence], change: SpanCorrection) -> list[PlacedSentence]:
    named = [sentence for sentence in sentences if sentence.text == change.sentence]
    old_start_s = change.old_start_s
    if old_start_s is None:
        return named
    return sorted(named, key=lambda sentence: abs((sentence.start_s or 0) - old_start_s))[:1]


def correct_frames(
    frames: Iterable[FrameGraph],
    sentences: Sequence[PlacedSentence],
    corrected: Sequence[PlacedSentence],
    changes: Sequence[Change],
    fps: float,
) -> Iterator[FrameGraph]:
    """The frames were grounded from `sentences`. What needs a new box waits for relabelling."""
    if not changes:
        yield from frames
        return
    for frame in frames:
        stated = _triplets_near(sentences, frame.time_s, fps)
        still_stated = _triplets_near(corrected, frame.time_s, fps)
        kept = {}
        for relation, triplet in zip(frame.relations, triplets_of(frame), strict=True):
            fixed = triplet if triplet in still_stated else _fix_predicate(triplet, changes)
            # A relation that no sentence states, such as a negative one, does not depend on any span.
            if fixed and (fixed in still_stated or triplet not in stated):
                relation.predicate = fixed.predicate
                kept[relation.subject, relation.predicate, relation.object] = relation
        frame.relations = list(kept.values())
        for change in changes:
            if isinstance(change, BoxCorrection) and abs(change.time_s - frame.time_s) <= 0.5 / fps:
                _correct_box(frame, change)
        if frame.relations:
            related = {end for relation in frame.relations for end in (relation.subject, relation.object)}
            frame.objects = [thing for thing in frame.objects if thing.id in related]
            yield frame


def _triplets_near(sentences: Sequence[PlacedSentence], time_s: float, fps: float) -> set[Triplet]:
    """Those of the sentences whose span meets the tick that starts at `time_s`."""
    return {
        triplet
        for sentence in sentences
        if sentence.start_s is not None and sentence.end_s is not None
        if sentence.start_s < time_s + 1 / fps and (time_s < sentence.end_s or time_s == sentence.start_s)
        for triplet in sentence.triplets
    }


def _fix_predicate(triplet: Triplet, changes: Sequence[Change]) -> Triplet | None:
    """None when the triplet is rejected, or is now about other things than the boxed ones."""
    for change in changes:
        if isinstance(change, TripletCorrection) and change.triplet == triplet:
            if change.replacement is None or change.replacement[::2] != triplet[::2]:
                return None
            triplet = Triplet(*change.replacement)
    return triplet


def triplets_of(frame: FrameGraph) -> list[Triplet]:
    labels = {thing.id: thing.label for thing in frame.objects}
    return [Triplet(labels[r.subject], r.predicate, labels[r.object]) for r in frame.relations]


def find_box(frame: FrameGraph, change: BoxCorrection) -> SceneObject | None:
    """The wrong box. A fixed box also stands for the frame's only thing of its kind, wherever that is now."""
    namesakes = [thing for thing in frame.objects if _share_a_name(thing.label, change.label)]
    if change.replacement and len(namesakes) == 1:
        return namesakes[0]
    overlaps = [float(iou(np.array(thing.box), np.array(change.box))) for thing in namesakes]
    return namesakes[int(np.argmax(overlaps))] if max(overlaps, default=0) >= SAME_BOX_IOU else None


def _correct_box(frame: FrameGraph, change: BoxCorrection) -> None:
    meant = find_box(frame, change)
    if meant and change.replacement:
        meant.box, meant.score = change.replacement, 1.0
    elif meant:
        frame.relations = [r for r in frame.relations if meant.id not in (r.subject, r.object)]
