"""Turns the triplets of a sentence into labels: a vocabulary's, or the caption's own words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from vidsg_core.schemas.captions import Sentence, Triplet
from vidsg_core.vocabulary.english.nouns import PERSON, is_a, is_animate
from vidsg_core.vocabulary.english.predicates import converse_of, is_verbal, place_of
from vidsg_segmenter.mapping.classes import Classes
from vidsg_segmenter.mapping.implied import implied_triplets


@dataclass
class Matches:
    """The labels of words that the word tables cannot place, from some other source."""

    objects: dict[str, str] = field(default_factory=dict)
    predicates: dict[str, str] = field(default_factory=dict)


def with_own_words(sentence: Sentence) -> Sentence:
    triplets = (
        Triplet(_own_word(subject), predicate, thing and _own_word(thing))
        for subject, predicate, thing in _visible(sentence.triplets)
        if not predicate.startswith("not ")
    )
    return sentence.model_copy(update={"triplets": _distinct(triplets)})


def _distinct(triplets: Iterable[Triplet]) -> list[Triplet]:
    """Who is "holding a cup" is not also "holding" nothing."""
    found = list(dict.fromkeys(triplets))
    with_object = {one[:2] for one in found if one.object}
    return [one for one in found if one.object or one[:2] not in with_object]


def _own_word(name: str) -> str:
    return PERSON if is_a(name, PERSON) else name


def _visible(triplets: Iterable[Triplet], classes: Classes | None = None) -> list[Triplet]:
    """Relations between things that can have a box, and such things' actions."""

    def is_thing(name: str) -> bool:
        return not is_a(name, "abstract") or (classes is not None and name in classes.objects)

    return [one for one in triplets if one.predicate and is_thing(one.subject) and is_thing(one.object or one.subject)]


def unplaced_words(sentences: Iterable[Sentence], classes: Classes) -> tuple[list[str], list[str]]:
    """The nouns and the predicates for which the word tables find no class."""
    triplets = [one for sentence in sentences for one in _visible(sentence.triplets, classes)]
    names = {name for one in triplets for name in (one.subject, one.object) if name}
    predicates = {one.predicate for one in triplets if not one.predicate.startswith("not ")}
    return (
        sorted(name for name in names if not classes.object_class(name)),
        sorted(
            name
            for name in predicates
            if not classes.predicate_class(name) and not classes.predicate_class(place_of(name))
        ),
    )


class Labeller:
    def __init__(self, classes: Classes, matches: Matches, *, implied: bool) -> None:
        self._classes, self._matches, self._implied = classes, matches, implied

    def __call__(self, sentence: Sentence) -> Sentence:
        stated = _visible(sentence.triplets, self._classes)
        implied = _visible(implied_triplets(sentence.triplets)) if self._implied else []
        labelled = {triplet: self._label(triplet) for triplet in stated + implied}
        pairs = {(triplet.subject, triplet.object) for triplet, label in labelled.items() if label}
        pairs |= {(subject, None) for subject, _ in pairs}  # its action is no loss to a subject that has a relation
        unmapped = [
            word
            for subject, predicate, thing in stated
            if (subject, thing) not in pairs and not predicate.startswith("not ")
            for word in [name for name in (subject, thing) if name and not self._object(name)] or [predicate]
        ]
        actions = [self._action(one) for one in stated if one.object and not self._object(one.object)]
        triplets = _distinct(filter(None, [*labelled.values(), *actions]))
        return sentence.model_copy(update={"triplets": triplets, "unmapped": list(dict.fromkeys(unmapped))})

    def _object(self, name: str) -> str | None:
        return self._classes.object_class(name) or self._matches.objects.get(name)

    def _acts(self, name: str) -> bool:
        return is_animate(name) or self._object(name) in (self._classes.vocabulary.subjects or ())

    def _action(self, triplet: Triplet) -> Triplet | None:
        """The subject and the verb alone."""
        classes, name = self._classes, triplet.predicate
        subject = self._object(triplet.subject)
        predicate = classes.predicate_class(name) or self._matches.predicates.get(name)
        if predicate is None and name in ("drinking", "sipping"):
            predicate = classes.predicate_class("drinking from")
        if not subject or not predicate or not is_verbal(name) or predicate in classes.spatial:
            return None
        may_act = subject in classes.vocabulary.subjects if classes.vocabulary.subjects else self._acts(triplet.subject)
        return Triplet(subject, predicate, None) if may_act else None

    def _label(self, triplet: Triplet) -> Triplet | None:
        if triplet.object is None:
            return self._action(triplet)
        classes = self._classes
        subject, thing = self._object(triplet.subject), self._object(triplet.object)
        # WordNet takes a trailer and a shaker for people; a guess of that kind needs the noun to act.
        is_doubtful = triplet.object in self._matches.objects and thing == classes.objects.get(PERSON)
        if not subject or not thing or is_doubtful:
            return None
        place = place_of(triplet.predicate)
        predicate = (
            classes.predicate_class(triplet.predicate)
            or classes.predicate_class(place)
            or self._matches.predicates.get(triplet.predicate)
        )
        if (predicate is None or predicate in classes.spatial) and not self._acts(triplet.object):
            if not self._acts(triplet.subject):
                return None
            converse = converse_of(place, triplet.object)
            backwards = classes.predicate_class(converse) if converse else None
            if backwards and backwards in classes.spatial:
                return Triplet(thing, backwards, subject)
        actors = classes.vocabulary.subjects
        if predicate is None or (actors and subject not in actors and predicate not in classes.spatial):
            return None
        return Triplet(subject, predicate, thing)
