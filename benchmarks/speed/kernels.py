"""Billions of operations a second on one core, for a feed-forward layer, turning its inputs into bytes included."""

import timeit
from functools import partial

import torch

from benchmarks.graphs import print_header, print_row
from vidsg_vision.backbones.int8 import Int8Dense, has_vnni
from vidsg_vision.backbones.layers import Affine, Dense
from vidsg_vision.backbones.quantising import InputRange, quantise_layer

TOKEN_COUNTS = (36, 120, 312)


@torch.inference_mode()
def measure() -> None:
    torch.set_num_threads(1)
    print("In use here: the", "matrix product" if has_vnni() else "convolution")
    print_header("layer", "kernel", *(f"{count} tokens" for count in TOKEN_COUNTS))
    for key, inputs, outputs, activation in (("a.widen", 768, 3072, "silu"), ("a.narrow", 3072, 768, "none")):
        exact = Dense(Affine(torch.randn(outputs, inputs), torch.zeros(outputs)), activation, key)
        tokens = torch.rand(1, max(TOKEN_COUNTS), inputs)
        parts = quantise_layer(exact, InputRange.of(tokens, None), 63)
        layers = {
            "float32": exact,
            "int8 matrix product": Int8Dense(parts, activation, as_convolution=False),
            "int8 convolution": Int8Dense(parts, activation, as_convolution=True),
        }
        for name, layer in layers.items():
            best_s = {n: min(timeit.repeat(partial(layer, tokens[:, :n]), number=1, repeat=20)) for n in TOKEN_COUNTS}
            print_row(
                f"{inputs} to {outputs}", name, *(round(2 * n * inputs * outputs / s / 1e9) for n, s in best_s.items())
            )
