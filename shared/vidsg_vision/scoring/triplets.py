"""Looking for a caption's triplets in a scene."""

from collections.abc import Sequence

import numpy as np

from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.vocabulary import SPATIAL_FAMILY, UNNAMED_FAMILY, Vocabulary
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.scoring.prior import DirectedPredicate, is_reversible, subjects_of
from vidsg_vision.scoring.scenes import Scene, SceneReader

PAIRS_PER_FRAME = 64


class Orientation:
    """Tells which end of a triplet acts: in "cup in front of person" it is the object."""

    def __init__(self, vocabulary: Vocabulary | None) -> None:
        self._families = vocabulary.family_of if vocabulary else {}
        self._subjects = set(subjects_of(vocabulary)) if vocabulary else set()

    def _acts(self, label: str) -> bool:
        return label in self._subjects or knowledge().actors_of(label) is not None

    def __call__(self, subject: str, predicate: str, thing: str | None) -> tuple[str, DirectedPredicate, str | None]:
        """(actor, predicate, thing)"""
        family = self._families.get(predicate, UNNAMED_FAMILY)
        if thing and is_reversible(predicate, family) and self._acts(thing) and not self._acts(subject):
            return thing, DirectedPredicate(predicate, reversed=True), subject
        return subject, DirectedPredicate(predicate), thing


class TripletFinder:
    """Reads scenes with just the words of some triplets."""

    def __init__(self, triplets: Sequence[Triplet], vocabulary: Vocabulary | None) -> None:
        orient = Orientation(vocabulary)
        self.oriented = {triplet: orient(*triplet) for triplet in triplets}
        actors, predicates, things = (
            list(dict.fromkeys(column)) for column in zip(*self.oriented.values(), strict=True)
        )
        backwards = list(dict.fromkeys(directed.predicate for directed in predicates if directed.reversed))
        forwards = [directed.predicate for directed in predicates if directed.predicate not in backwards]
        # Not validated: these are a caption's words, which no rule for vocabulary files should refuse.
        own = Vocabulary.model_construct(
            objects=list(dict.fromkeys(filter(None, actors + things))),
            predicates={SPATIAL_FAMILY: backwards, UNNAMED_FAMILY: forwards},
            subjects=actors,
        )
        self.reader = SceneReader(own)

    def candidates(self, scene: Scene, triplet: Triplet) -> tuple[np.ndarray, np.ndarray]:
        """The scene's pairs that have the triplet's classes, and how well each lies for its predicate (0..1)."""
        prior, classes = self.reader.prior, scene.objects.classes
        actor, directed, thing = self.oriented[triplet]
        if thing is None:
            return np.zeros(0, int), np.zeros(0)
        rows = np.flatnonzero(
            (classes[scene.pairs.actors] == prior.labels.index(actor))
            & (classes[scene.pairs.things] == prior.labels.index(thing))
        )
        return rows, scene.geometry.layout_fits[rows, prior.layouts[prior.predicates.index(directed)]]
