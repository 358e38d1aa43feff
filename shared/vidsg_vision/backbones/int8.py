"""Linear layers in int8, through the oneDNN kernels that PyTorch has for x86."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

from vidsg_vision.backbones.layers import ACTIVATIONS, Affine, Layers, Weights

# Adding this rounds a float32 to a whole number, which its lowest byte then holds. Casting is several times slower.
ROUNDER = 1.5 * 2**23
# oneDNN's name and algorithm for each activation that it can apply as it writes a product.
FUSED = {"none": ("none", ""), "silu": ("swish", ""), "gelu": ("gelu", "none"), "gelu_pytorch_tanh": ("gelu", "tanh")}
# What an activation gives is never below this, and a token's byte for zero leaves room for it.
LEAST_ACTIVATION, ACTIVATION_ZERO = -0.28, 32


class Int8Dense(nn.Module):
    """`weight`, int8 [O, I], counts in `weight_steps` [O]. Inputs become bytes in one of three ways.

    Pixels are bytes already. Most other inputs have calibrated `input_gains` and `input_zeros` [I]. What follows an
    activation is too unpredictable for that, so it is scaled token by token and the bias, `late_bias`, comes after.
    """

    def __init__(self, parts: Weights, activation: str, *, as_convolution: bool) -> None:
        super().__init__()
        weight, self._as_convolution = parts["weight"], as_convolution
        self._parts = {name: tensor for name, tensor in parts.items() if name != "weight"}
        self._offsets = parts.get("input_zeros", torch.tensor(float(ACTIVATION_ZERO))) + ROUNDER
        self._no_zeros, steps = torch.zeros(len(weight), dtype=torch.int64), parts["weight_steps"]
        is_fused = not (as_convolution and activation.startswith("gelu"))
        self._fused, self._afterwards = (activation, "none") if is_fused else ("none", activation)
        if as_convolution:
            self._weight = torch.ops.onednn.qconv_prepack(
                weight[..., None, None], steps, 1.0, 0, [1, 1], [0, 0], [1, 1], 1, [1, weight.shape[1], 1, 192]
            )
        else:
            self._weight = torch.ops.onednn.qlinear_prepack(weight, [192, weight.shape[1]])

    def forward(self, inputs: Tensor) -> Tensor:
        """[..., I] -> float32 [..., O]"""
        rows, parts = inputs.flatten(0, -2), self._parts
        if "late_bias" in parts:
            steps = (rows.amax(1, keepdim=True) / (255 - ACTIVATION_ZERO)).clamp_(-LEAST_ACTIVATION / ACTIVATION_ZERO)
            rounded = torch.addcmul(self._offsets, rows, 1 / steps)
            outputs = self._multiply(_lowest_bytes(rounded)).mul_(steps).add_(parts["late_bias"])
        elif "input_gains" in parts:
            rounded = torch.addcmul(self._offsets, rows, parts["input_gains"]).clamp_(ROUNDER, ROUNDER + 255)
            outputs = self._multiply(_lowest_bytes(rounded))
        else:
            outputs = self._multiply(rows)
        return ACTIVATIONS[self._afterwards](outputs).unflatten(0, inputs.shape[:-1])

    def _multiply(self, rows: Tensor) -> Tensor:
        operands = (1.0, 0, self._weight, self._parts["weight_steps"], self._no_zeros, self._parts["bias"])
        name, algorithm = FUSED[self._fused]
        result: tuple = (1.0, 0, torch.float32, name, [], algorithm)
        if not self._as_convolution:
            return torch.ops.onednn.qlinear_pointwise(rows, *operands, *result)
        picture = rows[None, None].permute(0, 3, 1, 2)  # one line of pixels, with channels last
        return torch.ops.onednn.qconv_pointwise(picture, *operands, [1, 1], [0, 0], [1, 1], 1, *result)[0, :, 0].T


def _lowest_bytes(rounded: Tensor) -> Tensor:
    return rounded.view(torch.int32).to(torch.uint8)


@cache
def has_vnni() -> bool:
    """Without VNNI, two products of bytes are added in 16 bits, which saturate.

    Trying it also tells when `ONEDNN_MAX_CPU_ISA` holds the kernels below what the processor has.
    """
    weight = torch.full((64, 64), 127, dtype=torch.int8)
    parts = {"weight": weight, "weight_steps": torch.ones(64), "bias": torch.zeros(64)}
    sums = Int8Dense(parts, "none", as_convolution=False)(torch.full((16, 64), 255, dtype=torch.uint8))
    return bool((sums == 64 * 127 * 255).all())


def largest_weight() -> int:
    """With 7 bits no sum of two products can saturate: 2 * 255 * 63 < 32767."""
    return 127 if has_vnni() else 63


class Int8Layers(Layers):
    def __init__(self, weights: Weights, quantised: Weights, dtype: torch.dtype) -> None:
        super().__init__(weights, torch.device("cpu"), dtype)
        self._quantised = quantised

    def dense(self, key: str, make: Callable[[], Affine], activation: str = "none") -> nn.Module:
        # Without VNNI oneDNN's matrix product packs the weights anew in every call. Its 1 x 1 convolution does not.
        parts = {
            name.removeprefix(f"{key}/"): part for name, part in self._quantised.items() if name.startswith(f"{key}/")
        }
        return Int8Dense(parts, activation, as_convolution=not has_vnni())
