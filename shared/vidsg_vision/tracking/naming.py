"""Naming stored regions with a vocabulary's classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import group_maximum, unit
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.backbones.detector import embed_names
from vidsg_vision.features.frames import Regions
from vidsg_vision.tracking.appearance import appearance_axes
from vidsg_vision.tracking.name_scores import APART_IOU, NameScorer
from vidsg_vision.tracking.objects import Objects
from vidsg_vision.tracking.overlaps import PART_COVERED, beside_given, without_doubles
from vidsg_vision.tracking.taught import TaughtObject

LEAST_SCORE = 0.002
NAMES_PER_REGION = 3
LEAST_HAND_SCORE = 0.15
LEAST_BODY_SCORE = 0.15  # of a person's box around a hand
CLEAR_PERSON_SCORE = 0.6
MOST_ACTORS = 24
MOST_THINGS = 24
NEARNESS = 5.0


class ObjectNamer:
    def __init__(
        self, labels: Sequence[str], acts: np.ndarray, taught: Mapping[str, TaughtObject] | None = None
    ) -> None:
        """`acts` [classes] says which can be subjects. `taught` has what users have drawn, by label."""
        known = knowledge()
        self.acts = acts
        # "Ball" is looked for as "tennis ball" too, unless that is a class of its own.
        taken = {name for label in labels for name in names_of(label)}
        names_by_class = [
            [name for name in known.detector_names_of(label) if name in names_of(label) or name not in taken]
            for label in labels
        ]
        wanted = [name for own in names_by_class for name in own]
        column_of = {name: column for column, name in enumerate(dict.fromkeys(wanted))}
        self._scorer = NameScorer(list(column_of))
        self._columns = np.array([column_of[name] for name in wanted])
        self._starts = np.cumsum([0] + [len(own) for own in names_by_class[:-1]])
        self._people = np.array([known.actors_of(label) == "people" for label in labels])
        self._last: tuple[Regions, np.ndarray, Objects] | None = None
        self._taught = {index: taught[label] for index, label in enumerate(labels) if taught and label in taught}
        self._axes = appearance_axes()
        self.class_embeddings = unit(np.add.reduceat(embed_names(wanted), self._starts))

    def appearances(self, objects: Objects) -> np.ndarray:
        """[N, K]: unit length for subjects, and zero for things."""
        return unit(objects.encoder_embeddings @ self._axes) * self.acts[objects.classes, None]

    def class_scores(self, regions: Regions) -> np.ndarray:
        """[R, classes]"""
        return self._by_class(self._scorer(regions).names, regions)

    def name(
        self, regions: Regions, frame: int, favour: np.ndarray | float = 1.0, given: Objects | None = None
    ) -> Objects:
        """The likeliest objects. `favour` [classes] helps classes onto the list without changing their scores.

        The user's objects, `given`, take the place of the detector's boxes of the same things.
        """
        last = self._last
        # Frames in which nothing has changed share their regions.
        if last is None or last[0] is not regions or not np.array_equal(last[1], favour):
            last = self._last = regions, np.array(favour), self._find(regions, favour)
        found = last[2][np.arange(len(last[2]))]  # a copy
        found = found if given is None else beside_given(found, given)
        return replace(found, frames=np.full(len(found), frame))

    def _find(self, regions: Regions, favour: np.ndarray | float) -> Objects:
        scores = self._scorer(regions)
        class_scores = self._by_class(scores.names, regions)
        rows, classes = _best_classes(class_scores * favour)
        found = _as_objects(regions[rows], classes, class_scores[rows, classes])
        found = self._with_hands_as_person(found[found.scores > LEAST_SCORE], regions, scores.hands)
        return self._most_relevant(without_doubles(found, self.acts[found.classes]), favour)

    def _by_class(self, name_scores: np.ndarray, regions: Regions) -> np.ndarray:
        scores = np.maximum.reduceat(name_scores[:, self._columns], self._starts, axis=1)
        for index, taught in self._taught.items():
            scores[:, index] = np.maximum(scores[:, index], taught.scores(regions))
        return scores

    def _with_hands_as_person(self, found: Objects, regions: Regions, hand_scores: np.ndarray) -> Objects:
        """Where hands are seen and nobody clearly is, a box around them is a person's."""
        people = self._people[found.classes]
        hands = np.argsort(-hand_scores)[: np.count_nonzero(hand_scores > LEAST_HAND_SCORE)]
        if not (self._people.any() and len(hands)) or (found.scores[people] > CLEAR_PERSON_SCORE).any():
            return found
        hands = hands[boxes.suppress(boxes.iou(regions.boxes[hands, None], regions.boxes[hands]) > APART_IOU)][:2]
        score = np.cbrt(hand_scores[hands[:1]])  # The detector is much less sure of hands than of people.
        around = boxes.covered(regions.boxes[hands[0]], found.boxes) > PART_COVERED
        bodies = np.flatnonzero(people & around & (found.scores > LEAST_BODY_SCORE))
        if len(bodies):
            body = bodies[(found.scores * np.sqrt(boxes.area(found.boxes)))[bodies].argmax()]
            found.scores[body] = max(found.scores[body], score[0])
            return found
        person = _as_objects(regions[hands[:1]], np.flatnonzero(self._people)[:1], score)
        person.boxes = boxes.hull(person.boxes, regions.boxes[hands[-1:]])
        return Objects.concatenate([found, person])

    def _most_relevant(self, found: Objects, favour: np.ndarray | float) -> Objects:
        """The subjects, and the things near them."""
        acts = self.acts[found.classes]
        actors, things = found[acts][:MOST_ACTORS], found[~acts]
        priority = things.scores * np.broadcast_to(favour, self.acts.shape)[things.classes]
        if len(actors):
            nearness = actors.scores * np.exp(-NEARNESS * boxes.gap(things.boxes[:, None], actors.boxes))
            priority = priority * nearness.max(axis=1)
        priority = priority**2 / group_maximum(things.classes, priority)  # One of each class before more of any.
        return Objects.concatenate([actors, things[np.argsort(-priority, kind="stable")[:MOST_THINGS]]])


def _best_classes(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each region's best few scores [R, classes]."""
    count = min(NAMES_PER_REGION, scores.shape[1])
    return np.repeat(np.arange(len(scores)), count), np.argpartition(-scores, count - 1, axis=1)[:, :count].ravel()


def _as_objects(regions: Regions, classes: np.ndarray, scores: np.ndarray) -> Objects:
    return Objects(
        frames=np.zeros(len(regions), int),
        ids=np.zeros(len(regions), int),
        classes=classes,
        scores=scores,
        boxes=regions.boxes,
        embeddings=regions.embeddings,
        encoder_embeddings=regions.encoder_embeddings,
    )
