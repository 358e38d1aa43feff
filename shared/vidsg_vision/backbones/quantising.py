"""Making a backbone's int8 weights, once per machine, from what its layers see of a few photographs."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import torch
from filelock import FileLock, Timeout
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor

from vidsg_core.progress import report_progress
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.int8 import ACTIVATION_ZERO, largest_weight
from vidsg_vision.backbones.layers import Dense, Layers, Weights
from vidsg_vision.backbones.loading import return_freed_memory
from vidsg_vision.backbones.model_files import fingerprint
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.vit import Backbone

RECIPE_VERSION = 2
PHOTOGRAPHS = ("person", "photographer", "cat", "cup", "flower", "rocket")
# How much of the differences between the input channels' ranges moves into the weights (SmoothQuant's alpha).
SMOOTHING = 0.5
HEADROOM = 1.1  # for pictures unlike these


def quantised_weights(kind: type[Backbone], checkpoint: Checkpoint) -> Weights:
    identity = f"{RECIPE_VERSION} {kind.__name__} {fingerprint(checkpoint.name)} {largest_weight()}"
    path = network_settings().cache / "int8" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.safetensors"
    path.parent.mkdir(parents=True, exist_ok=True)
    stage = f"preparing {checkpoint.name} (once)"
    while not path.exists():
        report_progress(stage, 0, 2 * len(PHOTOGRAPHS))
        # One at a time on a machine, as each holds the network in float32.
        with suppress(Timeout), FileLock(path.with_name("quantising.lock"), timeout=1):
            if not path.exists():
                save_file(quantise_network(kind, checkpoint, largest_weight(), stage), path.with_suffix(".draft"))
                path.with_suffix(".draft").replace(path)
                return_freed_memory()
    return load_file(path, backend="pread")


@dataclass
class InputRange:
    """Of each input channel of a layer [I]."""

    lowest: Tensor
    highest: Tensor
    total: Tensor
    count: int
    is_pixels: bool

    @classmethod
    def of(cls, inputs: Tensor, earlier: "InputRange | None") -> "InputRange":
        rows = inputs.flatten(0, -2).float()
        seen = cls(rows.amin(0), rows.amax(0), rows.sum(0), len(rows), inputs.dtype == torch.uint8)
        if earlier:
            seen.lowest, seen.highest = seen.lowest.minimum(earlier.lowest), seen.highest.maximum(earlier.highest)
            seen.total, seen.count = seen.total + earlier.total, seen.count + earlier.count
        return seen


@torch.inference_mode()
def quantise_network(kind: type[Backbone], checkpoint: Checkpoint, largest: int, stage: str) -> dict[str, Tensor]:
    backbone = kind(checkpoint, Layers(checkpoint.weights(), torch.device("cpu"), torch.float32))
    layers = {layer.key: layer for layer in backbone.modules() if isinstance(layer, Dense) and layer.key}
    ranges: dict[str, InputRange] = {}
    for layer in layers.values():
        layer.register_forward_pre_hook(
            lambda layer, inputs: ranges.update({layer.key: InputRange.of(inputs[0], ranges.get(layer.key))})
        )
    for done, pixels in enumerate(calibration_pictures()):
        report_progress(stage, done, 2 * len(PHOTOGRAPHS))
        backbone.run_sample(pixels)
    return {
        f"{key}/{part}": tensor
        for key, layer in layers.items()
        for part, tensor in quantise_layer(layer, ranges[key], largest).items()
    }


def calibration_pictures() -> Iterator[np.ndarray]:
    """Each photograph whole and as a dim, blurred detail, which is how indoor video looks."""
    for name in PHOTOGRAPHS:
        with (files(__package__) / "photographs" / f"{name}.jpg").open("rb") as file:
            photograph = Image.open(file).convert("RGB")
        width, height = photograph.size
        yield np.array(photograph)
        yield np.array(photograph.crop((width // 6, height // 8, width * 5 // 6, height // 2)).reduce(2)) // 2


def quantise_layer(layer: Dense, seen: InputRange, largest: int) -> dict[str, Tensor]:
    """The parts of an `Int8Dense`. The weights and the bias make up for each input channel's step and zero."""
    weight, mean = layer.weight, (seen.total / seen.count).double()
    follows_activation = str(layer.key).endswith(".narrow")
    input_steps, zeros, parts = torch.ones(len(mean)), torch.zeros(len(mean)), {}
    if not (seen.is_pixels or follows_activation):
        spans = (seen.highest - seen.lowest).clamp(min=1e-3)
        input_steps = spans**SMOOTHING / weight.abs().amax(0).clamp(min=1e-5) ** (1 - SMOOTHING)
        input_steps *= HEADROOM * (spans / input_steps).max() / 255
        zeros = (127.5 - (seen.highest + seen.lowest) / 2 / input_steps).round()
        parts = {"input_gains": 1 / input_steps, "input_zeros": zeros}
    scaled = weight * input_steps
    weight_steps = scaled.abs().amax(1).clamp(min=1e-12) / largest
    rounded = (scaled / weight_steps[:, None]).round()
    # The bias also takes up what rounding the weights does to the mean input.
    bias = layer.bias + weight.double() @ mean - weight_steps * (rounded.double() @ (mean / input_steps + zeros))
    if follows_activation:
        parts, bias = {"late_bias": bias.float()}, -ACTIVATION_ZERO * weight_steps * rounded.sum(1)
    return parts | {"weight": rounded.to(torch.int8).contiguous(), "weight_steps": weight_steps, "bias": bias.float()}
