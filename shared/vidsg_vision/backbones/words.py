"""Embeddings that compare words and phrases by meaning (MiniLM)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import fingerprint
from vidsg_vision.backbones.text_cache import TextCache

WORD_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORD_DIMENSIONS = 384
_MAX_TOKENS = 128


def embed_words(texts: Sequence[str]) -> np.ndarray:
    """[N, 384], unit length. They are kept on disk, so texts that were seen before load no network."""
    return _cache(texts) if texts else np.zeros((0, WORD_DIMENSIONS), np.float32)


@load_once
def _network() -> tuple[Any, Any]:
    from tokenizers import Tokenizer
    from transformers import BertConfig, BertModel

    checkpoint = Checkpoint(WORD_MODEL)
    tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    model = BertModel(BertConfig(**checkpoint.read_json("config.json")))
    weights = checkpoint.weights()
    model.load_state_dict({name: weights[name] for name in model.state_dict()})
    return tokenizer, model.eval()


@torch.inference_mode()
def _embed(texts: Sequence[str]) -> np.ndarray:
    tokenizer, model = _network()
    encodings = tokenizer.encode_batch(list(texts))
    ids = torch.tensor([encoding.ids for encoding in encodings])  # [N, L]
    mask = torch.tensor([encoding.attention_mask for encoding in encodings])
    tokens = model(input_ids=ids, attention_mask=mask).last_hidden_state  # [N, L, 384]
    return torch.nn.functional.normalize((tokens * mask[..., None]).sum(1), dim=1).numpy()


_cache = TextCache(lambda: fingerprint(WORD_MODEL), _embed)
