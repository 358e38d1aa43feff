"""Captions in, a lesson out: heads for their verbs, kept only where held-out videos bear them out."""

from collections.abc import Collection, Sequence

import numpy as np
from sklearn.cluster import KMeans

from vidsg_core.arrays import unit
from vidsg_core.progress import Progress
from vidsg_core.schemas.assessment import Assessment
from vidsg_trainer.actions.assessment import Trial, assess, nothing_to_assess
from vidsg_trainer.actions.choice import Choice
from vidsg_trainer.actions.directions import ActionDirections
from vidsg_trainer.actions.examples import ExampleReader, Examples, worded_name
from vidsg_trainer.actions.folds import folds_of
from vidsg_trainer.actions.heads import best_recipe, fit_heads, held_out_scores, rivals_of
from vidsg_trainer.actions.mentions import denials_of, mentions_of, verbs_of, with_denied
from vidsg_trainer.actions.outcomes import Referee
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.actions.catalogue import Asked, Catalogue
from vidsg_vision.actions.lessons import Lesson, LessonDescription, denial_chances, head_evidence
from vidsg_vision.actions.model import ActionModel
from vidsg_vision.graphs.model import GraphModel

MOST_EXAMPLES = 30_000  # 11 KB each
MOST_CLUSTERED = 4000
MOST_PROTOTYPES = 48
UNFAMILIAR_SHARE = 0.05  # of held-out examples, from which on a lesson starts to fade
USUAL_FAMILIARITY = 0.8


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
    denials = [denials_of(video, wordings) for video in videos]
    verbs = with_denied(verbs, [denial for own in denials for denial in own])
    subjects = sorted({mention.subject for own in mentions + denials for mention in own})
    base = ActionModel(
        model.vocabulary,
        earlier,
        Asked(subjects, [(worded_name(verb.name), verb.doing) for verb in verbs]),
        added_labels,
    )
    reader = ExampleReader(model.reader, base, [verb.name for verb in verbs], subjects)
    stride, parts = -(-sum(video.record.summary.frame_count for video in videos) // MOST_EXAMPLES), list[Examples]()
    for number, video in enumerate(videos if verbs else []):
        progress("reading what subjects do", number, len(videos))
        parts += reader.read(number, video, mentions[number], denials[number], stride)
    description = LessonDescription(
        verbs=verbs, subjects=subjects, added_labels=sorted(added_labels), least_familiarity=1
    )
    if not any(len(part) for part in parts):
        description.verbs = [verb.model_copy(update={"denied_of": []}) for verb in verbs]
        return [*earlier, Lesson(description, *np.zeros((6, 0), np.float32))], nothing_to_assess()

    examples = Examples.concatenate(parts)
    del parts
    examples = examples[np.lexsort((examples.stretches, examples.videos))]
    appearances = unit(examples.features[:, : reader.block_sizes[0]])
    folds = folds_of(examples, appearances, [video.record.prefix for video in videos], seed)
    stretch = ActionDirections(Catalogue("person", "people"), reader.block_sizes)
    examples.features = stretch(examples.features)
    recipe, rivals = best_recipe(examples, folds, reader.block_sizes, progress), rivals_of(examples)
    choice = Choice(examples, verbs, Referee(examples, seed))
    if folds.any():
        scores = held_out_scores(examples, folds, reader.block_sizes, recipe, progress)
        choice.calibrate(head_evidence(scores, rivals, choice.priors))
    choice.choose_heads()
    if folds.any():
        choice.chances *= 1 - denial_chances(scores) * [bool(verb.denied_of) for verb in verbs]
    description.least_familiarity = _least_familiarity(appearances, folds, seed)
    heads = fit_heads(examples, reader.block_sizes, recipe)
    lesson = Lesson(
        description,
        stretch(heads.weights.T).T,
        heads.biases,
        rivals,
        choice.mix,
        choice.offsets,
        _prototypes(appearances, seed),
    )
    tried = Trial(examples, choice.referee, verbs, choice.chances, choice.is_judged, len(np.unique(folds)))
    return [*earlier, lesson], assess(tried, wordings, videos)


def _prototypes(appearances: np.ndarray, seed: int) -> np.ndarray:
    distinct = np.unique(appearances[:: -(-len(appearances) // MOST_CLUSTERED)], axis=0)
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
