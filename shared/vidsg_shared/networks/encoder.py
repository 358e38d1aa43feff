"""The image-text encoder, which puts frames, parts of frames and sentences in one space."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch

from vidsg_shared.media.decode import Frame
from vidsg_shared.networks.cells import Cells
from vidsg_shared.networks.checkpoints import Checkpoint, load_once
from vidsg_shared.networks.devices import device, float_dtype
from vidsg_shared.networks.patches import PatchGrid
from vidsg_shared.networks.runtime import Runtime, shared_runtime
from vidsg_shared.networks.settings import network_settings
from vidsg_shared.networks.siglip import SiglipBackbone, SiglipPoolingHead
from vidsg_shared.networks.streams import PictureStream, reuses_tokens
from vidsg_shared.networks.text_cache import TextCache
from vidsg_shared.networks.text_models import TextTower
from vidsg_shared.progress import Progress
from vidsg_shared.tables import unit

OPEN_CLIP_PREFIX = "open_clip:"

# What a frame is about changes more slowly than where things are. So a busy scene is encoded less often, to stay
# within this many whole pictures' work a second, and frames in between repeat the last.
PICTURES_PER_S = 0.9
CALL_COST = 0.15  # Reading the weights costs as much as this share of the patches.
CHANGE_LEVELS = 32

# (consecutive frames of one video, whether each comes after a cut) -> each frame's cells
EncodeFrames = Callable[[Sequence[Frame], Sequence[bool]], list[Cells]]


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
        self._due_s, self._width = 0.0, width

    def __call__(self, frames: Sequence[Frame], cuts: Sequence[bool]) -> list[Cells]:
        if not reuses_tokens():
            outputs = self._stream.run([frame.pixels for frame in frames])
            return [Cells(*np.hsplit(each, [self._width])) for each in outputs]
        encoded = []
        for frame, after_cut in zip(frames, cuts, strict=True):
            if after_cut or frame.time_s >= self._due_s:
                self._latest = Cells(*np.hsplit(self._stream.run([frame.pixels])[0], [self._width]))
                if work := self._stream.computed_share:
                    start_s = min(max(self._due_s, frame.time_s - 0.5), frame.time_s)
                    self._due_s = start_s + (work + CALL_COST) / PICTURES_PER_S
            encoded.append(self._latest)
        return encoded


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


def embed_things(names: Sequence[str]) -> np.ndarray:
    return embed_phrases([f"a photo of a {name}." for name in names])
