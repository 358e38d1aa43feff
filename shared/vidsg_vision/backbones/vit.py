"""A vision transformer that can recompute some of a picture's tokens and remember the others."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.layers import Affine, Layers
from vidsg_vision.backbones.patches import PatchGrid, resize_to_patches
from vidsg_vision.backbones.transformer import Block, BlockShape, Memory

# oneDNN compiles kernels for each new number of tokens, so the numbers are rounded up to multiples of this.
COUNT_STEP = 12


class Backbone(nn.Module):
    """Patches of a picture in, one row of outputs per patch out.

    `forward(patches, cells, rows, memory)`:
        patches  uint8 [B, n, patch_px * patch_px * 3]
        cells    [n]  each patch's place in the square grid that the network was trained on
        rows     [n]  each patch's number in the picture, and so in the memory
        memory   from `new_memory`, or None for whole pictures of which nothing is remembered
    """

    prefix: ClassVar[str]  # of its weights in the checkpoint
    default_shape: ClassVar[BlockShape]
    extra_tokens = 0

    def __init__(self, checkpoint: Checkpoint, layers: Layers) -> None:
        super().__init__()
        weights, prefix = layers.weights, self.prefix
        self.config = checkpoint.read_json("config.json")["vision_config"]
        self.shape, self.dtype = self.default_shape.configured(self.config), layers.dtype
        kernel = weights[f"{prefix}.embeddings.patch_embedding.weight"]  # [D, 3, patch_px, patch_px]
        self.width, self.patch_px = kernel.shape[0], kernel.shape[-1]

        def patch_embedding() -> Affine:
            """With the colour normalisation folded in, so that pixels go in as they are."""
            colours = checkpoint.image_settings()
            mean, std = (torch.tensor(colours[name])[:, None, None] for name in ("image_mean", "image_std"))
            bias = weights.get(f"{prefix}.embeddings.patch_embedding.bias", 0) - (kernel * mean / std).sum((1, 2, 3))
            return Affine((kernel / std / 255).permute(0, 2, 3, 1).flatten(1), bias)

        # Small patches cost little, and are the ones that int8 hurts.
        self.embed = layers.dense("embed", patch_embedding) if self.patch_px > 16 else layers.exact(patch_embedding())
        positions = weights[f"{prefix}.embeddings.position_embedding.weight"]
        self.positions = layers.constant(positions[self.extra_tokens :])
        if self.extra_tokens:
            self.class_token = layers.constant(weights[f"{prefix}.embeddings.class_embedding"] + positions[0])
        self.grid_side, depth = round(len(self.positions) ** 0.5), self.config.get("num_hidden_layers", 12)
        self.blocks = nn.ModuleList(
            Block(layers, f"{prefix}.encoder.layers.{index}", self.shape) for index in range(depth)
        )
        self.final_norm = layers.norm(f"{prefix}.post_layernorm", self.shape.epsilon)

    def new_memory(self, patch_count: int) -> Tensor:
        """The first pass that is given it must cover every patch."""
        shape = (len(self.blocks), 1, patch_count + self.extra_tokens, 2 * self.width)
        return self.positions.new_empty(shape, dtype=self.dtype)

    def grid_for(self, pixels: np.ndarray) -> PatchGrid:
        return PatchGrid(self.grid_side, self.grid_side)

    def run_sample(self, pixels: np.ndarray) -> Tensor:
        """A pass over one picture, uint8 [H, W, 3], as calibration makes them."""
        grid = self.grid_for(pixels)
        return self(resize_to_patches(torch.tensor(pixels), grid, self.patch_px)[None], grid.cells(self.grid_side))

    def embed_patches(self, patches: Tensor, cells: Tensor) -> Tensor:
        """[B, extra_tokens + n, D]"""
        tokens = self.embed(patches) + self.positions[cells]
        return torch.cat([self.class_token.expand(len(tokens), 1, -1), tokens], dim=1) if self.extra_tokens else tokens

    def transform(
        self, tokens: Tensor, rows: Tensor | None, memory: Tensor | None, depths: range, active: int | None = None
    ) -> Tensor:
        """Through the blocks at `depths`."""
        if rows is not None and self.extra_tokens:
            rows = torch.cat([rows.new_zeros(1), rows + 1])
        for depth in depths:
            remembered = None if rows is None or memory is None else Memory(memory[depth], rows)
            tokens = self.blocks[depth](tokens, remembered, active=active)
        return tokens


class ClipBackbone(Backbone):
    """CLIP's kind, which has a class token and normalises its tokens before the first block."""

    default_shape = BlockShape(12, "quick_gelu", 1e-5)
    extra_tokens = 1

    def __init__(self, checkpoint: Checkpoint, layers: Layers) -> None:
        super().__init__(checkpoint, layers)
        self.first_norm = layers.norm(f"{self.prefix}.pre_layernorm", self.shape.epsilon)

    def embed_patches(self, patches: Tensor, cells: Tensor) -> Tensor:
        return self.first_norm(super().embed_patches(patches, cells))
