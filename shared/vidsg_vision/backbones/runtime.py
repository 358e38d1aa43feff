"""Running a backbone: in PyTorch here, or in int8 through `int8.py`."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from vidsg_core.progress import report_progress
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import device, float_dtype, precision
from vidsg_vision.backbones.threads import network_pass
from vidsg_vision.backbones.vit import Backbone, Session


class Runtime(Protocol):
    patch_px: int
    grid_side: int

    def session(self, token_count: int) -> Session:
        """For a series of pictures of one size. The first call must cover every slot."""

    def run_whole(self, patches: Tensor, cells: Tensor) -> np.ndarray:
        """patches uint8 [B, N, P], cells [N] -> outputs [B, N, O]"""


class TorchRuntime:
    def __init__(self, backbone: Backbone, target: torch.device, dtype: torch.dtype) -> None:
        self.patch_px, self.grid_side = backbone.patch_px, backbone.grid_side
        self._backbone, self._device = backbone.to(target, dtype).eval(), target

    @torch.inference_mode()
    def _run(self, *inputs: Tensor) -> tuple[np.ndarray, list[Tensor]]:
        with network_pass():
            outputs, *memory = self._backbone(*(tensor.to(self._device) for tensor in inputs))
            return outputs.float().cpu().numpy(), memory

    def session(self, token_count: int) -> Session:
        backbone = self._backbone
        blank = backbone.positions.new_zeros(1, token_count + backbone.extra_tokens, backbone.width)
        memory = [blank] * (2 * len(backbone.blocks))

        def run(patches: Tensor, cells: Tensor, slots: Tensor) -> np.ndarray:
            outputs, memory[:] = self._run(patches[None], cells, slots, *memory)
            return outputs[0]

        return run

    def run_whole(self, patches: Tensor, cells: Tensor) -> np.ndarray:
        return self._run(patches, cells, torch.arange(len(cells)))[0]


def load_runtime(kind: type[Backbone], checkpoint: Checkpoint) -> Runtime:
    report_progress(f"loading {checkpoint.name}", 0, 1)
    if precision() == "int8":
        from vidsg_vision.backbones.int8 import Int8Runtime

        return Int8Runtime(kind, checkpoint, report_progress)
    return TorchRuntime(kind(checkpoint), device(), float_dtype())
