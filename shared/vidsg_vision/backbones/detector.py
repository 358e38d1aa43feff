"""The open-vocabulary detector: regions from pixels, and queries from names."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import expit

from vidsg_core import boxes
from vidsg_core.arrays import unit
from vidsg_core.progress import Progress
from vidsg_vision.backbones.checkpoints import Checkpoint, load_once
from vidsg_vision.backbones.detections import Detections
from vidsg_vision.backbones.owlvit import OwlVitBackbone
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.runtime import Runtime, shared_runtime
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.text_cache import TextCache
from vidsg_vision.backbones.text_models import TextTower

TEMPLATES = ("a photo of a {}", "a {}", "a photo of the small {}")


def detector_runtime(progress: Progress) -> Runtime:
    return shared_runtime(OwlVitBackbone, network_settings().detector, progress)


@cache
def _box_bias(grid: PatchGrid, grid_side: int) -> np.ndarray:
    """Boxes are predicted as offsets, in logits, from one patch's size at the patch's far corner."""
    rows, columns = np.divmod(grid.cells(grid_side).numpy(), grid_side)
    anchors = np.stack([columns + 1, rows + 1, np.ones_like(rows), np.ones_like(rows)], axis=1) / grid_side
    return (np.log(anchors + 1e-4) - np.log1p(-anchors + 1e-4)).astype(np.float32)


def decode_detections(outputs: np.ndarray, grid: PatchGrid, grid_side: int) -> Detections:
    """The backbone's outputs [N, O] for a picture that fills `grid`."""
    to_picture = np.array([grid_side / grid.columns, grid_side / grid.rows] * 2, np.float32)
    centre_and_size = expit(outputs[:, :4] + _box_bias(grid, grid_side)) * to_picture
    raw_scale = outputs[:, -1]
    return Detections(
        boxes=boxes.from_centres(centre_and_size[:, :2], centre_and_size[:, 2:]).clip(0, 1),
        embeddings=unit(outputs[:, 4:-2]),
        logit_shift=outputs[:, -2].copy(),
        logit_scale=np.where(raw_scale > 0, raw_scale + 1, np.exp(np.minimum(raw_scale, 0))),
    )


@load_once
def _text_tower() -> TextTower:
    checkpoint = Checkpoint(network_settings().detector)
    return TextTower(checkpoint, "OwlViTTextModel", checkpoint.tensors("owlvit.text_projection.")["weight"])


def _embed_names(names: Sequence[str]) -> np.ndarray:
    prompts = [template.format(name) for name in names for template in TEMPLATES]
    embeddings = _text_tower().embed(prompts, pad_fully=False)
    return unit(embeddings.reshape(len(names), len(TEMPLATES), -1).mean(axis=1))


@load_once
def _name_cache() -> TextCache:
    return TextCache(f"{network_settings().detector} {TEMPLATES}", _embed_names)


def embed_names(names: Sequence[str]) -> np.ndarray:
    """Queries [N, C], unit length."""
    return _name_cache()(names)
