"""Which predicates suit a subject and an object: general knowledge, re-estimated by what captions said."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np
from pydantic import AliasChoices, BaseModel, Field

from vidsg_core.schemas.vocabulary import SPATIAL_FAMILY, Vocabulary, names_of
from vidsg_core.vocabulary.knowledge import Actors, Group, knowledge
from vidsg_vision.backbones.detector import embed_names
from vidsg_vision.backbones.words import embed_words
from vidsg_vision.scoring.geometry import LAYOUTS, PLACE_OF_ACTOR, PLACE_OF_THING, PLACES
from vidsg_vision.tracking.taught import TaughtObject

NEGATION = "not "
UNLISTED_CHANCE = 0.004
UNKNOWN_PREDICATE_CHANCE = 0.03
SYNONYM_SIMILARITY = 0.8
NEIGHBOURS = 3
# General knowledge weighs as much as this many captioned videos where it lists a predicate, and where it does not.
LISTED_WEIGHT = 12.0
UNLISTED_WEIGHT = 1.5
LEARNED_ENGAGEMENT = 0.7
ENGAGEMENT_OF_KIND = {"people": 1.0, "animals": 0.7, None: 0.1}


class DirectedPredicate(NamedTuple):
    """A predicate and its direction: a `reversed` one is read from the thing to the actor."""

    predicate: str
    reversed: bool = False

    @property
    def key(self) -> str:
        return f"{'<' if self.reversed else '>'}{self.predicate}"


class PairCounts(BaseModel):
    videos: float
    # By `DirectedPredicate.key`: in how many of those videos it was true. The aliases here are format 1's names.
    predicates: dict[str, float] = Field(validation_alias=AliasChoices("predicates", "slots"))


class Counts(BaseModel):
    """What training learned, by name, so that it also serves another vocabulary with the same words."""

    videos: int = 0
    pairs: dict[str, dict[str, PairCounts]] = {}  # by actor, then thing
    # Over all pairs.
    predicate_shares: dict[str, float] = Field({}, validation_alias=AliasChoices("predicate_shares", "slot_shares"))
    taught: dict[str, TaughtObject] = {}  # by label: the objects that people drew


def is_negative(predicate: str) -> bool:
    return names_of(predicate)[0].startswith(NEGATION)


def subjects_of(vocabulary: Vocabulary) -> list[str]:
    if vocabulary.subjects is not None:
        return vocabulary.subjects
    return [label for label in vocabulary.objects if knowledge().actors_of(label)]


def is_reversible(predicate: str, family: str) -> bool:
    return family.lower() == SPATIAL_FAMILY or names_of(predicate)[0] in PLACE_OF_THING


def directed_predicates(vocabulary: Vocabulary) -> list[DirectedPredicate]:
    reversible = [predicate for predicate, family in vocabulary.family_of.items() if is_reversible(predicate, family)]
    return [DirectedPredicate(predicate) for predicate in vocabulary.family_of] + [
        DirectedPredicate(name, True) for name in reversible
    ]


class Prior:
    def __init__(self, vocabulary: Vocabulary, counts: Counts) -> None:
        self.labels, self.counts = vocabulary.objects, counts
        self.acts = np.isin(self.labels, subjects_of(vocabulary))
        self.predicates = directed_predicates(vocabulary)
        family_of = vocabulary.family_of
        self.families = np.array([family_of[directed.predicate] for directed in self.predicates])
        self.negative = np.array([is_negative(directed.predicate) for directed in self.predicates])
        # Index into PLACES of each predicate that geometry decides, or -1.
        self.places = np.array([_place_of(directed) for directed in self.predicates])
        self.actions = (self.places < 0) & ~self.negative
        self.column_of = {directed.key: column for column, directed in enumerate(self.predicates)}
        self._counted = np.array([directed.key in counts.predicate_shares for directed in self.predicates])
        self._chances: dict[tuple[str, Actors | None], np.ndarray] = {}
        self._rows: dict[tuple[int, int], np.ndarray] = {}

    @cached_property
    def _known_predicates(self) -> list[tuple[str | None, str]]:
        """For each predicate, the known predicate that it means, if any, and its layout."""
        known = knowledge()
        meanings: dict[str, tuple[str | None, str]] = {}
        unknown = []
        for directed, place, negative in zip(self.predicates, self.places, self.negative, strict=True):
            names = [known.first_name_of.get(name) for name in names_of(directed.predicate)]
            if name := next((name for name in names if name in known.layout_of), None):
                meanings[directed.predicate] = name, known.layout_of[name]
            elif place < 0 and not negative and not directed.reversed:
                unknown.append(directed.predicate)
        if unknown:
            listed = list(known.layout_of)
            similarities = embed_predicates(unknown) @ embed_predicates(listed).T
            for predicate, row in zip(unknown, similarities, strict=True):
                if row.max() > SYNONYM_SIMILARITY:
                    meanings[predicate] = listed[row.argmax()], known.layout_of[listed[row.argmax()]]
        # One that is listed for no thing has a layout, and is otherwise as open as an unknown one.
        tabled = {name for group in known.groups for name in group.people}
        meanings = {label: (name if name in tabled else None, layout) for label, (name, layout) in meanings.items()}
        return [meanings.get(directed.predicate, (None, "near")) for directed in self.predicates]

    @cached_property
    def known(self) -> np.ndarray:
        """Whether general knowledge has anything to say of each predicate."""
        return np.array([name is not None for name, _ in self._known_predicates])

    @cached_property
    def layouts(self) -> np.ndarray:
        """Index into LAYOUTS [predicates]."""
        return np.array([LAYOUTS.index(layout) for _, layout in self._known_predicates])

    @cached_property
    def _groups(self) -> list[list[Group]]:
        """For each class, the groups that its names are in, or else those of the most similar known things."""
        known = knowledge()
        things = embed_names(known.things)
        groups = []
        for label in self.labels:
            names = [name for name in names_of(label) if name in known.group_of]
            if not names:
                nearest = np.argsort(-things @ embed_names(names_of(label)).mean(axis=0))[:NEIGHBOURS]
                names = [known.things[index] for index in nearest]
            groups.append([known.group_of[name] for name in names])
        return groups

    def _group_chances(self, group: Group, kind: Actors | None) -> np.ndarray:
        if (key := (group.things[0], kind)) not in self._chances:
            table, shares = getattr(group, kind) if kind else {}, self.counts.predicate_shares
            chances = [
                table.get(name, UNLISTED_CHANCE) if name else min(UNKNOWN_PREDICATE_CHANCE, shares.get(directed.key, 1))
                for directed, (name, _) in zip(self.predicates, self._known_predicates, strict=True)
            ]
            self._chances[key] = np.maximum(chances, UNLISTED_CHANCE / 4)
        return self._chances[key]

    def general_row(self, actor: int, thing: int) -> tuple[float, np.ndarray]:
        """From general knowledge alone: the chance that the two are engaged, then of each predicate [predicates]."""
        kind, groups = knowledge().actors_of(self.labels[actor]), self._groups[thing]
        engaged = fmean(group.engaged for group in groups) * ENGAGEMENT_OF_KIND[kind]
        return engaged, np.sum([self._group_chances(group, kind) for group in groups], axis=0) / len(groups)

    def _is_listed(self, actor: int, thing: int) -> bool:
        known = knowledge()
        return bool(known.actors_of(self.labels[actor]) and known.group_of.keys() & names_of(self.labels[thing]))

    def _row(self, actor: int, thing: int) -> np.ndarray:
        """[1 + layouts + predicates]: engagement, each layout's share, and each predicate's chance."""
        if (actor, thing) not in self._rows:
            engaged, chances = self.general_row(actor, thing)
            if counted := self.counts.pairs.get(self.labels[actor], {}).get(self.labels[thing]):
                # Captions never say when two things are not engaged. So what is known of them stands, unless they are
                # what much of the data set is about.
                rivals = self.counts.videos - counted.videos if self._is_listed(actor, thing) else 0
                engaged = max(engaged, LEARNED_ENGAGEMENT * counted.videos / (counted.videos + rivals + 1))
                weights = np.where(chances > UNKNOWN_PREDICATE_CHANCE, LISTED_WEIGHT, UNLISTED_WEIGHT)
                trust = counted.videos / (counted.videos + weights)
                shares = (
                    np.array([counted.predicates.get(directed.key, 0) for directed in self.predicates]) / counted.videos
                )
                chances += trust * (shares - chances) * self._counted
            weights = chances**2 * self.actions
            shares = np.bincount(self.layouts, weights, len(LAYOUTS))
            shares[LAYOUTS.index("near")] += UNKNOWN_PREDICATE_CHANCE**2
            self._rows[actor, thing] = np.concatenate([[engaged], shares / shares.sum(), chances], dtype=np.float32)
        return self._rows[actor, thing]

    def lookup(self, actors: np.ndarray, things: np.ndarray, columns: slice) -> np.ndarray:
        """Part of the row of each pair of classes [P]; `columns` is ENGAGEMENT or CHANCES."""
        distinct, members = np.unique(actors * len(self.labels) + things, return_inverse=True)
        rows = [self._row(*divmod(int(code), len(self.labels))) for code in distinct]
        return np.reshape(rows, (len(rows), CHANCES.start + len(self.predicates))).astype(np.float32)[:, columns][
            members
        ]


ENGAGEMENT = slice(0, 1 + len(LAYOUTS))
CHANCES = slice(1 + len(LAYOUTS), None)


def _place_of(directed: DirectedPredicate) -> int:
    place = (PLACE_OF_THING if directed.reversed else PLACE_OF_ACTOR).get(names_of(directed.predicate)[0])
    return PLACES.index(place) if place else -1


def embed_predicates(predicates: Sequence[str]) -> np.ndarray:
    """[N, W], unit length."""
    return embed_words([names_of(predicate)[0] for predicate in predicates])
