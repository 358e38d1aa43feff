"""Captions in, a lesson out: heads for their verbs, kept only where held-out videos bear them out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from sklearn.cluster import KMeans

from vidsg_core.arrays import unit
from vidsg_core.progress import Progress
from vidsg_core.schemas.assessment import Assessment
from vidsg_core.vocabulary.activities import activities
from vidsg_trainer.actions.assessment import LEAST_VIDEOS_OF_VERB, Trial, assess, nothing_to_assess
from vidsg_trainer.actions.examples import ExampleReader, Examples
from vidsg_trainer.actions.heads import USUAL_MIX, best_recipe, fit_heads, fit_mix, held_out_scores, rivals_of
from vidsg_trainer.actions.mentions import mentions_of, verbs_of
from vidsg_trainer.actions.outcomes import Referee
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.actions.lessons import Lesson, LessonDescription, Verb, head_evidence
from vidsg_vision.actions.model import DEFAULT_MIN_SCORE, ActionModel
from vidsg_vision.scoring.model import GraphModel

MOST_EXAMPLES = 30_000  # 11 KB each
FOLDS = 8
FOLDS_OF_MANY, MANY_EXAMPLES = 3, 4000
LEAST_VIDEOS_TO_FOLD = 3  # With fewer, their stretches are held out.
MOST_PROTOTYPES = 48
UNFAMILIAR_SHARE = 0.05  # of held-out examples, from which on a lesson starts to fade
USUAL_FAMILIARITY = 0.8
THRESHOLD_SHIFTS = np.linspace(-1.5, 1.5, 13)  # logits
HALF_TRUSTED_VIDEOS = 20  # A verb with this many goes half way from the common threshold to its own best.
LEAST_USEFUL_F1 = 0.3


def teach(
    videos: Sequence[TrainingVideo],
    model: GraphModel,
    earlier: Sequence[Lesson],
    added_labels: Collection[str],
    seed: int,
    progress: Progress,
) -> tuple[list[Lesson], Assessment]:
    """The `earlier` lessons, which are the base's, and what these videos add to them.

    `model` has the new vocabulary, of which the base lacked the `added_labels`.
    """
    videos = sorted(videos, key=lambda video: video.record.prefix)
    mentions = [mentions_of(video) for video in videos]
    verbs, wordings = verbs_of(mentions)
    subjects = sorted({mention.subject for own in mentions for mention in own})
    base = ActionModel(model.vocabulary, earlier, added_labels=added_labels)
    worded = ActionModel(model.vocabulary, earlier, [(verb.name, verb.doing) for verb in verbs], added_labels)
    reader = ExampleReader(model.reader, base, worded, [verb.name for verb in verbs], subjects)
    stride, parts = -(-sum(video.record.summary.frame_count for video in videos) // MOST_EXAMPLES), list[Examples]()
    for number, video in enumerate(videos if verbs else []):
        progress("reading what subjects do", number, len(videos))
        parts += reader.read(number, video, mentions[number], stride)
    description = LessonDescription(
        verbs=verbs, subjects=subjects, added_labels=sorted(added_labels), least_familiarity=1
    )
    if not any(len(part) for part in parts):
        return [*earlier, Lesson(description, *np.zeros((6, 0), np.float32))], nothing_to_assess()

    examples = Examples.concatenate(parts)
    del parts
    examples = examples[np.lexsort((examples.stretches, examples.videos))]
    folds = _folds(examples, [video.record.prefix for video in videos], seed)
    recipe, rivals = best_recipe(examples, folds, reader.block_sizes, progress), rivals_of(examples)
    appearances = unit(examples.features[:, : reader.block_sizes[0]])
    trial = _Choice(examples, verbs, Referee(examples, seed))
    if folds.any():
        scores = held_out_scores(examples, folds, reader.block_sizes, recipe, progress)
        trial.calibrate(head_evidence(scores, rivals, examples.worded))
    trial.choose()
    description.least_familiarity = _least_familiarity(appearances, folds, seed)
    heads = fit_heads(examples, reader.block_sizes, recipe)
    lesson = Lesson(description, *heads, rivals, trial.mix, trial.offsets, _prototypes(appearances, seed))
    tried = Trial(examples, trial.referee, verbs, trial.chances, trial.is_judged, len(np.unique(folds)))
    return [*earlier, lesson], assess(tried, wordings, videos)


@dataclass
class _Choice:
    """Thresholds, and which verbs get a head, from the held-out videos."""

    examples: Examples
    verbs: list[Verb]
    referee: Referee

    def __post_init__(self) -> None:
        self.mix, self.offsets = USUAL_MIX[:3], np.full(len(self.verbs), USUAL_MIX[3])
        self._incidental = np.isin([verb.name for verb in self.verbs], activities().incidental)
        self._counts = self.referee.said.sum(axis=0)
        self.is_judged = np.zeros(len(self.verbs), bool)
        self.chances = self.examples.worded

    def calibrate(self, evidence: np.ndarray) -> None:
        """`evidence` [N, V, 3] is held out. The offsets put the best thresholds at the default least score."""
        examples = self.examples
        self.is_judged = (self._counts >= LEAST_VIDEOS_OF_VERB) & ~self._incidental
        if not (fitted := (self._counts >= 2) & ~self._incidental).any():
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

    def choose(self) -> None:
        """A verb that the base has keeps the base's chances, unless the heads are shown to do better."""
        examples, referee = self.examples, self.referee
        taught, worded = (referee.outcomes(each >= DEFAULT_MIN_SCORE) for each in (self.chances, examples.worded))
        is_new = examples.base.max(axis=0) == 0
        heads_help = referee.is_better(taught.of(self.is_judged & ~is_new), worded.of(self.is_judged & ~is_new))
        for column, verb in enumerate(self.verbs):
            after, before = taught.of([column]), worded.of([column])
            said = examples.targets[:, column]
            if (
                said.max() < 1 or said.min() > 0 or self._incidental[column]
            ):  # With nothing to tell it from, only its words are learned.
                verb.has_head = False
            elif not self.is_judged[column]:
                verb.has_head = bool(is_new[column] or examples.denied[:, column].any())
            elif is_new[column]:
                verb.has_head = bool(after.f1() >= max(before.f1(), LEAST_USEFUL_F1))
            else:
                verb.has_head = bool(heads_help and after.f1() >= before.f1()) or referee.is_better(after, before)
        self.chances = np.where([verb.has_head for verb in self.verbs], self.chances, examples.worded)


def _folds(examples: Examples, contents: list[str], seed: int) -> np.ndarray:
    """[N]. Entries with the same content stay together, and each verb's videos are spread over the folds."""
    groups = np.unique(contents, return_inverse=True)[1][examples.videos]
    if len(np.unique(groups)) < LEAST_VIDEOS_TO_FOLD:
        groups = groups * 2**20 + examples.stretches
    groups = np.unique(groups, return_inverse=True)[1]
    said = np.zeros((groups.max() + 1, examples.targets.shape[1]))
    np.add.at(said, groups, examples.targets)
    order = np.lexsort((np.random.default_rng(seed).random(len(said)), said.argmax(axis=1)))
    return (np.argsort(order) % (FOLDS if len(examples) < MANY_EXAMPLES else FOLDS_OF_MANY))[groups]


def _prototypes(appearances: np.ndarray, seed: int) -> np.ndarray:
    distinct = np.unique(appearances[:: -(-len(appearances) // MANY_EXAMPLES)], axis=0)
    clusters = KMeans(min(MOST_PROTOTYPES, len(distinct)), n_init=1, max_iter=10, random_state=seed)
    return unit(clusters.fit(distinct).cluster_centers_).astype(np.float32)


def _least_familiarity(appearances: np.ndarray, folds: np.ndarray, seed: int) -> float:
    """How like the training videos another of their kind is, at the least."""
    if not folds.any():
        return USUAL_FAMILIARITY
    nearest = [
        (appearances[folds == fold] @ _prototypes(appearances[folds != fold], seed).T).max(axis=1)
        for fold in np.unique(folds)
    ]
    return float(np.quantile(np.concatenate(nearest), UNFAMILIAR_SHARE))
