"""Reading a query as the stored labels that it means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations_with_replacement

from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.api.search import SearchPart
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.english import nouns, predicates
from vidsg_core.vocabulary.knowledge import knowledge

MAX_PARTS = 8
MAX_PART_WORDS = 16
_THEN = re.compile(r"[,;]?\s*\b(?:and then|then|followed by|before)\b|[;,]|->")
_IGNORED = {"a", "an", "the", "some", "his", "her", "their", "its", "is", "are", "was", "were", "who", "that"}
_OPEN = {"", "*", "?", "something", "anything", "doing something", "doing anything"}
_PEOPLE = {"someone", "somebody", "anyone", "anybody", "he", "she", "they"}


def _words(text: str) -> list[str]:
    words = re.findall(r"[*?](?<!\w\?)|[^\W_]+(?:['-][^\W_]+)*", text.lower())
    return [nouns.PERSON if word in _PEOPLE else word for word in words if word not in _IGNORED]


class _Labels:
    """The labels that are stored in one role, by every phrase that finds them."""

    def __init__(self, labels: Iterable[str], *, are_predicates: bool) -> None:
        self._are_predicates = are_predicates
        self._named: defaultdict[str, set[str]] = defaultdict(set)
        self._covered: defaultdict[str, set[str]] = defaultdict(set)
        for label in labels:
            for spelling in names_of(label):
                name = self._standard(" ".join(_words(spelling)) or spelling)
                self._named[name].add(label)
                verb = name.partition(" ")[0]  # "sitting" finds "sitting on"
                for wider in (*self._true_names(name), *([verb] if are_predicates and verb.endswith("ing") else [])):
                    self._covered[wider].add(label)

    def _standard(self, phrase: str) -> str:
        return predicates.standard_predicate(phrase) if self._are_predicates else nouns.singular(phrase)

    def _true_names(self, name: str) -> tuple[str, ...]:
        names = predicates.names_for(name) if self._are_predicates else nouns.names_for(name)
        return (name, knowledge().first_name_of.get(name, name), *names)

    def find(self, phrase: str) -> list[str] | None:
        """None for an open phrase. "animal" finds dogs, and "man" finds `person` as well as `man`."""
        if phrase in _OPEN:
            return None
        name = self._standard(phrase)
        if found := self._covered.get(name):
            is_person = not self._are_predicates and nouns.is_a(name, nouns.PERSON)
            return sorted(found | self._named.get(nouns.PERSON, set()) if is_person else found)
        # Without this, "juggling cup" would be read as a kind of cup.
        is_one_noun = " " not in name or name in nouns.KNOWN_NOUNS or name in knowledge().first_name_of
        wider_names = self._true_names(name) if self._are_predicates or is_one_noun else ()
        return next((sorted(self._named[wider]) for wider in wider_names if wider in self._named), [])


class QueryReader:
    def __init__(self, stored: frozenset[tuple[str, str]]) -> None:
        """`stored` has each (role, label) that an event has used."""
        self._things = _Labels((label for role, label in stored if role != "predicate"), are_predicates=False)
        self._predicates = _Labels((label for role, label in stored if role == "predicate"), are_predicates=True)

    def read_fields(self, subject: str, predicate: str, thing: str) -> tuple[SearchPart, list[str]]:
        """The part, and its phrases that match nothing."""
        phrases = [" ".join(_words(text)) for text in (subject, predicate, thing)]
        found = [self._things.find(phrases[0]), self._predicates.find(phrases[1]), self._things.find(phrases[2])]
        unknown = [phrase for phrase, labels in zip(phrases, found, strict=True) if labels == []]
        return SearchPart(subjects=found[0], predicates=found[1], objects=found[2]), unknown

    def read(self, query: str) -> tuple[list[SearchPart], list[str]]:
        """The parts in the order in which they happen, and the phrases that match nothing."""
        clauses = [clause for side in reversed(re.split(r"\bafter\b", query.lower())) for clause in _THEN.split(side)]
        worded = [words for clause in clauses if (words := _words(clause))]
        if not worded:
            raise InvalidInput(f'The query {query!r} has no words. Try "person holding cup".')
        if len(worded) > MAX_PARTS or any(len(words) > MAX_PART_WORDS for words in worded):
            raise InvalidInput(f"A query has at most {MAX_PARTS} parts, of at most {MAX_PART_WORDS} words each.")
        readings = [self._read_part(words) for words in worded]
        return [part for part, _ in readings], [phrase for _, unknown in readings for phrase in unknown]

    def _read_part(self, words: list[str]) -> tuple[SearchPart, list[str]]:
        """Of all cuts into subject, predicate and object, the one that explains the most words."""
        phrase = " ".join(words)
        things = self._things.find(phrase)
        if things and not self._predicates.find(phrase):
            return SearchPart(subjects=None, predicates=None, objects=None, things=things), []
        readings = []
        for start, end in combinations_with_replacement(range(len(words) + 1), 2):
            pieces = [" ".join(piece) for piece in (words[:start], words[start:end], words[end:])]
            part, unknown = self.read_fields(*pieces)
            faults = sum(len(phrase.split()) for phrase in unknown)
            readings.append(((faults, len(unknown), not part.predicates, start - end), part, unknown))
        return min(readings, key=lambda reading: reading[0])[1:]


reader_for = lru_cache(maxsize=16)(QueryReader)
