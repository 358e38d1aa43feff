"""What the relation network is told about each pair."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import Table, unit
from vidsg_vision.scoring.scenes import Scene

CLIP_FRAMES = 32
MOTION_COUNT = 11


@dataclass
class PairInputs(Table):
    """Sorted by frame. Many videos can be packed into one, as long as their frames and clips stay apart."""

    frames: np.ndarray  # [P], consecutive numbers for consecutive frames of a video
    thing_ids: np.ndarray  # [P]
    actor_classes: np.ndarray  # [P]
    thing_classes: np.ndarray  # [P]
    actor_embeddings: np.ndarray  # [P, C]
    thing_embeddings: np.ndarray  # [P, C]
    pair_embeddings: np.ndarray  # [P, D]
    geometry: np.ndarray  # [P, geometry.FEATURE_COUNT + 2]; the last two are the boxes' scores
    motion: np.ndarray  # [P, MOTION_COUNT]
    prior_logits: np.ndarray  # [P, 1 + predicates]: the pair's affinity, then each predicate's chance


def pair_inputs(scene: Scene, prior_logits: np.ndarray, *, union_box: bool = False) -> PairInputs:
    objects, pairs = scene.objects, scene.pairs
    return PairInputs(
        frames=pairs.frames,
        thing_ids=objects.ids[pairs.things],
        actor_classes=objects.classes[pairs.actors],
        thing_classes=objects.classes[pairs.things],
        actor_embeddings=objects.embeddings[pairs.actors],
        thing_embeddings=objects.embeddings[pairs.things],
        pair_embeddings=_union_embeddings(scene) if union_box else scene.pair_embeddings,
        geometry=np.concatenate([scene.geometry.features(), scene.confidence], axis=1),
        motion=_motion(scene),
        prior_logits=prior_logits,
    )


def _union_embeddings(scene: Scene) -> np.ndarray:
    """[P, D]: the box around both objects, pooled from the frame's stored regions by their overlap with it."""
    unions = boxes.hull(scene.objects.boxes[scene.pairs.actors], scene.objects.boxes[scene.pairs.things])
    pooled = scene.pair_embeddings * boxes.TINY  # what is left where no region overlaps
    for frame, (start, stop) in zip(scene.frames, pairwise(scene.frame_starts), strict=True):
        overlaps = boxes.iou(unions[start:stop, None], frame.regions.boxes)  # [pairs, R]
        pooled[start:stop] += overlaps @ frame.regions.encoder_embeddings
    return unit(pooled)


def _motion(scene: Scene) -> np.ndarray:
    """How each box moves and grows in a second, in the actor's size, and whether the two draw apart."""
    objects, pairs = scene.objects, scene.pairs
    stretch = np.array([scene.aspect, 1])
    centres, sizes = boxes.centres(objects.boxes) * stretch, boxes.sizes(objects.boxes) * stretch + 1e-3
    states = np.column_stack([centres, np.log(sizes)])  # [N, 4]
    order = np.lexsort((objects.frames, objects.ids))
    same_track = np.diff(objects.ids[order]) == 0
    before, after = np.arange(len(objects)), np.arange(len(objects))
    before[order[1:][same_track]], after[order[:-1][same_track]] = (
        order[:-1][same_track],
        order[1:][same_track],
    )
    elapsed_s = np.maximum(objects.frames[after] - objects.frames[before], 1) / scene.fps
    rates = (states[after] - states[before]) / elapsed_s[:, None]

    to_actor_size = np.ones((len(pairs), 4))
    to_actor_size[:, :2] /= sizes[pairs.actors].max(axis=1, keepdims=True)
    actor, thing = rates[pairs.actors] * to_actor_size, rates[pairs.things] * to_actor_size
    relative, offset = (thing - actor)[:, :2], centres[pairs.things] - centres[pairs.actors]
    parting = (relative * offset).sum(axis=1) / (np.linalg.norm(offset, axis=1) + 1e-3)
    return np.arcsinh(8 * np.column_stack([actor, thing, relative, parting])).astype(np.float32)
