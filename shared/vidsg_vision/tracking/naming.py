"""Naming stored regions with a vocabulary's classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from vidsg_core import boxes
from vidsg_core.arrays import Table, group_maximum, unit
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.backbones.detector import embed_names
from vidsg_vision.backbones.encoder import embed_things
from vidsg_vision.features.frames import Regions

# The detector's probabilities are low, so this logit is taken as even odds.
EVEN_ODDS_LOGIT = -2.0
SHARPNESS = 1.3
ENCODER_WEIGHT = 30.0  # detector logits for each unit of cosine similarity
ENCODER_CLEAR_SIDE = 0.25  # It sees a small frame, in which it makes out smaller things less and less.
RARITY = 1.0  # logits
PERSON_SHORTFALL = 0.02  # cosine similarity
LEAST_SCORE = 0.002
NAMES_PER_REGION = 3
DUPLICATE_IOU = 0.5
PART_COVERED = 0.85
PART_PENALTY = 0.4
MOST_ACTORS = 24
MOST_THINGS = 24
NEARNESS = 5.0


@dataclass
class Objects(Table):
    """A region that could be either of two classes is here twice."""

    frames: np.ndarray  # [N], counted from the first frame at hand
    ids: np.ndarray  # [N], of its track
    classes: np.ndarray  # [N]
    scores: np.ndarray  # [N]
    boxes: np.ndarray  # [N, 4]
    embeddings: np.ndarray  # [N, C], the detector's
    encoder_embeddings: np.ndarray  # [N, D], the encoder's


class ObjectNamer:
    def __init__(self, labels: Sequence[str], acts: np.ndarray) -> None:
        """`acts` [classes] says which can be subjects."""
        known = knowledge()
        self.acts = acts
        # "Ball" is looked for as "tennis ball" too, unless that is a class of its own.
        taken = {name for label in labels for name in names_of(label)}
        looks = [
            [name for name in known.detector_names_of(label) if name in names_of(label) or name not in taken]
            for label in labels
        ]
        names = list(dict.fromkeys([*(name for own in looks for name in own), *known.things, *known.distractors]))
        self._queries = embed_names(names)
        self._phrases = embed_things(names)
        self._people = np.array([known.actors_of(name) == "people" for name in names])
        self._rare = np.isin(names, known.rare)
        column_of = {name: column for column, name in enumerate(names)}
        self._columns = np.array([column_of[name] for own in looks for name in own])
        self._starts = np.cumsum([0] + [len(own) for own in looks[:-1]])
        self.class_embeddings = unit(np.add.reduceat(self._queries[self._columns], self._starts))

    def class_scores(self, regions: Regions) -> np.ndarray:
        """[R, classes]. A class loses by as much as another name, in the vocabulary or not, suits the region better."""
        logits = regions.logits(self._queries) - RARITY * self._rare
        # The detector says whether a region is anything; the encoder, which knows more names, helps to say what.
        likeness = regions.encoder_embeddings @ self._phrases.T
        # Looking at a person, the encoder names what they hold or wear, so it gets no say about people.
        likeness[:, self._people] = likeness.max(axis=1, keepdims=True) - PERSON_SHORTFALL
        visibility = np.minimum(np.sqrt(boxes.area(regions.boxes)) / ENCODER_CLEAR_SIDE, 1)
        suits = logits + ENCODER_WEIGHT * visibility[:, None] * likeness
        fused = suits - suits.max(axis=1, keepdims=True) + logits.max(axis=1, keepdims=True)
        fused[:, self._people] = np.minimum(fused[:, self._people], logits[:, self._people])
        own = np.maximum.reduceat(fused[:, self._columns], self._starts, axis=1)
        return expit(SHARPNESS * (own - EVEN_ODDS_LOGIT))

    def name(self, regions: Regions, frame: int, favour: np.ndarray | float = 1.0) -> Objects:
        """The likeliest objects. `favour` [classes] helps classes onto the list without changing their scores."""
        class_scores = self.class_scores(regions)
        favoured = class_scores * favour
        choices = []
        for _ in range(min(NAMES_PER_REGION, favoured.shape[1])):
            choices.append(favoured.argmax(axis=1))
            favoured[np.arange(len(regions)), choices[-1]] = -1
        rows, classes = np.tile(np.arange(len(regions)), len(choices)), np.concatenate(choices)
        scores = class_scores[rows, classes]
        order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > LEAST_SCORE)]
        rows, classes, scores = rows[order], classes[order], scores[order]

        found, same_class = regions.boxes[rows], classes[:, None] == classes
        overlap, inside = boxes.iou(found[:, None], found), boxes.covered(found[:, None], found) > PART_COVERED
        kept = boxes.suppress(same_class & (overlap > DUPLICATE_IOU))
        # A box inside or around a better one of its class is mostly a part of it, or a crowd.
        nested = same_class & (inside | inside.T)
        scores = np.where(np.triu(nested, 1)[kept].any(axis=0), PART_PENALTY * scores, scores)

        acts = self.acts[classes]
        actors = np.flatnonzero(kept & acts)[:MOST_ACTORS]
        things = np.flatnonzero(kept & ~acts)
        priority = (scores * np.broadcast_to(favour, self.acts.shape)[classes])[things]
        if len(actors):
            nearness = scores[actors] * np.exp(-NEARNESS * boxes.gap(found[things, None], found[actors]))
            priority = priority * nearness.max(axis=1)
        priority = priority**2 / group_maximum(classes[things], priority)  # One of each class before more of any.
        chosen = np.concatenate([actors, things[np.argsort(-priority, kind="stable")[:MOST_THINGS]]])
        return Objects(
            frames=np.full(len(chosen), frame),
            ids=np.zeros(len(chosen), int),
            classes=classes[chosen],
            scores=scores[chosen],
            boxes=found[chosen],
            embeddings=regions.embeddings[rows[chosen]],
            encoder_embeddings=regions.encoder_embeddings[rows[chosen]],
        )
