"""What would have been found and falsely raised in held-out videos, and whether a difference is more than chance."""

from typing import NamedTuple

import numpy as np

from vidsg_core.schemas.assessment import Detection, HeldOutScores
from vidsg_trainer.actions.examples import Examples

RESAMPLINGS = 400
CONFIDENCE = 0.95
LEAST_GAIN = 0.02  # of F1


class Outcomes(NamedTuple):
    """Each [stretches, V]."""

    said: np.ndarray
    found: np.ndarray
    falsely_raised: np.ndarray

    def of(self, verbs: np.ndarray | list[int]) -> "Outcomes":
        return Outcomes(*(part[:, verbs] for part in self))

    def f1(self, repeats: np.ndarray | None = None) -> np.ndarray:
        """With `repeats` [R, stretches], one for each of R resamplings."""
        said, found, false = (part.sum() if repeats is None else repeats @ part.sum(axis=1) for part in self)
        return 2 * found / np.maximum(said + found + false, 1)

    def gain(self) -> int:
        return int(self.found.sum() - self.falsely_raised.sum())

    def detection(self) -> Detection:
        return Detection(found=int(self.found.sum()), falsely_raised=int(self.falsely_raised.sum()))

    def scores(self) -> HeldOutScores:
        said, found, false = (int(part.sum()) for part in self)
        precision, recall = found / max(found + false, 1), found / max(said, 1)
        return HeldOutScores(
            precision=round(100 * precision, 1), recall=round(100 * recall, 1), f1=round(100 * float(self.f1()), 1)
        )


class Referee:
    def __init__(self, examples: Examples, seed: int) -> None:
        """The examples of a stretch follow one another."""
        self._starts = np.flatnonzero(np.diff(examples.videos * 2**20 + examples.stretches, prepend=-1))
        self._true, count = examples.targets > 0, len(self._starts)
        self.said = self._sums(examples.targets >= 1) > 0
        self._repeats = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLINGS)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._starts, dtype=int)

    def outcomes(self, stated: np.ndarray) -> Outcomes:
        """`stated` [N, V]. A verb is falsely raised in a stretch if it is mostly stated at the wrong time."""
        right, wrong = self._sums(stated & self._true), self._sums(stated & ~self._true)
        return Outcomes(self.said, self.said & (right > 0) & (right >= wrong), wrong > right)

    def is_better(self, after: Outcomes, before: Outcomes) -> bool:
        """Clearly, and not by the luck of which videos there are. Nor is it better if a constant guess does as well."""
        commonest = np.argsort(-after.said.sum(axis=0))
        guesses = (np.isin(np.arange(len(commonest)), commonest[:count]) for count in range(1, len(commonest) + 1))
        constant = (Outcomes(after.said, after.said & guess, ~after.said & guess) for guess in guesses)
        rivals = [before]
        # Where nearly every video says the same, the guess is as good as can be, and shows nothing.
        if (guess := max(constant, key=Outcomes.f1, default=before)).f1() < 2 / 3:
            rivals.append(guess)
        return all(
            after.f1() >= rival.f1() + LEAST_GAIN
            and np.mean(after.f1(self._repeats) > rival.f1(self._repeats)) >= CONFIDENCE
            for rival in rivals
        )
