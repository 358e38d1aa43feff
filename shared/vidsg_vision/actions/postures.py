"""Standing, sitting and lying, what a subject rests on, and the changes between them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, softmax

from vidsg_core.vocabulary.activities import FALLING, LYING_DOWN, SITTING_DOWN, STANDING_UP, activities
from vidsg_vision.actions.catalogue import Deed, with_article
from vidsg_vision.actions.movement import RISE_REACH_S, Movement, shared
from vidsg_vision.actions.subjects import Subjects
from vidsg_vision.backbones.encoder import embed_phrases

SHARPNESS = 100.0  # logits for each unit of cosine similarity
MOST_SEATED_UPRIGHT, UPRIGHT_WEIGHT = 0.7, 3.0  # the log of a box's height over its width, and logits for more
SPEED_WEIGHT = 5.0
LOG_ODDS = {"standing": 0.0, "sitting": 0.0, "lying": -2.0, "crouching": -1.0}
RESTING_SHARPNESS = 60.0
RESTING_EVIDENCE_WEIGHT = 0.5
RESTING_REACH_S = 1.5
USUAL_ODDS = 3.0
UNNAMED_SUPPORT = 0.15  # as much evidence as this, that it is nothing in the list
LEAST_EVIDENCE = 0.02
TOP_EDGE, HEADLESS_SHARE = 0.01, 0.5  # A close-up of hands or a torso shows little of a posture.
BESIDE_GAIN = 3.0
# A head that moves by this much of the body's size is as likely as not to have changed posture.
LEAST_RISE, RISE_SOFTNESS = 0.12, 0.06
RISE_PER_LOGIT = 0.08  # what a change in how seated the subject appears is worth, in the same unit
SEEN_S = 2.5  # on either side
SEAT_POWER = 0.6  # Half way through the change, a posture is never clear.
RESEMBLANCE_GAIN = 1.5

Evidence = Callable[[list[Deed]], np.ndarray]  # -> [N, deeds]: the detector's, for the deeds' things


class Postures:
    def __init__(self) -> None:
        known = activities()
        self._names = list(known.postures)
        self._resting = {
            predicate: [Deed(predicate, thing) for thing in resting.things]
            for predicate, resting in known.resting.items()
        }
        self.resting_deeds = [deed for deeds in self._resting.values() for deed in deeds]

    @cached_property
    def _posture_embeddings(self) -> np.ndarray:
        return np.stack([embed_phrases(texts).mean(axis=0) for texts in activities().postures.values()])

    def chances(self, subjects: Subjects, movement: Movement) -> dict[str, np.ndarray]:
        """Of each posture [N]. They add up to 1."""
        logits = SHARPNESS * subjects.embeddings @ self._posture_embeddings.T + [LOG_ODDS[name] for name in self._names]
        # A wide box may be a body that the frame cuts off, but a tall one is someone on their feet.
        on_feet = UPRIGHT_WEIGHT * np.maximum(movement.upright - MOST_SEATED_UPRIGHT, 0)
        logits[:, self._names.index("standing")] += on_feet + SPEED_WEIGHT * np.minimum(movement.speed, 0.5)
        return dict(zip(self._names, softmax(logits, axis=1).T, strict=True))

    def resting(self, subjects: Subjects, postures: dict[str, np.ndarray], evidence: Evidence) -> np.ndarray:
        """[N, resting deeds]"""
        columns = []
        for predicate, deeds in self._resting.items():
            resting, seen = activities().resting[predicate], evidence(deeds)
            if resting.rivals:
                phrases = embed_phrases([f"a person {predicate} {with_article(thing)}" for thing in resting.things])
                similarity = subjects.around(subjects.embeddings @ phrases.T, RESTING_REACH_S)
                logits = RESTING_SHARPNESS * (similarity - similarity.max(axis=1, keepdims=True))
                odds = np.exp(logits) * (seen + LEAST_EVIDENCE) ** RESTING_EVIDENCE_WEIGHT
                odds *= np.where(np.isin(resting.things, resting.usual), USUAL_ODDS, 1)
                shares = odds / (odds.sum(axis=1, keepdims=True) + UNNAMED_SUPPORT)
            else:
                total = seen.sum(axis=1, keepdims=True) + 1e-9
                shares = seen / total * (1 - np.exp(-BESIDE_GAIN * total))
            columns.append(shares * expit(subjects.around(_logit(postures[resting.posture]), RESTING_REACH_S))[:, None])
        return np.hstack(columns) * np.where(subjects.boxes[:, 1:2] < TOP_EDGE, HEADLESS_SHARE, 1)


def posture_changes(
    subjects: Subjects, movement: Movement, postures: dict[str, np.ndarray], resemblance: dict[str, np.ndarray]
) -> dict[Deed, np.ndarray]:
    """`resemblance` [N] is how much the subject appears to be sitting down, and to be falling, in either direction."""
    seated_before, seated_after = subjects.before_and_after(postures["sitting"], RISE_REACH_S)
    lay_before, lay_after = subjects.before_and_after(postures["lying"], RISE_REACH_S)
    stood_before, stood_after = subjects.before_and_after(postures["standing"], RISE_REACH_S)
    # A jump lifts the feet with the head, and a step towards the camera lowers the feet alone.
    rise = shared(movement.rise, movement.rise - movement.lift)
    rise = rise + RISE_PER_LOGIT * (_logit(stood_after) - _logit(stood_before))
    # Someone who comes into view grows from the frame's edge, which is no change of posture.
    seen = movement.known & subjects.is_seen_at(-SEEN_S) & subjects.is_seen_at(SEEN_S)
    up, down = (expit((sign * rise - LEAST_RISE) / RISE_SOFTNESS) * seen for sign in (1, -1))
    resembles = {name: 1 - np.exp(-RESEMBLANCE_GAIN * values) for name, values in resemblance.items()}
    return {
        Deed(SITTING_DOWN): down
        * _either((seated_after * (1 - seated_before / 2)) ** SEAT_POWER, resembles[SITTING_DOWN]),
        Deed(STANDING_UP): up
        * _either(((seated_before + lay_before) * (1 - seated_after / 2)) ** SEAT_POWER, resembles[SITTING_DOWN]),
        Deed(LYING_DOWN): down * lay_after * (1 - lay_before) * (1 - stood_before),
        Deed(FALLING): down * _either(lay_after * stood_before, resembles[FALLING]),
    }


def _logit(chances: np.ndarray) -> np.ndarray:
    return logit(chances.clip(0.02, 0.98))


def _either(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a + b - a * b
