"""The untrained chances of what one kind of subject does."""

from collections.abc import Mapping, Sequence

import numpy as np

from vidsg_core.vocabulary.activities import FALLING, HOLDING, PICKING_UP, PUTTING_DOWN, SITTING_DOWN, activities
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.catalogue import Catalogue, Chances, Deed
from vidsg_vision.actions.changes import forwards_and_backwards, passages, taken_and_released
from vidsg_vision.actions.kin import namesakes, pooled
from vidsg_vision.actions.movement import Movement
from vidsg_vision.actions.nearby import Nearby
from vidsg_vision.actions.paces import may_be_leaping, pace_fits
from vidsg_vision.actions.postures import Postures, posture_changes
from vidsg_vision.actions.subjects import Subjects
from vidsg_vision.scoring.geometry import LAYOUTS

# Logits for each unit of cosine similarity, of the encoder and of the video encoder.
SHARPNESS = 90.0
CLIP_SHARPNESS = 60.0
# A phrase that is like every other phrase is like every picture too, and loses this share of that likeness.
HUB_SHARE = 0.15
SMOOTHING_S = 0.5
# The detector's evidence for a phrase's thing, and how much of it neither helps nor harms the phrase.
EVIDENCE_WEIGHT = 0.8
LEAST_EVIDENCE, NEUTRAL_EVIDENCE = 0.02, 0.1
PACE_WEIGHT = 1.5
# Shares are averaged over this long, since most that last a moment are noise. One that is near certain stays.
LASTING_S, BRIEF_POWER = 1.5, 4


def layout_of(predicate: str) -> int:
    return LAYOUTS.index(knowledge().layout_of.get(predicate, "reach"))


class ActionScorer:
    def __init__(self, catalogue: Catalogue, class_of: Mapping[str, int]) -> None:
        """`class_of` gives the detected class of each thing that has one."""
        self.catalogue, self._class_of, self._postures = catalogue, class_of, Postures()
        self._paces = np.array([phrase.pace or "" for phrase in catalogue.phrases])
        self._leaps = {each.deed for each in catalogue.phrases if each.deed and each.pace == "leaping"}

    def score(self, subjects: Subjects, movement: Movement, nearby: Nearby) -> Chances:
        momentary = self.catalogue.chances(self._logits(subjects, movement, nearby))
        lasting = np.maximum(subjects.around(momentary, LASTING_S), momentary**BRIEF_POWER)
        chances = dict(zip(self.catalogue.deeds, lasting.T, strict=True))
        # Someone on a ledge with their arms out looks just like someone in the air.
        in_the_air = may_be_leaping(subjects, movement)
        chances |= {deed: chances[deed] * in_the_air for deed in self._leaps}
        if self.catalogue.kind == "people":
            postures = self._postures.chances(subjects, movement)
            resting = self._postures.resting(subjects, postures, lambda deeds: self._evidence(nearby, deeds))
            chances |= dict(zip(self._postures.resting_deeds, resting.T, strict=True))
            resemblance = {predicate: chances[Deed(predicate)] for predicate in (SITTING_DOWN, FALLING)}
            chances |= posture_changes(subjects, movement, postures, resemblance)
            chances = self._with_changes(subjects, movement, chances)
        else:
            winners = namesakes(subjects, chances, self._class_of)
            chances = {deed: total * winners.get(deed, 1) for deed, total in pooled(chances).items()}
        return chances | passages(subjects, movement)

    def _logits(self, subjects: Subjects, movement: Movement, nearby: Nearby) -> np.ndarray:
        """[N, K]"""
        catalogue = self.catalogue
        logits = SHARPNESS * _similarity(subjects.embeddings, catalogue.embeddings, catalogue.general_count)
        moving = _similarity(subjects.clip_embeddings, catalogue.clip_embeddings, catalogue.general_count)
        logits += CLIP_SHARPNESS * subjects.in_clip[:, None] * moving
        for pace, fit in pace_fits(subjects, movement).items():
            logits[:, self._paces == pace] += (PACE_WEIGHT * np.log(2 * fit) * movement.known)[:, None]
        deeds = [phrase.deed or Deed("") for phrase in catalogue.phrases]
        seen = np.log((self._evidence(nearby, deeds) + LEAST_EVIDENCE) / (NEUTRAL_EVIDENCE + LEAST_EVIDENCE))
        return subjects.around(logits, SMOOTHING_S) + EVIDENCE_WEIGHT * seen + catalogue.log_weights

    def _evidence(self, nearby: Nearby, deeds: Sequence[Deed]) -> np.ndarray:
        """[N, deeds]; neutral for a thing that the detector was not asked for."""
        classes = np.array([self._class_of.get(deed.thing or "", -1) for deed in deeds])
        seen = nearby.evidence(classes, [layout_of(deed.predicate) for deed in deeds])
        return np.where(classes < 0, NEUTRAL_EVIDENCE, seen)

    def _with_changes(self, subjects: Subjects, movement: Movement, chances: Chances) -> Chances:
        """Things are named last, since a change of name among kin is no change in the world."""
        totals = pooled(chances)
        held = [deed for deed in chances if deed.predicate == HOLDING and deed.thing]
        changes = taken_and_released(subjects, np.column_stack([totals[deed] for deed in held]))
        derived = [(PICKING_UP, held, changes[0]), (PUTTING_DOWN, held, changes[1])]
        for predicate, contrary in activities().contraries.items():
            handled = [deed for deed in chances if deed.predicate == predicate and deed.thing]
            handling = np.column_stack([totals[deed] for deed in handled])
            things = [deed.thing or "" for deed in handled]
            forwards, backwards = forwards_and_backwards(subjects, movement, contrary, things, handling)
            derived += [(predicate, handled, forwards), (contrary.contrary, handled, backwards)]
        winners = namesakes(subjects, chances, self._class_of)
        named = {deed: totals[deed] * winners.get(deed, 1) for deed in chances}
        for predicate, sources, columns in derived:
            for source, column in zip(sources, columns.T, strict=True):
                named[Deed(predicate, source.thing)] = column * winners.get(source, 1)
            if predicate != PICKING_UP:
                named[Deed(predicate)] = columns.max(axis=1)
        return named


def _similarity(embeddings: np.ndarray, phrases: np.ndarray, general_count: int) -> np.ndarray:
    return (embeddings - HUB_SHARE * phrases[:general_count].mean(axis=0)) @ phrases.T
