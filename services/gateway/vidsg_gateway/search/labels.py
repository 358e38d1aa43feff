"""The stored labels that a phrase means."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.english import nouns, predicates
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_gateway.search.words import VAGUE, phrase_of, words_of


class Meaning(NamedTuple):
    labels: frozenset[str] = frozenset()  # of the thing itself, or of a kind of it
    wider: frozenset[str] = frozenset()  # the nearest that is true of more: `person` for "man"
    is_vague: bool = False  # whether that one is

    @property
    def all(self) -> frozenset[str]:
        return self.labels | self.wider

    @property
    def close(self) -> frozenset[str]:
        return self.labels if self.is_vague else self.all


class Labels:
    """The labels that are stored in one role, by every phrase that finds them."""

    def __init__(self, labels: Iterable[str], *, are_predicates: bool) -> None:
        self._are_predicates = are_predicates
        self._named: defaultdict[str, set[str]] = defaultdict(set)
        self._covered: defaultdict[str, set[str]] = defaultdict(set)
        for label in labels:
            for spelling in names_of(label):
                name = self.standard(phrase_of(words_of(spelling)) or spelling)
                self._named[name].add(label)
                verb = name.partition(" ")[0]  # "sitting" finds "sitting on"
                for wider in (*self._true_names(name), *([verb] if are_predicates and verb.endswith("ing") else [])):
                    self._covered[wider].add(label)

    def standard(self, phrase: str) -> str:
        return predicates.standard_predicate(phrase) if self._are_predicates else nouns.singular(phrase)

    def _true_names(self, name: str) -> tuple[str, ...]:
        names = predicates.names_for(name) if self._are_predicates else nouns.names_for(name)
        return (name, knowledge().first_name_of.get(name, name), *names)

    def find(self, phrase: str) -> Meaning:
        """So "animal" finds dogs, and "man" finds `person`, whether or not some model has the label `man`."""
        name = self.standard(phrase)
        labels, is_general = frozenset(self._covered.get(name, ())), name in knowledge().first_name_of
        # Without this, "juggling cup" would be read as a kind of cup.
        if not (self._are_predicates or " " not in name or name in nouns.KNOWN_NOUNS or is_general):
            return Meaning(labels)
        if not self._are_predicates and nouns.is_a(name, nouns.PERSON):
            return Meaning(labels, frozenset(self._named.get(nouns.PERSON, ())) - labels)
        if labels and self._are_predicates:
            return Meaning(labels)
        for wider in self._true_names(name):
            if found := self._named.get(wider, set()) - labels:
                return Meaning(labels, frozenset(found), wider in VAGUE)
        return Meaning(labels)
