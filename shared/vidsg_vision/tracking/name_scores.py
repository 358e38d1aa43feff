"""How well each name suits each region, by the detector and the encoder together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from vidsg_core import boxes
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.backbones.detector import detector
from vidsg_vision.backbones.encoder import embed_things
from vidsg_vision.features.frames import Regions

ENCODER_WEIGHT = 39.0  # logits for each unit of cosine similarity
ENCODER_CLEAR_SIDE = 0.25  # It sees a small frame, in which it makes out smaller things less and less.
RARITY = 1.3  # logits
PERSON_SHORTFALL = 0.02  # cosine similarity
# A person's box may look this much more like some thing, which they hold or sit on, before that counts against it.
PERSON_TOLERANCE = 0.04  # cosine similarity
PERSON_DOUBT_WEIGHT = 20.0  # logits for each unit beyond that
BODY_PARTS = ("hand", "arm", "leg", "foot", "face", "head", "hair")
ALIKE_SIMILARITY = 0.85  # of the detector's embeddings
APART_IOU = 0.2


class NameScores(NamedTuple):
    names: np.ndarray  # [R, names], from 0 to 1
    hands: np.ndarray  # [R], the chance that the region is a hand


class NameScorer:
    def __init__(self, names: Sequence[str]) -> None:
        """`names` are distinct. Every other known name competes with them."""
        known = knowledge()
        self._count = len(names)
        names = list(dict.fromkeys([*names, *known.things, *known.distractors, *BODY_PARTS]))
        self._score = detector().scorer(names)
        self._phrases = embed_things(names)
        self._people = np.array([known.actors_of(name) == "people" for name in names])
        self._human = self._people | np.isin(names, BODY_PARTS)
        self._rare = np.isin(names, known.rare)
        self._hand = names.index("hand")

    def __call__(self, regions: Regions) -> NameScores:
        """A name loses by as much as another suits the region better."""
        if not len(regions):
            return NameScores(np.zeros((0, self._count), np.float32), np.zeros(0, np.float32))
        logits = self._score(regions) - RARITY * self._rare
        best_logits = logits.max(axis=1, keepdims=True)
        apart = boxes.iou(regions.boxes[:, None], regions.boxes) < APART_IOU
        alike = regions.embeddings @ regions.embeddings.T > ALIKE_SIMILARITY

        # The detector says whether a region is anything; the encoder, which knows more names, helps to say what.
        likeness = regions.encoder_embeddings @ self._phrases.T
        doubt = np.maximum(likeness.max(axis=1) - likeness[:, self._human].max(axis=1) - PERSON_TOLERANCE, 0)
        # It sees the surroundings too, and so finds a piano in whatever stands beside one.
        found_elsewhere = (apart & ~alike).astype(np.float32) @ (logits > 0) > 0
        of_best_name = np.take_along_axis(likeness, logits.argmax(axis=1)[:, None], axis=1)
        likeness = np.where(found_elsewhere, np.minimum(likeness, of_best_name), likeness)
        # Looking at a person, it names what they hold or wear, so it gets little say about people.
        likeness[:, self._people] = likeness.max(axis=1, keepdims=True) - PERSON_SHORTFALL
        visibility = np.minimum(np.sqrt(boxes.area(regions.boxes)) / ENCODER_CLEAR_SIDE, 1)
        suits = logits + ENCODER_WEIGHT * visibility[:, None] * likeness

        # Like things share their evidence, so that three like cups get one name.
        weights = ((apart & alike) | np.eye(len(regions), dtype=bool)) * (expit(best_logits[:, 0]) + boxes.TINY)
        suits = weights @ suits / weights.sum(axis=1, keepdims=True)
        fused = suits - suits.max(axis=1, keepdims=True) + best_logits
        fused[:, self._people] = np.minimum(fused, logits)[:, self._people] - PERSON_DOUBT_WEIGHT * doubt[:, None]
        hands = expit(2 * logits[:, self._hand] - best_logits[:, 0])
        return NameScores(expit(fused[:, : self._count]).astype(np.float32), hands.astype(np.float32))
