"""Reading a query as the stored labels that it means."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from sqlalchemy import select

from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.api.search import SearchPart
from vidsg_core.vocabulary.english import nouns
from vidsg_gateway.search.labels import Labels
from vidsg_gateway.search.phrases import Phrase, PhraseReader
from vidsg_gateway.search.words import (
    ADULTS,
    PARTICLES,
    WILDCARDS,
    Role,
    is_grammar,
    phrase_of,
    without_request,
    words_of,
)
from vidsg_platform.db.database import Database
from vidsg_platform.db.graphs import IN_VIEW
from vidsg_platform.db.tables import SearchLabelRow

MAX_PARTS = 8
MAX_PART_WORDS = 40
NO_OBJECT = ""  # as terms have it
_THEN = re.compile(r"[,;]?\s*\b(?:and then|then|followed by|before)\b|[;,]|->")
_POSTURES = ("sitting", "lying", "standing", "kneeling")
_OPPOSITES = [{"on", "off"}, {"up", "down"}, {"in", "out"}]


class Fit(IntEnum):
    """How much of a query some labels say."""

    PARTIAL = 1  # Its verb or one of its things is missing, so the frames must bear it out.
    NEAR = 2  # Nearly the same: "sitting on" for "sits down".
    WHOLE = 3  # All but details, such as a colour.


class Reading(NamedTuple):
    parts: list[SearchPart]  # in the order in which they happen
    fit: Fit


class Query(NamedTuple):
    text: str | None  # to compare with frames; None where labels alone decide
    readings: list[Reading]  # the nearest first
    unknown_words: list[str]
    subjects: frozenset[str] = frozenset()  # the labels of who it says acts


def _sorted(labels: frozenset[str] | None) -> list[str] | None:
    return None if labels is None else sorted(labels)


def _part(subjects: frozenset[str] | None, verbs: frozenset[str] | None, objects: frozenset[str] | None) -> SearchPart:
    return SearchPart(subjects=_sorted(subjects), predicates=_sorted(verbs), objects=_sorted(objects))


class QueryReader:
    def __init__(self, stored: frozenset[tuple[str, str]]) -> None:
        """`stored` has each (role, label) that an event or a sighting has used."""
        self._things = Labels((label for role, label in stored if role != "predicate"), are_predicates=False)
        self._predicates = Labels((label for role, label in stored if role == "predicate"), are_predicates=True)
        self._phrases = PhraseReader(self._things, self._predicates)

    def read_fields(self, subject: str, predicate: str, thing: str) -> Query:
        """Each field is one label, in any of its names."""
        phrases = [phrase_of(words_of(text)) for text in (subject, predicate, thing)]
        meanings = map(Labels.find, (self._things, self._predicates, self._things), phrases)
        found = [
            (meaning.close or meaning.all) if phrase and phrase not in WILDCARDS else None
            for phrase, meaning in zip(phrases, meanings, strict=True)
        ]
        unknown = [phrase for phrase, labels in zip(phrases, found, strict=True) if labels == frozenset()]
        return Query(None, [Reading([_part(*found)], Fit.WHOLE)], unknown)

    def read(self, query: str) -> Query:
        text = without_request(query)
        clauses = [clause for side in reversed(re.split(r"\bafter\b", text)) for clause in _THEN.split(side)]
        worded = [words for clause in clauses if phrase_of(words := words_of(clause))]
        if not worded:
            raise InvalidInput(f'The query {query!r} has no words. Try "someone sits down".')
        if len(worded) > MAX_PARTS or any(len(words) > MAX_PART_WORDS for words in worded):
            raise InvalidInput(f"A query has at most {MAX_PARTS} parts, of at most {MAX_PART_WORDS} words each.")
        if len(worded) > 1:
            phrases = [self._phrases.read(words) for words in worded]
            readings = [self._readings(phrase) for phrase in phrases]
            if all(own and own[0].fit > Fit.PARTIAL for own in readings):
                sequence = Reading([own[0].parts[0] for own in readings], Fit.WHOLE)
                return Query(None, [sequence], [word for phrase in phrases for word in phrase.unknown])
        # Frames can't be compared with an order, so a sequence that labels don't cover is taken as one scene.
        return self._read_scene(text, words_of(" ".join(clauses)))

    def read_activity(self, text: str) -> Query:
        """As one thing that happens, never a sequence."""
        if all(map(is_grammar, words := words_of(text))):
            raise InvalidInput(f'The activity {text!r} has no words. Try "sitting down".')
        return self._read_scene(text, words)

    def _read_scene(self, text: str, words: list[str]) -> Query:
        phrase = self._phrases.read(words[:MAX_PART_WORDS])
        is_pattern = "*" in words or all(map(is_grammar, words))
        subjects = phrase.subject.meaning.all if phrase.subject else frozenset()
        return Query(None if is_pattern else text, self._readings(phrase), list(phrase.unknown), subjects)

    def _readings(self, phrase: Phrase) -> list[Reading]:
        fit = Fit.PARTIAL if phrase.gaps else Fit.WHOLE
        if phrase.predicate is None and not (phrase.subject and phrase.object):
            return self._noun_readings(phrase, fit)
        readings = []
        subjects = phrase.subject.meaning.all if phrase.subject else None
        for (verbs, verb_fit), (objects, object_fit) in product(self._verbs(phrase), self._objects(phrase)):
            if verbs != frozenset() and objects != frozenset():
                readings.append(Reading([_part(subjects, verbs, objects)], min(fit, verb_fit, object_fit)))
        # Little is stored of what a car does, and so "a red car drives past" needs no more than the car.
        if phrase.subject and not phrase.object and not nouns.is_animate(nouns.singular(phrase.subject.text)):
            readings += self._noun_readings(phrase, min(fit, Fit.NEAR))
        return sorted(readings, key=lambda reading: -reading.fit)

    def _noun_readings(self, phrase: Phrase, fit: Fit) -> list[Reading]:
        noun = phrase.subject or phrase.object
        if noun is None:
            return [] if phrase.unknown else [Reading([_part(None, None, None)], fit)]
        name, meaning = nouns.singular(noun.text), noun.meaning
        is_person = nouns.is_a(name, nouns.PERSON)
        if is_person and phrase.gaps:
            return []  # That somebody is there says nothing of what they do.
        if phrase.subject and phrase.gaps == {Role.VERB}:  # "a red car speeds past"
            fit = Fit.NEAR
        # A mug may well be stored as a cup, and a man as a person, but few people are soldiers.
        is_usual = name in ADULTS if is_person else " " not in name and not meaning.labels
        wider_fit = min(fit, Fit.NEAR) if is_usual else Fit.PARTIAL
        readings = []
        for labels, own_fit in ((meaning.labels, fit), (meaning.close - meaning.labels, wider_fit)):
            involving = SearchPart(subjects=None, predicates=None, objects=None, things=sorted(labels))
            in_view = _part(labels, frozenset([IN_VIEW]), None)
            readings += [Reading([involving], own_fit), Reading([in_view], own_fit)] if labels else []
        return readings

    def _verbs(self, phrase: Phrase) -> list[tuple[frozenset[str] | None, Fit]]:
        if phrase.predicate is None:
            return [(None, Fit.WHOLE)]
        meaning = phrase.predicate.meaning
        verb, *rest = self._predicates.standard(phrase.predicate.text).split()
        if not verb.endswith("ing"):  # A dog on a skateboard may be stored as riding it.
            return [(meaning.all, Fit.WHOLE), *([(None, Fit.NEAR)] if phrase.subject and phrase.object else [])]
        said = {*rest, phrase.after_verb}
        opposites = {word for pair in _OPPOSITES if pair & said for word in pair} - said
        same_verb = self._predicates.find(verb).all | meaning.all
        kin = frozenset(label for label in same_verb if opposites.isdisjoint(label.split()))
        # "Sitting" is not all of "sits down".
        own = frozenset() if not rest and phrase.after_verb in PARTICLES else meaning.close
        own = own if rest else own & kin
        is_near = not meaning.is_vague and (phrase.object is not None or verb in _POSTURES)
        return [(own, Fit.WHOLE), (kin - own, Fit.NEAR if is_near else Fit.PARTIAL)]

    def _objects(self, phrase: Phrase) -> list[tuple[frozenset[str] | None, Fit]]:
        if phrase.object is None:
            return [(None, Fit.WHOLE)]
        meaning = phrase.object.meaning
        named = meaning.close
        # An action may be stored with no object, although it has one.
        unnamed = meaning.all - named | ({NO_OBJECT} if self._phrases.is_verb(phrase.predicate) else set())
        return [(named, Fit.WHOLE), (unnamed, Fit.PARTIAL)]


reader_for = lru_cache(maxsize=16)(QueryReader)


def stored_labels(database: Database, project: str) -> frozenset[tuple[str, str]]:
    with database.engine.connect() as connection:
        labels = select(SearchLabelRow.role, SearchLabelRow.label).filter_by(project=project)
        return frozenset((role, label) for role, label in connection.execute(labels))
