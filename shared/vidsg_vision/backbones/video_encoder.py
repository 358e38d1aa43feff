"""The video-text encoder (X-CLIP), which puts a few frames of movement and phrases in one space."""

from collections.abc import Sequence

import numpy as np
import torch

from vidsg_core.arrays import unit
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import float_dtype
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import fingerprint
from vidsg_vision.backbones.patches import PatchGrid, resize_to_patches
from vidsg_vision.backbones.runtime import Runtime, load_runtime
from vidsg_vision.backbones.settings import VIDEO_ENCODER
from vidsg_vision.backbones.text_cache import TextCache
from vidsg_vision.backbones.text_models import TextDesign, TextTower
from vidsg_vision.backbones.transformer import BlockShape
from vidsg_vision.backbones.xclip import XClipBackbone

MOST_CLIP_FRAMES = 8
_text_tower = TextTower(
    VIDEO_ENCODER, TextDesign("text_model", "text_projection", BlockShape(8, "quick_gelu", 1e-5), True)
)
_phrase_cache = TextCache(lambda: f"{fingerprint(VIDEO_ENCODER)} {float_dtype()}", _text_tower.embed)


@load_once
def video_runtime() -> Runtime[XClipBackbone]:
    return load_runtime(XClipBackbone, Checkpoint(VIDEO_ENCODER))


def embed_clip(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """1 to `MOST_CLIP_FRAMES` frames, each uint8 [H, W, 3] -> [C], unit length."""
    runtime = video_runtime()
    grid = PatchGrid(runtime.grid_side, runtime.grid_side)
    patches = [resize_to_patches(torch.from_numpy(pixels), grid, runtime.patch_px) for pixels in pictures]
    return unit(runtime.run_whole(torch.from_numpy(np.stack(patches)), grid.cells(runtime.grid_side))[0])


def embed_clip_phrases(texts: Sequence[str]) -> np.ndarray:
    """[N, C], unit length. They are kept on disk."""
    return _phrase_cache(texts)
