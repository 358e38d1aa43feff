"""Scene graphs from stored features: a clean graph, or each frame's ranked list."""

from collections.abc import Iterator

import numpy as np

from vidsg_core.progress import Progress
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.selection import distinct_objects, shown_relations
from vidsg_vision.graphs.writer import GraphWriter, Links
from vidsg_vision.scoring.model import GraphModel
from vidsg_vision.scoring.prior import Prior
from vidsg_vision.scoring.scenes import Scene

STAGE = "relating"
DEFAULT_MIN_SCORE = 0.2
RANKED_RELATIONS = 100


def predict_frames(
    record: FeatureRecord, model: GraphModel, min_score: float | None, progress: Progress
) -> Iterator[FrameGraph]:
    prior, done = model.reader.prior, 0
    writer = GraphWriter(prior.labels)
    for scene in model.reader.read(record):
        progress(STAGE, done, record.summary.frame_count)
        scores, chances = model.score(scene)
        if min_score == 0:
            chosen = _ranked(scene, scores)
            yield from writer.frames(scene, _links(scene, prior, scores, *chosen), predicate_scores=chances[chosen])
        else:
            distinct, sure = distinct_objects(scene, prior)
            scores = scores * (distinct[scene.pairs.actors] & distinct[scene.pairs.things])[:, None]
            chosen = shown_relations(scene, prior, scores, min_score or DEFAULT_MIN_SCORE)
            yield from writer.frames(scene, _links(scene, prior, scores, *chosen), unlinked=np.flatnonzero(sure))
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


def _links(scene: Scene, prior: Prior, scores: np.ndarray, pairs: np.ndarray, slots: np.ndarray) -> Links:
    actors, things = scene.pairs.actors[pairs], scene.pairs.things[pairs]
    backwards = np.array([slot.reversed for slot in prior.slots])[slots]
    return Links(
        subjects=np.where(backwards, things, actors),
        objects=np.where(backwards, actors, things),
        predicates=np.array([slot.predicate for slot in prior.slots], object)[slots],
        scores=scores[pairs, slots],
    )
