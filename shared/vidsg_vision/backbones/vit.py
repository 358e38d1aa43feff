"""A vision transformer that can recompute some of a picture's tokens and remember the others."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vidsg_vision.backbones.checkpoints import Checkpoint

# (patches uint8 [n, P], cells [n], slots [n]) -> outputs [n, O]. It remembers the tokens of earlier calls.
Session = Callable[[Tensor, Tensor, Tensor], np.ndarray]


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "quick_gelu": lambda x: x * torch.sigmoid(1.702 * x),
    "gelu_pytorch_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "gelu": functional.gelu,
}

Weights = dict[str, Tensor]


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight, False), nn.Parameter(bias, False)
    return layer


def stored_linear(weights: Weights, *names: str) -> nn.Linear:
    """The named layers of a checkpoint, side by side as one."""
    return linear(*(torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")))


def stored_norm(weights: Weights, name: str, epsilon: float) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(weights[f"{name}.weight"]), eps=epsilon)
    layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer.requires_grad_(False)


class Block(nn.Module):
    def __init__(self, weights: Weights, name: str, *, heads: int, activation: str, epsilon: float) -> None:
        super().__init__()
        self.heads, self.activation = heads, ACTIVATIONS[activation]
        self.attention_norm = stored_norm(weights, f"{name}.layer_norm1", epsilon)
        self.query, self.key, self.value, self.mix = (
            stored_linear(weights, f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        self.feed_norm = stored_norm(weights, f"{name}.layer_norm2", epsilon)
        self.widen, self.narrow = (stored_linear(weights, f"{name}.mlp.{part}") for part in ("fc1", "fc2"))

    def forward(self, tokens: Tensor, slots: Tensor, memory: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """tokens [B, n, D]; slots [n], their rows in the memory, which is empty or keys and values [B, N, D]."""
        normed = self.attention_norm(tokens)
        keys, values = self.key(normed), self.value(normed)
        if memory:
            keys, values = memory[0].index_copy(1, slots, keys), memory[1].index_copy(1, slots, values)
        head_size = self.key.out_features // self.heads
        by_head = [
            part.reshape(part.shape[0], -1, self.heads, head_size).transpose(1, 2)  # [B, H, n or N, D / H]
            for part in (self.query(normed), keys, values)
        ]
        attended = functional.scaled_dot_product_attention(*by_head)
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens + self.narrow(self.activation(self.widen(self.feed_norm(tokens)))), keys, values


class Backbone(nn.Module):
    """Patches of a picture in, one row of outputs per patch out.

    `forward(patches, cells, slots, *memory)` gives `(outputs, *memory)`:
        patches  uint8 [B, n, patch_px * patch_px * 3]
        cells    [n]  each patch's place in the square grid that the network was trained on
        slots    [n]  each patch's row in the memory
        memory   keys and values [B, N + extra_tokens, D] of every layer, or nothing for a whole picture
    """

    prefix: str  # of its weights in the checkpoint
    default_activation: str
    default_epsilon: float
    extra_tokens = 0
    passes_at_once = 1
    exact_layers: tuple[str, ...] = ("embed",)  # those that int8 would hurt most

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        weights = checkpoint.tensors(self.prefix)
        config = checkpoint.read_json("config.json")["vision_config"]
        colours = checkpoint.image_settings()
        kernel = weights["embeddings.patch_embedding.weight"]  # [D, 3, patch_px, patch_px]
        self.width, self.patch_px = kernel.shape[0], kernel.shape[-1]
        self.epsilon = config.get("layer_norm_eps", self.default_epsilon)

        # The colour normalisation is folded into the patch embedding, so pixels go in as they are.
        mean, std = (torch.tensor(colours[name])[:, None, None] for name in ("image_mean", "image_std"))
        bias = weights.get("embeddings.patch_embedding.bias", 0) - (kernel * mean / std).sum((1, 2, 3))
        self.embed = linear((kernel / std / 255).permute(0, 2, 3, 1).flatten(1), bias)
        self.positions = nn.Buffer(weights["embeddings.position_embedding.weight"][self.extra_tokens :])
        self.grid_side = round(len(self.positions) ** 0.5)
        self.heads = config.get("num_attention_heads", 12)
        self.activation = config.get("hidden_act", self.default_activation)
        self.blocks = nn.ModuleList(
            Block(
                weights,
                f"encoder.layers.{index}",
                heads=self.heads,
                activation=self.activation,
                epsilon=self.epsilon,
            )
            for index in range(config.get("num_hidden_layers", 12))
        )
        self.final_norm = stored_norm(weights, "post_layernorm", self.epsilon)
        self.build_heads(checkpoint, weights)

    def build_heads(self, checkpoint: Checkpoint, weights: Weights) -> None:
        raise NotImplementedError

    def embed_patches(self, patches: Tensor, cells: Tensor) -> Tensor:
        return self.embed(patches.to(self.positions.dtype)) + self.positions[cells]

    def transform(self, tokens: Tensor, slots: Tensor, memory: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        remembered: list[Tensor] = []
        for index, block in enumerate(self.blocks):
            tokens, *keys_and_values = block(tokens, slots, memory[2 * index : 2 * index + 2])
            remembered += keys_and_values if memory else []
        return self.final_norm(tokens), remembered
