"""The verdict on a training, in figures and in words, and what to caption next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from vidsg_core.arrays import best_of_each
from vidsg_core.schemas.assessment import Assessment, HeldOutScores, PredicateAssessment, Stretch, Verdict
from vidsg_trainer.actions.examples import Examples
from vidsg_trainer.actions.outcomes import Referee
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.actions.lessons import Verb
from vidsg_vision.actions.model import DEFAULT_MIN_SCORE

LEAST_VIDEOS = 8
LEAST_VIDEOS_OF_VERB = 3
SUGGESTIONS = 10
SUGGESTION_REACH_S = 2.0


class Trial(NamedTuple):
    examples: Examples
    referee: Referee
    verbs: list[Verb]
    chances: np.ndarray  # [N, V], from models that had not seen the example's video
    is_judged: np.ndarray  # [V]: said often enough, and of a kind that captions do not leave out
    folds: int


def assess(trial: Trial, wordings: dict[str, list[str]], videos: Sequence[TrainingVideo]) -> Assessment:
    examples, referee, judged = trial.examples, trial.referee, trial.is_judged
    before, after = (referee.outcomes(chances >= DEFAULT_MIN_SCORE) for chances in (examples.base, trial.chances))
    predicates = []
    for column, verb in enumerate(trial.verbs):
        own_before, own_after = before.of([column]), after.of([column])
        verdict: Verdict = "better" if own_after.f1() > own_before.f1() else "no better"
        predicates.append(
            PredicateAssessment(
                predicate=verb.label,
                wordings=wordings.get(verb.name, []),
                videos=verb.videos,
                before=own_before.detection(),
                after=own_after.detection(),
                verdict=verdict if judged[column] else "too few to tell",
                keeps_base=not verb.has_head and bool(examples.base[:, column].any()) and verdict != "better",
            )
        )
    held_out = len(np.unique(examples.videos)) if trial.folds > 1 else 0
    before, after = before.of(judged), after.of(judged)
    verdict = "better" if referee.is_better(after, before) else "no better"
    if len(referee.said) < LEAST_VIDEOS or not judged.any():
        verdict = "too few to tell"
    return Assessment(
        verdict=verdict,
        summary=_summary(verdict, before.scores(), after.scores(), held_out),
        held_out_videos=held_out,
        folds=trial.folds,
        before=before.scores(),
        after=after.scores(),
        predicates=predicates,
        caption_next=_least_sure(trial, videos),
    )


def nothing_to_assess() -> Assessment:
    nothing = HeldOutScores(precision=0, recall=0, f1=0)
    return Assessment(
        verdict="too few to tell",
        summary="Too few to tell: no caption gives an action to a subject that was found in its video.",
        held_out_videos=0,
        folds=0,
        before=nothing,
        after=nothing,
        predicates=[],
        caption_next=[],
    )


def _summary(verdict: Verdict, before: HeldOutScores, after: HeldOutScores, held_out: int) -> str:
    if verdict == "too few to tell":
        return (
            f"Too few to tell whether it is better than its base. That takes {LEAST_VIDEOS} videos, with a verb "
            f"that {LEAST_VIDEOS_OF_VERB} of them say. The new words were added, and the base keeps its own."
        )
    figures = (
        f"On {held_out} held-out videos, F1 went from {before.f1:.0f} to {after.f1:.0f} "
        f"(precision {before.precision:.0f} to {after.precision:.0f}, "
        f"recall {before.recall:.0f} to {after.recall:.0f})."
    )
    if verdict == "better":
        return f"Better than its base. {figures}"
    return f"No better than its base. {figures} Chance, or guessing the commonest verbs, could do as much."


def _least_sure(trial: Trial, videos: Sequence[TrainingVideo]) -> list[Stretch]:
    """The moments whose chance of some verb is nearest the threshold, one for each stretch."""
    examples = trial.examples
    doubt = -np.abs(logit(trial.chances.clip(1e-4, 1 - 1e-4)) - logit(DEFAULT_MIN_SCORE))
    doubt[examples.denied] = -np.inf
    most = doubt.max(axis=1)
    rows = best_of_each(examples.videos * 2**20 + examples.stretches, most, 1)
    return [
        Stretch(
            video_id=video.stored_id,
            video_name=video.name,
            start_s=max(examples.times_s[row] - SUGGESTION_REACH_S, 0),
            end_s=min(examples.times_s[row] + SUGGESTION_REACH_S, video.record.summary.duration_s),
            predicate=trial.verbs[column].label,
            score=round(float(trial.chances[row, column]), 3),
        )
        for row in rows[np.argsort(-most[rows], kind="stable")][:SUGGESTIONS]
        if np.isfinite(most[row])
        for video, column in [(videos[examples.videos[row]], doubt[row].argmax())]
    ]
