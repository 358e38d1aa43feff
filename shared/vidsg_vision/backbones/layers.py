"""A checkpoint's weights as layers. `int8.py` makes the same layers in another arithmetic."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Weights = Mapping[str, Tensor]

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda values: values,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_pytorch_tanh": partial(functional.gelu, approximate="tanh"),
}


class Affine(NamedTuple):
    weight: Tensor  # [outputs, inputs]
    bias: Tensor  # [outputs]


class Dense(nn.Module):
    """A linear layer and its activation. `key` is what its int8 form is stored under; with none it stays exact."""

    def __init__(self, affine: Affine, activation: str = "none", key: str | None = None) -> None:
        super().__init__()
        self.weight, self.bias = nn.Buffer(affine.weight), nn.Buffer(affine.bias)
        self.activation, self.key = activation, key

    def forward(self, inputs: Tensor) -> Tensor:
        return ACTIVATIONS[self.activation](functional.linear(inputs.to(self.weight.dtype), self.weight, self.bias))


class Layers:
    def __init__(self, weights: Weights, target: torch.device, dtype: torch.dtype) -> None:
        self.weights, self.device, self.dtype = weights, target, dtype

    def stored(self, *names: str) -> Affine:
        """The named linear layers side by side, as one."""
        weights = [self.weights[f"{name}.weight"] for name in names]
        biases = [
            self.weights.get(f"{name}.bias", torch.zeros(len(weight)))
            for name, weight in zip(names, weights, strict=True)
        ]
        return Affine(weights[0] if len(names) == 1 else torch.cat(weights), torch.cat(biases))

    def dense(self, key: str, make: Callable[[], Affine], activation: str = "none") -> nn.Module:
        """A layer that may run in int8, in which case `make` is not called and its weights are never read."""
        return Dense(make(), activation, key).to(self.device, self.dtype)

    def linear(self, *names: str, activation: str = "none") -> nn.Module:
        return self.dense(names[0], partial(self.stored, *names), activation)

    def exact(self, affine: Affine, activation: str = "none") -> nn.Module:
        """A layer that int8 would hurt."""
        return Dense(affine, activation).to(self.device, self.dtype)

    def norm(self, name: str, epsilon: float) -> nn.LayerNorm:
        layer = nn.LayerNorm(len(self.weights[f"{name}.weight"]), eps=epsilon)
        layer.load_state_dict({part: self.weights[f"{name}.{part}"] for part in ("weight", "bias")})
        return layer.requires_grad_(False).to(self.device)

    def constant(self, values: Tensor) -> Tensor:
        return values.to(self.device)


class ExactLayers(Layers):
    """For a part of a network of which no layer is to run in int8."""

    def dense(self, key: str, make: Callable[[], Affine], activation: str = "none") -> nn.Module:
        return self.exact(make(), activation)
