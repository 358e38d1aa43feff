"""The image-text encoder, which puts frames, parts of frames and sentences in one space."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch

from vidsg_shared.features.frames import Cells
from vidsg_shared.networks.checkpoints import Checkpoint, load_once
from vidsg_shared.networks.devices import device, float_dtype
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.runtime import Runtime, shared_runtime
from vidsg_shared.networks.settings import network_settings
from vidsg_shared.networks.siglip import SiglipBackbone, SiglipPoolingHead
from vidsg_shared.networks.streams import Allowance, PictureStream, reuses_tokens
from vidsg_shared.networks.text_cache import TextCache
from vidsg_shared.networks.text_models import TextTower
from vidsg_shared.progress import Progress
from vidsg_shared.tables import unit

OPEN_CLIP_PREFIX = "open_clip:"
CELLS_PER_SIDE = 7

# What a frame is about changes more slowly than where things are.
CHANGE_LEVELS = 36
PICTURES_PER_S = 0.8

# (times_s, consecutive frames of one video, each uint8 [H, W, 3]) -> each frame's cells
EncodeFrames = Callable[[Sequence[float], Sequence[np.ndarray]], list[Cells]]


class Encoder(Protocol):
    def open_stream(self, progress: Progress) -> EncodeFrames:
        """For one stretch of one video."""

    def finish(self, pooled: np.ndarray) -> np.ndarray:
        """What `Cells.pool` gives [N, D] -> embeddings [N, D], unit length."""

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """[N, D], unit length."""


class SiglipEncoder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._head = load_once(lambda: SiglipPoolingHead(Checkpoint(name)).to(device(), float_dtype()))
        self._text_tower = load_once(lambda: TextTower(Checkpoint(name), "SiglipTextModel"))

    def open_stream(self, progress: Progress) -> EncodeFrames:
        return _SiglipStream(shared_runtime(SiglipBackbone, self._name, progress), self._head().mix.in_features)

    @torch.inference_mode()
    def finish(self, pooled: np.ndarray) -> np.ndarray:
        return unit(self._head()(torch.from_numpy(pooled).to(device(), float_dtype())).float().cpu().numpy())

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._text_tower().embed(texts, pad_fully=True)  # It was trained so, and reads the last token.


class _SiglipStream:
    def __init__(self, runtime: Runtime, width: int) -> None:
        self._stream = PictureStream(runtime, PatchGrid(runtime.grid_side, runtime.grid_side), CHANGE_LEVELS)
        self._allowance, self._width = Allowance(PICTURES_PER_S), width

    def __call__(self, times_s: Sequence[float], pictures: Sequence[np.ndarray]) -> list[Cells]:
        if not reuses_tokens():
            return [_merge_patches(outputs, self._width) for outputs in self._stream.run(pictures)]
        encoded = []
        for time_s, pixels in zip(times_s, pictures, strict=True):
            if self._allowance.permits(time_s):
                self._latest = _merge_patches(self._stream.run([pixels])[0], self._width)
                self._allowance.spend(time_s, self._stream.computed_share)
            encoded.append(self._latest)
        return encoded


def _merge_patches(outputs: np.ndarray, width: int) -> Cells:
    """Patches [N, D + heads] into cells. Pooling all the cells gives exactly what pooling all the patches does."""
    side = round(len(outputs) ** 0.5)
    band = np.arange(side) * CELLS_PER_SIDE // side
    member = (band[:, None] * CELLS_PER_SIDE + band).ravel() == np.arange(CELLS_PER_SIDE**2)[:, None]  # [G, N]
    logits = outputs[:, width:]
    weights = np.exp(logits - logits.max(axis=0)) + 1e-20  # [N, H]
    weighted = outputs[:, :width].reshape(*weights.shape, -1) * weights[..., None]
    totals = member.astype(np.float32) @ weights  # [G, H]
    sums = (member.astype(np.float32) @ weighted.reshape(len(outputs), width)).reshape(*totals.shape, -1)
    return Cells(values=(sums / totals[..., None]).reshape(-1, width), logits=np.log(totals))


@load_once
def encoder() -> Encoder:
    name = network_settings().encoder
    if name.startswith(OPEN_CLIP_PREFIX):
        from vidsg_shared.networks.open_clip_encoder import OpenClipEncoder

        return OpenClipEncoder(name.removeprefix(OPEN_CLIP_PREFIX))
    return SiglipEncoder(name)


def embed_sentences(texts: Sequence[str]) -> np.ndarray:
    """[N, D], unit length."""
    return encoder().embed_texts(texts)


@load_once
def _phrase_cache() -> TextCache:
    return TextCache(network_settings().encoder, embed_sentences)


def embed_phrases(texts: Sequence[str]) -> np.ndarray:
    """`embed_sentences` for texts that come up again and again: they are kept on disk."""
    return _phrase_cache()(texts)
