"""Pictures cut into the patches that a backbone takes."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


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


def cut_patches(pictures: Tensor, grid: PatchGrid, patch_px: int) -> Tensor:
    """uint8 [B, H, W, 3] -> uint8 [B, rows * columns, patch_px * patch_px * 3], on the pictures' device."""
    channels = pictures.permute(0, 3, 1, 2)
    size = (grid.rows * patch_px, grid.columns * patch_px)
    if pictures.is_cuda:  # Only the CPU resizes bytes.
        resized = functional.interpolate(channels.float(), size, mode="bicubic", antialias=True)
        resized = resized.round().clamp(0, 255).to(torch.uint8)
    else:
        resized = functional.interpolate(channels, size, mode="bicubic", antialias=True)
    strips = resized.permute(0, 2, 3, 1).reshape(
        len(pictures), grid.rows, patch_px, grid.columns, patch_px * 3
    )
    return strips.transpose(2, 3).reshape(len(pictures), grid.rows * grid.columns, -1)
