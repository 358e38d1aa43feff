"""Pictures cut into the patches that a backbone takes."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vidsg_vision.backbones.threads import limit_threads


class PatchGrid(NamedTuple):
    rows: int
    columns: int

    @classmethod
    def fitting(cls, pixels: np.ndarray, long_side: int) -> "PatchGrid":
        """The grid of the picture's own shape, with `long_side` patches along its longer side."""
        sides = pixels.shape[:2]
        return cls(*(max(1, int(np.ceil(long_side * side / max(sides) - 0.5))) for side in sides))

    def cells(self, grid_side: int) -> Tensor:
        """Its places [rows * columns] in the top left of a square grid, where training pictures lay too."""
        return (torch.arange(self.rows)[:, None] * grid_side + torch.arange(self.columns)).flatten()


def resize(picture: Tensor, grid: PatchGrid, patch_px: int, mode: str) -> Tensor:
    """uint8 [H, W, 3] -> uint8 [rows * patch_px, columns * patch_px, 3], on the picture's device."""
    channels, size = picture[None].permute(0, 3, 1, 2), (grid.rows * patch_px, grid.columns * patch_px)
    with limit_threads(1):
        if picture.is_cuda:  # Only the CPU resizes bytes.
            resized = functional.interpolate(channels.float(), size, mode=mode, antialias=True)
            resized = resized.round().clamp(0, 255).to(torch.uint8)
        else:
            resized = functional.interpolate(channels, size, mode=mode, antialias=True)
        return resized[0].permute(1, 2, 0).contiguous()


def resize_to_patches(picture: Tensor, grid: PatchGrid, patch_px: int) -> Tensor:
    """uint8 [H, W, 3] -> uint8 [rows * columns, patch_px * patch_px * 3]"""
    strips = resize(picture, grid, patch_px, "bicubic").view(grid.rows, patch_px, grid.columns, patch_px * 3)
    with limit_threads(1):
        return strips.transpose(1, 2).reshape(grid.rows * grid.columns, -1).contiguous()
