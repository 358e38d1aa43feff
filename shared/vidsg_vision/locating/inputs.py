"""Sentences and stored frame features as the locator reads them."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from vidsg_vision.locating.network import MAX_WORDS, PADDING, Words

WordEmbedder = Callable[[Sequence[str]], np.ndarray]


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())[:MAX_WORDS]


class Lexicon:
    """The words that a locator reconstructs. Any other word is still read, through its embedding."""

    def __init__(self, words: Sequence[str], embed: WordEmbedder) -> None:
        self.words = list(words)
        self._places = {word: place for place, word in enumerate(words)}
        self._embed = embed
        self._vectors: dict[str, Tensor] = {}

    def encode(self, texts: Sequence[str], device: torch.device) -> Words:
        sentences = [split_words(text) or [text] for text in texts]
        if new := sorted({word for sentence in sentences for word in sentence} - self._vectors.keys()):
            embedded = torch.tensor(self._embed(new)).float()
            self._vectors.update(zip(new, functional.rms_norm(embedded, embedded.shape[1:]), strict=True))
        vectors = [torch.stack([self._vectors[word] for word in sentence]) for sentence in sentences]
        present = [torch.ones(len(sentence), dtype=torch.bool) for sentence in sentences]
        targets = [torch.tensor([self._places.get(word, PADDING) for word in sentence]) for sentence in sentences]
        return Words(
            pad_sequence(vectors, batch_first=True).to(device),
            pad_sequence(present, batch_first=True).to(device),
            pad_sequence(targets, batch_first=True, padding_value=PADDING).to(device),
        )


def clip_features(embeddings: np.ndarray, person_embeddings: np.ndarray, most_clips: int) -> Tensor:
    """[min(T, C), 2 D]"""
    frames = torch.from_numpy(np.concatenate([embeddings, person_embeddings], axis=1)).float()
    return resample(frames, min(len(frames), most_clips))


def resample(rows: Tensor, count: int) -> Tensor:
    """[T, D] to [count, D], by averaging or repeating rows."""
    return rows if len(rows) == count else functional.adaptive_avg_pool1d(rows.T, count).T
