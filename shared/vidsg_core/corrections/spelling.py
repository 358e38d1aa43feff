"""Corrections name things by their words, which another vocabulary may spell differently."""

import re
from collections.abc import Iterable, Sequence

from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.vocabulary import Vocabulary, names_of


def same_class(label: str | None, other: str | None) -> bool:
    """Whether two labels share a name, as "cup" and "cup/glass" do."""
    if label is None or other is None:
        return label == other
    return not set(names_of(label)).isdisjoint(names_of(other))


def same_triplet(triplet: Sequence[str | None], other: Sequence[str | None]) -> bool:
    return all(map(same_class, triplet, other))


def same_sentence(text: str, other: str) -> bool:
    """Case, spacing and punctuation do not count."""
    return re.findall(r"\w+", text.casefold()) == re.findall(r"\w+", other.casefold())


def spell(word: str, classes: Iterable[str]) -> str | None:
    matches = [label for label in classes if same_class(label, word)]
    return word if word in matches else next(iter(matches), None)


def spell_triplet(triplet: Triplet, vocabulary: Vocabulary | None) -> Triplet | None:
    """None if the vocabulary cannot say it."""
    if vocabulary is None:
        return triplet
    subject, predicate = spell(triplet.subject, vocabulary.objects), spell(triplet.predicate, vocabulary.family_of)
    thing = triplet.object and spell(triplet.object, vocabulary.objects)
    return Triplet(subject, predicate, thing) if subject and predicate and (thing or not triplet.object) else None


def quoted(triplet: Sequence[str | None]) -> str:
    return repr(" ".join(filter(None, triplet)))
