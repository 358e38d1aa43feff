"""Finds the class of a noun or a predicate in a vocabulary, by the word tables alone."""

from collections import defaultdict

from vidsg_core.schemas.vocabulary import SPATIAL_FAMILY, Vocabulary, names_of
from vidsg_core.vocabulary.english import nouns, predicates
from vidsg_core.vocabulary.knowledge import knowledge

# Too wide to stand for the one compound of theirs that a vocabulary happens to have.
_WIDE_HEADS = ("light", "sign", "board", "machine", "pole", "cleaner", "case", "station", "player", "room")


class Classes:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.objects: dict[str, str] = {}
        self.predicates: dict[str, str] = {}
        for label in vocabulary.objects:
            for name in names_of(label):
                self.objects.setdefault(nouns.singular(name), label)
        for label in vocabulary.family_of:
            for name in names_of(label):
                self.predicates.setdefault(predicates.standard_predicate(name), label)
        # These run from the object to the person: "table in front of person".
        self.spatial = {label for label, family in vocabulary.family_of.items() if family.lower() == SPATIAL_FAMILY}

        # Where the only people are called "worker", say, anyone is one.
        people = [name for name in self.objects if nouns.is_a(name, nouns.PERSON)]
        if len(people) == 1 and not nouns.is_a(people[0], "adult", "child"):
            self.objects.setdefault(nouns.PERSON, self.objects[people[0]])

        self._compounds: dict[str, set[str]] = defaultdict(set)
        for name, label in self.objects.items():
            if " " in name and name not in nouns.OPAQUE_COMPOUNDS:
                self._compounds[name.rpartition(" ")[2]].add(label)

    def object_class(self, name: str) -> str | None:
        """Its own class, else the only compound that it is short for, else the nearest wider class."""
        synonyms = [name, *nouns.synonyms_of(name)]
        if own := next((self.objects[one] for one in synonyms if one in self.objects), None):
            return own
        wider = next((self.objects[one] for one in nouns.names_for(name) if one in self.objects), None)
        wider = wider or self.objects.get(knowledge().first_name_of.get(name, ""))
        if wider or name in _WIDE_HEADS:
            return wider
        for short in nouns.names_for(name):
            labels = self._compounds.get(short, set())
            if len(labels) == 1 and (short in synonyms or short == "table"):
                return next(iter(labels))
        return None

    def predicate_class(self, predicate: str) -> str | None:
        if predicate.startswith("not "):
            # What is denied of a wide predicate is not denied by a narrow one, so only synonyms will do.
            denied = [f"not {name}" for name in predicates.synonyms_of(predicate.removeprefix("not "))]
            names = [name for one in denied for name in predicates.synonyms_of(one)]
        else:
            names = list(predicates.names_for(predicate))
        return next((self.predicates[name] for name in names if name in self.predicates), None)
