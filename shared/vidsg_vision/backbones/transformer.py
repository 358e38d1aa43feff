"""The transformer block that every network here is made of. The residual stream is always float32."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidsg_vision.backbones.layers import Affine, Layers

QUICK_GELU_GAIN = 1.702  # quick_gelu(x) = silu(1.702 x) / 1.702, and the int8 kernels have silu built in


class BlockShape(NamedTuple):
    heads: int
    activation: str
    epsilon: float

    def configured(self, config: dict[str, Any]) -> "BlockShape":
        """A checkpoint's configuration leaves out what equals its architecture's defaults, which are these."""
        names = ("num_attention_heads", "hidden_act", "layer_norm_eps")
        return BlockShape(*map(config.get, names, self))


class Memory(NamedTuple):
    """One layer's keys and values of a picture's tokens, kept for when only some are computed again."""

    keys_and_values: Tensor  # [1, N, 2 D], written in place
    rows: Tensor  # [n], of the tokens at hand


class Attention(nn.Module):
    def __init__(self, layers: Layers, name: str, heads: int) -> None:
        super().__init__()
        self.heads, self.dtype = heads, layers.dtype
        self.project = layers.linear(*(f"{name}.{part}_proj" for part in "qkv"))
        self.mix = layers.linear(f"{name}.out_proj")

    def forward(
        self, tokens: Tensor, memory: Memory | None = None, *, causal: bool = False, active: int | None = None
    ) -> Tensor:
        """[B, n, D] -> [B, active or n, D]: the tokens after the first `active` are only attended to."""
        width = tokens.shape[-1]
        queries, keys_and_values = self.project(tokens).to(self.dtype).split([width, 2 * width], dim=-1)
        if memory is not None:
            keys_and_values = memory.keys_and_values.index_copy_(1, memory.rows, keys_and_values)
        queries, keys, values = [
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # [B, H, n or N, D / H]
            for part in (queries[:, :active], *keys_and_values.chunk(2, dim=-1))
        ]
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
        return self.mix(attended.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, layers: Layers, name: str, shape: BlockShape) -> None:
        super().__init__()
        self.attention_norm = layers.norm(f"{name}.layer_norm1", shape.epsilon)
        self.attention = Attention(layers, f"{name}.self_attn", shape.heads)
        self.feed_norm = layers.norm(f"{name}.layer_norm2", shape.epsilon)
        activation, gain = ("silu", QUICK_GELU_GAIN) if shape.activation == "quick_gelu" else (shape.activation, 1)

        def widening() -> Affine:
            stored = layers.stored(f"{name}.mlp.fc1")
            return stored if gain == 1 else Affine(stored.weight * gain, stored.bias * gain)

        def narrowing() -> Affine:
            stored = layers.stored(f"{name}.mlp.fc2")
            return stored if gain == 1 else Affine(stored.weight / gain, stored.bias)

        self.widen = layers.dense(f"{name}.widen", widening, activation)
        self.narrow = layers.dense(f"{name}.narrow", narrowing)

    def forward(
        self, tokens: Tensor, memory: Memory | None = None, *, causal: bool = False, active: int | None = None
    ) -> Tensor:
        """The tokens after the first `active` pass through unchanged."""
        attended = self.attention(self.attention_norm(tokens), memory, causal=causal, active=active)
        updated = self.feed_forward(tokens[:, :active] + attended)
        return updated if active is None else torch.cat([updated, tokens[:, active:]], dim=1)

    def feed_forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.narrow(self.widen(self.feed_norm(tokens)))
