"""The encoder's embeddings of any boxes, whoever drew them."""

import hashlib
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from vidsg_core.progress import Progress, reporting_to
from vidsg_vision.backbones.encoder import encoder
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.streams import NOWHERE
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.features.sets import encoder_recipe
from vidsg_vision.perception.sampling import sample_frames

STAGE = "encoding boxes"
RECIPE_VERSION = 1


def embed_areas(pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """uint8 [H, W, 3] and boxes [B, 4] in it -> [B, D], like the `encoder_embeddings` of regions."""
    [cells] = encoder().open_stream()([pixels], NOWHERE)
    return encoder().finish(cells.pool(boxes))


def embed_boxes(
    record: FeatureRecord, open_video: Callable[[], BinaryIO], frames: np.ndarray, boxes: np.ndarray, progress: Progress
) -> np.ndarray:
    """[N, D] for boxes [N, 4] in the sampled frames numbered `frames` [N]. They are stored as a feature set."""
    frames, boxes = np.clip(frames, 0, record.summary.frame_count - 1).astype(np.int64), np.asarray(boxes, np.float32)
    if not len(frames):
        return np.zeros((0, record.timeline().embeddings.shape[1]), np.float32)
    digest = hashlib.sha256(frames.tobytes() + boxes.tobytes()).hexdigest()
    recipe = {"version": RECIPE_VERSION, "reuse": network_settings().reuse, "boxes": digest}
    stored = record.feature_set("given-boxes", encoder_recipe() | recipe)
    if not stored.has("embeddings"):
        with reporting_to(progress), open_video() as file:
            stored.write("embeddings", {"embeddings": _encode(record, file, frames, boxes, progress)})
    return stored.read("embeddings")["embeddings"].astype(np.float32)


def _encode(
    record: FeatureRecord, file: BinaryIO, frames: np.ndarray, boxes: np.ndarray, progress: Progress
) -> np.ndarray:
    order = np.argsort(frames, kind="stable")
    first, last = frames[order[[0, -1]]]
    _, sampled = sample_frames(record, file, "the video", int(first))
    starts = np.searchsorted(frames[order], np.arange(first, last + 2))
    encode, embedded = encoder().open_stream(), []
    for offset, frame in zip(range(last - first + 1), sampled, strict=False):
        progress(STAGE, offset, last - first + 1)
        if len(here := boxes[order[starts[offset] : starts[offset + 1]]]):
            [cells] = encode([frame.pixels], here)
            embedded.append(encoder().finish(cells.pool(here)).astype(np.float16))
    return np.concatenate(embedded)[np.argsort(order)]
