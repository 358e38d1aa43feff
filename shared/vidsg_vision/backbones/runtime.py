"""Running a backbone in PyTorch, on this machine's device and in its arithmetic."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor

from vidsg_core.progress import report_progress
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import device, float_dtype, precision
from vidsg_vision.backbones.int8 import Int8Layers
from vidsg_vision.backbones.layers import Layers
from vidsg_vision.backbones.quantising import quantised_weights
from vidsg_vision.backbones.threads import run_pass
from vidsg_vision.backbones.vit import Backbone

Network = TypeVar("Network", bound=Backbone)

# (patches uint8 [n, P], cells [n], rows [n]) -> outputs [n, O]. It remembers the tokens of earlier calls.
Session = Callable[[Tensor, Tensor, Tensor], np.ndarray]


class Runtime(Generic[Network]):
    def __init__(self, backbone: Network) -> None:
        self.backbone, self.patch_px, self.grid_side = backbone, backbone.patch_px, backbone.grid_side

    def run(self, function: Callable[..., Tensor], *inputs: Tensor) -> np.ndarray:
        """`function` is the backbone or a part of it."""
        target = self.backbone.positions.device
        return run_pass(lambda: function(*(tensor.to(target) for tensor in inputs)).float().cpu().numpy())

    def session(self, patch_count: int) -> Session:
        """For a series of pictures of one size. The first call must cover every patch."""
        memory = self.backbone.new_memory(patch_count)
        return lambda patches, cells, rows: self.run(self.backbone, patches[None], cells, rows, memory)[0]

    def run_whole(self, patches: Tensor, cells: Tensor) -> np.ndarray:
        """patches uint8 [B, N, P], cells [N] -> outputs [B, N, O]"""
        return self.run(self.backbone, patches, cells)


def load_runtime(kind: type[Network], checkpoint: Checkpoint) -> Runtime[Network]:
    report_progress(f"loading {checkpoint.name}", 0, 1)
    if precision() == "int8":
        quantised = quantised_weights(kind, checkpoint)
        return Runtime(kind(checkpoint, Int8Layers(checkpoint.weights(), quantised, float_dtype())))
    return Runtime(kind(checkpoint, Layers(checkpoint.weights(), device(), float_dtype())))
