"""The phrases that a subject is compared with, and what each of them states."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from vidsg_core.vocabulary.activities import HOLDING, Doing, Pace, SubjectKind, activities
from vidsg_vision.backbones.encoder import embed_phrases
from vidsg_vision.backbones.video_encoder import embed_clip_phrases

IDLE_WEIGHT = 0.5  # of each idle phrase, where a usual predicate has 1
SHARING = 0.75  # A predicate's weight is divided by this power of its number of phrases.
UNCOUNTED = frozenset(("food", "bread", "pasta", "fruit", "meat", "paper", "clothes", "ice cream"))


class Deed(NamedTuple):
    """A predicate and the name of its object, if it has one."""

    predicate: str
    thing: str | None = None


Doings = Iterable[tuple[str, Doing]]  # each with its predicate
Chances = dict[Deed, np.ndarray]  # each [N], for the rows of some subjects


class Asked(NamedTuple):
    """Further predicates to score, of the subjects with these names."""

    subjects: Collection[str]
    doings: Sequence[tuple[str, Doing]]


class Phrase(NamedTuple):
    text: str
    deed: Deed | None  # None for an idle one
    weight: float
    pace: Pace | None = None
    held: bool = False


def with_article(thing: str) -> str:
    if thing in UNCOUNTED or (thing.endswith("s") and not thing.endswith("ss")):
        return thing
    return f"{'an' if thing[0] in 'aeiou' else 'a'} {thing}"


def phrases_of(subject: str, predicate: str, doing: Doing) -> Iterator[Phrase]:
    wordings: list[tuple[str, str | None]] = [(text, None) for text in doing.alone]
    for thing in doing.things:
        named = with_article(thing)
        wordings.append((doing.phrase.replace("{}", named) if doing.phrase else f"{predicate} {named}", thing))
    for phrase, things in doing.also.items():
        wordings += [(phrase.replace("{}", with_article(thing)), thing) for thing in things]
    for text, name in wordings:
        weight = doing.weight / len(wordings) ** SHARING
        yield Phrase(f"{with_article(subject)} {text}", Deed(predicate, name), weight, doing.pace, doing.held)


class Catalogue:
    """For one kind of subject. Its K phrases are rival descriptions, of which the subject gets a share each.

    General knowledge's phrases are all here whatever the vocabulary, so that a vocabulary of two predicates does
    not force everything to be one of the two. The `own` phrases of a vocabulary compete with them. The `asked`
    ones, such as a caption's, are each weighed against all of those, and change nothing about them.
    """

    def __init__(self, subject: str, kind: SubjectKind, own: Doings = (), asked: Doings = ()) -> None:
        def phrases(doings: Doings) -> list[Phrase]:
            return [phrase for predicate, doing in doings for phrase in phrases_of(subject, predicate, doing)]

        known, self.kind = activities(), kind
        idle = [Phrase(text.replace("{}", with_article(subject)), None, IDLE_WEIGHT) for text in known.idle[kind]]
        general = idle + phrases(getattr(known, kind).items())
        self.general_count, rivals = len(general), general + phrases(own)
        self._rival_count, self.phrases = len(rivals), rivals + phrases(asked)
        stated = [self._stated_by(phrase) for phrase in self.phrases]
        self.deeds = list(dict.fromkeys(deed for deeds in stated for deed in deeds))
        column_of = {deed: column for column, deed in enumerate(self.deeds)}
        self._states = np.zeros((len(self.phrases), len(self.deeds)), np.float32)  # [K, deeds]
        for row, deeds in enumerate(stated):
            self._states[row, [column_of[deed] for deed in deeds]] = 1
        self.log_weights = np.log([phrase.weight for phrase in self.phrases]).astype(np.float32)

    def chances(self, logits: np.ndarray) -> np.ndarray:
        """The phrases' logits [N, K] -> [N, deeds]"""
        count = self._rival_count
        odds = np.exp(logits - logsumexp(logits[:, :count], axis=1, keepdims=True))
        asked = odds[:, count:] @ self._states[count:]
        return np.maximum(odds[:, :count] @ self._states[:count], asked / (1 + asked))

    @staticmethod
    def _stated_by(phrase: Phrase) -> list[Deed]:
        """Drinking from a cup is also drinking from something, and holding a cup."""
        if phrase.deed is None:
            return []
        predicate, thing = phrase.deed
        return [phrase.deed, Deed(predicate), *([Deed(HOLDING, thing)] if phrase.held and thing else [])]

    @cached_property
    def embeddings(self) -> np.ndarray:
        """[K, D]"""
        return embed_phrases([phrase.text for phrase in self.phrases])

    @cached_property
    def clip_embeddings(self) -> np.ndarray:
        """[K, V]"""
        return embed_clip_phrases([phrase.text for phrase in self.phrases])
