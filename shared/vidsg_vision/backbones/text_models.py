"""The text towers of the detector and the two encoders."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vidsg_core.arrays import unit
from vidsg_core.progress import report_progress
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import device, float_dtype
from vidsg_vision.backbones.layers import Layers
from vidsg_vision.backbones.loading import load_once, return_freed_memory
from vidsg_vision.backbones.transformer import Block, BlockShape

BATCH_SIZE = 16


class TextDesign(NamedTuple):
    prefix: str  # of its weights in the checkpoint
    projection: str
    default_shape: BlockShape
    # CLIP's is causal and is read at the end of the text. SigLIP's sees all its padding and is read at the last token.
    is_causal: bool


def quiet_transformers() -> Any:
    """Importing it takes seconds, so it is put off."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


class TextTower:
    def __init__(self, name: str, design: TextDesign) -> None:
        self._name, self._design = name, design
        self._tokenizer = load_once(lambda: quiet_transformers().AutoTokenizer.from_pretrained(Checkpoint(name).folder))
        self._tokenizing = threading.Lock()  # A call sets the tokenizer's padding.

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[N, D], unit length."""
        tokenizer, network, embedded = self._tokenizer(), _text_network(self._name, self._design), []
        for start in range(0, len(texts), BATCH_SIZE):
            if len(texts) > 4 * BATCH_SIZE:
                report_progress("embedding sentences", start, len(texts))
            with self._tokenizing:
                ids = tokenizer(
                    [text.lower() for text in texts[start : start + BATCH_SIZE]],
                    padding="longest" if self._design.is_causal else "max_length",
                    truncation=True,
                    max_length=len(network.positions),
                    return_tensors="pt",
                ).input_ids
            embedded.append(network(ids).float().cpu().numpy())
        return unit(np.concatenate(embedded))


class _TextNetwork(nn.Module):
    def __init__(self, checkpoint: Checkpoint, design: TextDesign) -> None:
        super().__init__()
        layers, prefix = Layers(checkpoint.weights(), device(), float_dtype()), design.prefix
        config = checkpoint.read_json("config.json")["text_config"]
        shape, depth = design.default_shape.configured(config), config.get("num_hidden_layers", 12)
        self.is_causal = design.is_causal
        self.words = checkpoint.weights().mapped(f"{prefix}.embeddings.token_embedding.weight")
        self.positions = layers.constant(layers.weights[f"{prefix}.embeddings.position_embedding.weight"])
        self.blocks = nn.ModuleList(Block(layers, f"{prefix}.encoder.layers.{i}", shape) for i in range(depth))
        self.final_norm = layers.norm(f"{prefix}.final_layer_norm", shape.epsilon)
        self.projection = layers.linear(design.projection)

    def forward(self, ids: Tensor) -> Tensor:
        """[N, L] -> [N, D]"""
        tokens = self.words[ids].to(self.positions.device) + self.positions[: ids.shape[1]]
        for block in self.blocks:
            tokens = block(tokens, causal=self.is_causal)
        read_at = ids.argmax(dim=1) if self.is_causal else -1  # CLIP's end token has the highest number.
        return self.projection(self.final_norm(tokens[torch.arange(len(ids)), read_at]))


# Each takes hundreds of megabytes and is soon read again, so only the last one used stays in memory.
_resident: dict[str, _TextNetwork] = {}
_swapping = threading.Lock()


def _text_network(name: str, design: TextDesign) -> _TextNetwork:
    checkpoint = Checkpoint(name)
    with _swapping:
        if name not in _resident:
            _resident.clear()
            return_freed_memory()
            _resident[name] = _TextNetwork(checkpoint, design)
        return _resident[name]


def release_text_network() -> None:
    with _swapping:
        _resident.clear()
    return_freed_memory()
