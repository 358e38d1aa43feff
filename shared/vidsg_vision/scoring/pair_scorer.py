"""What can be said of each pair before any training: the prior, weighed by geometry and by the encoder's view."""

from functools import cached_property

import numpy as np
from scipy.special import logit

from vidsg_core import boxes
from vidsg_core.schemas.vocabulary import names_of
from vidsg_vision.backbones.encoder import embed_phrases, embed_things
from vidsg_vision.scoring.geometry import LAYOUTS, SUPPORTING
from vidsg_vision.scoring.prior import CHANCES, Prior
from vidsg_vision.scoring.scenes import Scene

# Logits for each unit of cosine similarity. The encoder's own scale, about 100, trusts it far too much.
THING_WEIGHT = 20.0
PREDICATE_WEIGHT = 12.0
# A thing that is really there is about this much more like its name than like the average name.
USUAL_LEAD = 0.05
AVERAGE_NAMES = ("chair", "dog", "car", "cup", "tree", "book", "ball", "bag", "pizza", "laptop", "shoe", "door")
LEAST_FIT = 0.1
MOST_FIT_RATIO = 1.5
UNCONTRADICTED = 0.5  # the chance of "not touching" when nothing suggests touching


def _times_odds(chances: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    return chances * ratios / (1 - chances + chances * ratios)


class PairScorer:
    def __init__(self, prior: Prior) -> None:
        self._prior = prior

    @cached_property
    def _thing_phrases(self) -> np.ndarray:
        """[classes, D], less the average name's."""
        names = [names_of(label)[0] for label in self._prior.labels]
        phrases = embed_things([*names, *AVERAGE_NAMES])
        return phrases[: len(names)] - phrases[len(names) :].mean(axis=0)

    @cached_property
    def _predicate_phrases(self) -> np.ndarray:
        return embed_phrases(
            [f"a person {names_of(directed.predicate)[0]} something" for directed in self._prior.predicates]
        )

    def logits(self, scene: Scene) -> np.ndarray:
        """[P, 1 + predicates]: that the pair is right and engaged, then of each predicate given that."""
        phrases = self._thing_phrases[scene.objects.classes[scene.pairs.things]]
        lead = (scene.objects.encoder_embeddings[scene.pairs.things] * phrases).sum(axis=1)
        affinity = _times_odds(scene.pairs.scores, np.exp(THING_WEIGHT * (lead - USUAL_LEAD)))
        return logit(np.column_stack([affinity.clip(1e-7, 0.99), self._chances(scene).clip(1e-4, 0.97)]))

    def _chances(self, scene: Scene) -> np.ndarray:
        prior, classes = self._prior, scene.objects.classes
        chances = prior.lookup(classes[scene.pairs.actors], classes[scene.pairs.things], CHANCES)
        # Evidence moves a predicate against the pair's other likely predicates, not on its own.
        weights = chances**2 * prior.actions + boxes.TINY
        weights /= weights.sum(axis=1, keepdims=True)
        fits = scene.geometry.layout_fits[:, prior.layouts] + LEAST_FIT
        ratios = np.minimum(fits / (weights * fits).sum(axis=1, keepdims=True), MOST_FIT_RATIO)
        similarity = scene.pair_embeddings @ self._predicate_phrases.T
        lead = similarity - (weights * similarity).sum(axis=1, keepdims=True)
        visible = prior.layouts != LAYOUTS.index("sight")  # The encoder cannot see where someone looks.
        chances = _times_odds(chances, ratios * np.exp(PREDICATE_WEIGHT * lead * visible))

        supporting = prior.actions & SUPPORTING[prior.layouts]
        places = scene.geometry.places(chances[:, supporting].max(axis=1, initial=0))
        spatial = prior.places >= 0
        chances[:, spatial] = places[:, prior.places[spatial]]
        for column in np.flatnonzero(prior.negative):
            opposites = prior.actions & (prior.families == prior.families[column])
            chances[:, column] = UNCONTRADICTED * (1 - chances[:, opposites].max(axis=1, initial=0))
        return chances
