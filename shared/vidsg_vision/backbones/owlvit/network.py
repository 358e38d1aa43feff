"""OWL-ViT: a box and a class embedding for every patch."""

import numpy as np
import torch
from torch import Tensor, nn

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.layers import Layers
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.transformer import BlockShape
from vidsg_vision.backbones.vit import Backbone


class OwlVitBackbone(Backbone):
    """Outputs per patch: box offsets [4], class embedding [C], logit shift [1], raw logit scale [1]."""

    prefix = "owlvit.vision_model"
    default_shape = BlockShape(12, "quick_gelu", 1e-5)
    extra_tokens = 1

    def __init__(self, checkpoint: Checkpoint, layers: Layers) -> None:
        super().__init__(checkpoint, layers)
        self.first_norm = layers.norm(f"{self.prefix}.pre_layernorm", self.shape.epsilon)
        self.merge_norm = layers.norm("layer_norm", self.shape.epsilon)
        hidden = [layers.linear(f"box_head.dense{index}", activation="gelu") for index in range(2)]
        self.box_offsets = nn.Sequential(*hidden, layers.exact(layers.stored("box_head.dense2")))
        self.class_embedding = layers.linear("class_head.dense0")
        self.logit_terms = layers.exact(layers.stored("class_head.logit_shift", "class_head.logit_scale"))

    def grid_for(self, pixels: np.ndarray) -> PatchGrid:
        return PatchGrid.fitting(pixels, self.grid_side)

    def forward(
        self, patches: Tensor, cells: Tensor, rows: Tensor | None = None, memory: Tensor | None = None
    ) -> Tensor:
        tokens = self.transform(self.first_norm(self.embed_patches(patches, cells)), rows, memory)
        merged = self.merge_norm(tokens[:, 1:] * tokens[:, :1])
        return torch.cat([self.box_offsets(merged), self.class_embedding(merged), self.logit_terms(merged)], dim=-1)
