"""The image-text encoder, which puts frames, parts of frames and sentences in one space."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch

from vidsg_core.arrays import unit
from vidsg_vision.backbones.cells import Cells, EncodeFrames
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import float_dtype
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import encoder_fingerprint
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.runtime import load_runtime
from vidsg_vision.backbones.settings import OPEN_CLIP_PREFIX, network_settings
from vidsg_vision.backbones.siglip import SIGLIP_SHAPE, SiglipBackbone
from vidsg_vision.backbones.streams import PictureStream, reuses_tokens
from vidsg_vision.backbones.text_cache import TextCache
from vidsg_vision.backbones.text_models import TextDesign, TextTower


class Encoder(Protocol):
    def open_stream(self) -> EncodeFrames:
        """For one stretch of one video."""

    def finish(self, pooled: np.ndarray) -> np.ndarray:
        """What `Cells.pool` gives [N, D] -> embeddings [N, D], unit length."""

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """[N, D], unit length."""


class SiglipEncoder:
    def __init__(self, name: str) -> None:
        self._runtime = load_once(lambda: load_runtime(SiglipBackbone, Checkpoint(name)))
        self._text_tower = TextTower(name, TextDesign("text_model", "text_model.head", SIGLIP_SHAPE, is_causal=False))

    def open_stream(self) -> EncodeFrames:
        runtime = self._runtime()
        stream = PictureStream(runtime, PatchGrid(runtime.grid_side, runtime.grid_side))

        latest: list[Cells] = []

        def cells_of(outputs: np.ndarray) -> Cells:
            return Cells(*np.hsplit(outputs, [runtime.backbone.width]))

        def encode(pictures: Sequence[np.ndarray], watched: np.ndarray) -> list[Cells]:
            if not reuses_tokens():
                return list(map(cells_of, stream.run_whole(pictures)))
            encoded = []
            for pixels in pictures:
                if len(stale := stream.stale(pixels, watched)):
                    latest[:] = [cells_of(stream.update(pixels, stale))]
                encoded += latest
            return encoded

        return encode

    def finish(self, pooled: np.ndarray) -> np.ndarray:
        runtime = self._runtime()
        return unit(runtime.run(runtime.backbone.finish, torch.from_numpy(pooled).float()))

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._text_tower.embed(texts)


@load_once
def encoder() -> Encoder:
    name = network_settings().encoder
    if name.startswith(OPEN_CLIP_PREFIX):
        from vidsg_vision.backbones.open_clip_encoder import OpenClipEncoder

        return OpenClipEncoder(name.removeprefix(OPEN_CLIP_PREFIX))
    return SiglipEncoder(name)


def embed_sentences(texts: Sequence[str]) -> np.ndarray:
    """[N, D], unit length."""
    return encoder().embed_texts(texts)


_phrase_cache = TextCache(lambda: f"{encoder_fingerprint()} {float_dtype()}", embed_sentences)


def embed_phrases(texts: Sequence[str]) -> np.ndarray:
    """`embed_sentences` for texts that come up again and again: they are kept on disk."""
    return _phrase_cache(texts)


def embed_things(names: Sequence[str]) -> np.ndarray:
    return embed_phrases([f"a photo of a {name}." for name in names])
