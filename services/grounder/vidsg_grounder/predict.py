"""Scene graphs from stored features: a clean graph, or each frame's ranked list."""

from collections.abc import Iterator

import numpy as np

from vidsg_grounder.graphs import GraphWriter, Links
from vidsg_shared import boxes
from vidsg_shared.features.record import FeatureRecord
from vidsg_shared.progress import Progress
from vidsg_shared.scene.model import GraphModel
from vidsg_shared.scene.prior import Prior
from vidsg_shared.scene.reading import SAME_THING_IOU, Scene
from vidsg_shared.schemas.graphs import FrameGraph
from vidsg_shared.tables import best_of_each

STAGE = "relating"
DEFAULT_MIN_SCORE = 0.2
RANKED_RELATIONS = 100
PREDICATES_PER_PAIR = 2
SECOND_PREDICATE_SHARE = 0.6
# Objects that are in no relation are shown from these scores on.
LEAST_ACTOR_SCORE = 0.45
LEAST_THING_SCORE = 0.7


def predict_frames(
    record: FeatureRecord, model: GraphModel, min_score: float | None, progress: Progress
) -> Iterator[FrameGraph]:
    prior, done = model.reader.prior, 0
    writer = GraphWriter(prior.labels)
    for scene in model.reader.read(record):
        progress(STAGE, done, record.summary.frame_count)
        scores = model.score(scene)
        if min_score == 0:
            yield from writer.frames(scene, _links(scene, prior, scores, *_ranked(scene, scores)))
        else:
            best_named = _best_named(scene)
            scores = scores * (best_named[scene.pairs.actors] & best_named[scene.pairs.things])[:, None]
            chosen = _clean(prior, scores, DEFAULT_MIN_SCORE if min_score is None else min_score)
            least = np.where(prior.acts[scene.objects.classes], LEAST_ACTOR_SCORE, LEAST_THING_SCORE)
            unlinked = np.flatnonzero(best_named & (scene.objects.scores >= least))
            yield from writer.frames(scene, _links(scene, prior, scores, *chosen), unlinked)
        done += len(scene.frames)
    progress(STAGE, done, done)


def _ranked(scene: Scene, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs and slots of each frame's best triplets."""
    slot_count = scores.shape[1]
    best = [
        start * slot_count + np.argsort(-scores[start:stop].ravel())[:RANKED_RELATIONS]
        for start, stop in zip(scene.frame_starts, scene.frame_starts[1:], strict=False)
    ]
    return np.divmod(np.concatenate(best), slot_count)


def _clean(prior: Prior, scores: np.ndarray, min_score: float) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, what it does; only where that is nothing, where it is. What is not so goes unsaid."""
    pairs, slots = np.nonzero((scores >= min_score) & ~prior.negative)
    spatial = prior.places[slots] >= 0
    action_scores = scores[:, prior.actions].max(axis=1, initial=0)[pairs]
    wanted = np.where(
        spatial, action_scores < min_score, scores[pairs, slots] >= SECOND_PREDICATE_SHARE * action_scores
    )
    chosen = []
    for kind, count in ((~spatial, PREDICATES_PER_PAIR), (spatial, 1)):
        rows = np.flatnonzero(wanted & kind)
        chosen.append(rows[best_of_each(pairs[rows], scores[pairs[rows], slots[rows]], count)])
    rows = np.concatenate(chosen)
    return pairs[rows], slots[rows]


def _best_named(scene: Scene) -> np.ndarray:
    """Which objects [N] are not a second name for another. Whole tracks compete, so that names do not flicker."""
    objects = scene.objects
    tracks = np.unique(objects.ids, return_inverse=True)[1]
    strength = np.bincount(tracks, objects.scores)[tracks] * objects.scores
    kept = np.zeros(len(objects), bool)
    order = np.lexsort((-strength, objects.frames))
    for rows in np.split(order, np.flatnonzero(np.diff(objects.frames[order])) + 1):
        found = objects.boxes[rows]
        kept[rows] = boxes.suppress(boxes.iou(found[:, None], found) > SAME_THING_IOU)
    return kept


def _links(scene: Scene, prior: Prior, scores: np.ndarray, pairs: np.ndarray, slots: np.ndarray) -> Links:
    actors, things = scene.pairs.actors[pairs], scene.pairs.things[pairs]
    backwards = np.array([slot.reversed for slot in prior.slots])[slots]
    return Links(
        subjects=np.where(backwards, things, actors),
        objects=np.where(backwards, actors, things),
        predicates=np.array([slot.predicate for slot in prior.slots], object)[slots],
        scores=scores[pairs, slots],
    )
