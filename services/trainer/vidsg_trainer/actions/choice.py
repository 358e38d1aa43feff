"""What held-out videos decide: the weight of each verb's words, its threshold, and whether it gets a head."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from vidsg_core.vocabulary.activities import activities
from vidsg_trainer.actions.assessment import LEAST_VIDEOS_OF_VERB
from vidsg_trainer.actions.examples import Examples
from vidsg_trainer.actions.heads import USUAL_MIX, fit_mix
from vidsg_trainer.actions.outcomes import Referee
from vidsg_vision.actions.lessons import Verb
from vidsg_vision.actions.model import DEFAULT_MIN_SCORE

THRESHOLD_SHIFTS = np.linspace(-1.5, 1.5, 13)  # logits
HALF_TRUSTED_VIDEOS = 20  # A verb with this many goes half way from the common threshold to its own best.
LEAST_USEFUL_F1 = 0.3
WORD_WEIGHTS = (1.0, 0.3, 4.0, 0.1, 0.02, 0.0)  # Of equals, the first is taken.
LEAST_NEGATIVES = 5
LEAST_FALSELY_RAISED = 2


@dataclass
class Choice:
    examples: Examples
    verbs: list[Verb]
    referee: Referee

    def __post_init__(self) -> None:
        self.mix, self.offsets = USUAL_MIX[:3], np.full(len(self.verbs), USUAL_MIX[3])
        self._incidental = np.isin([verb.name for verb in self.verbs], activities().incidental)
        self._counts = self.referee.said.sum(axis=0)
        self.is_judged = np.zeros(len(self.verbs), bool)
        self.chances = self.priors = self._weigh_words()

    def _weigh_words(self) -> np.ndarray:
        """Gives each verb's own phrases the weight that does best. Returns the chances [N, V] with them."""
        examples = self.examples
        odds = examples.worded / (1 - examples.worded + 1e-6)
        chances = [np.maximum(examples.base, 1 - 1 / (1 + weight * odds)) for weight in WORD_WEIGHTS]
        tried = [self.referee.outcomes(each >= DEFAULT_MIN_SCORE) for each in chances]
        priors = examples.base.copy()
        for column, verb in enumerate(self.verbs):
            # With no stretch that shows a verb to be false, nothing would stop its weight from rising.
            usable = [
                place
                for place, weight in enumerate(WORD_WEIGHTS)
                if weight <= 1 or (~self.referee.said[:, column]).sum() >= LEAST_NEGATIVES
            ]
            best = max(usable, key=lambda place: tried[place].of([column]).gain())
            verb.weight, priors[:, column] = WORD_WEIGHTS[best], chances[best][:, column]
        return priors

    def calibrate(self, evidence: np.ndarray) -> None:
        """`evidence` [N, V, 3] is held out. The offsets put the best thresholds at the default least score."""
        examples = self.examples
        self.is_judged = (self._counts >= LEAST_VIDEOS_OF_VERB) & ~self._incidental
        fitted = self.is_judged
        if not fitted.any():
            return
        weights = np.repeat(examples.weights, fitted.sum())
        *mix, offset = fit_mix(evidence[:, fitted].reshape(-1, 3), examples.targets[:, fitted].ravel(), weights)
        self.mix = np.array(mix)
        logits = evidence @ self.mix + offset
        tried = [self.referee.outcomes(logits + shift >= logit(DEFAULT_MIN_SCORE)) for shift in THRESHOLD_SHIFTS]

        def best_shift(columns: np.ndarray | list[int], usual: float) -> float:
            f1 = np.convolve(np.pad([each.of(columns).f1() for each in tried], 1, "edge"), [0.25, 0.5, 0.25], "valid")
            return THRESHOLD_SHIFTS[np.argmax(f1 - 0.02 * np.abs(THRESHOLD_SHIFTS - usual))]

        common, trust = best_shift(fitted, 0), self._counts / (self._counts + HALF_TRUSTED_VIDEOS)
        shifts = common + trust * (np.array([best_shift([column], common) for column in range(len(trust))]) - common)
        self.offsets, self.chances = offset + shifts, expit(logits + shifts)

    def choose_heads(self) -> None:
        """A verb that the base has keeps the base's chances, unless the heads are shown to do better."""
        examples, referee = self.examples, self.referee
        base = referee.outcomes(examples.base >= DEFAULT_MIN_SCORE)
        is_new = examples.base.max(axis=0) == 0
        overrules = is_new | (base.falsely_raised.sum(axis=0) >= LEAST_FALSELY_RAISED)
        chances = np.where(overrules, self.chances, np.maximum(self.chances, self.priors))
        taught, worded = (referee.outcomes(each >= DEFAULT_MIN_SCORE) for each in (chances, self.priors))
        heads_help = referee.is_better(taught.of(self.is_judged & ~is_new), base.of(self.is_judged & ~is_new))
        for column, verb in enumerate(self.verbs):
            after, said = taught.of([column]), examples.targets[:, column]
            verb.overrules = bool(overrules[column])
            if said.min() > 0 or said.max() < 1 or self._incidental[column]:  # Nothing tells it from others.
                verb.has_head = False
            elif not self.is_judged[column]:
                verb.has_head = bool(is_new[column])
            elif is_new[column]:
                verb.has_head = bool(after.f1() >= max(worded.of([column]).f1(), LEAST_USEFUL_F1))
            else:
                before = base.of([column])
                verb.has_head = bool(heads_help and after.f1() >= before.f1()) or referee.is_better(after, before)
        self.chances = np.where([verb.has_head for verb in self.verbs], chances, self.priors)
