"""SigLIP, cut in two at its attention pooling so that any part of a picture can be pooled later."""

import torch
from torch import Tensor

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.layers import Affine, Layers
from vidsg_vision.backbones.transformer import BlockShape
from vidsg_vision.backbones.vit import Backbone

SIGLIP_SHAPE = BlockShape(12, "gelu_pytorch_tanh", 1e-6)


class SiglipBackbone(Backbone):
    """Outputs per patch: the pooling's values [D] and its attention logits [heads]."""

    prefix = "vision_model"
    default_shape = SIGLIP_SHAPE

    def __init__(self, checkpoint: Checkpoint, layers: Layers) -> None:
        super().__init__(checkpoint, layers)
        weights, head, heads = layers.weights, f"{self.prefix}.head", self.shape.heads
        query_weight, key_weight, value_weight = weights[f"{head}.attention.in_proj_weight"].chunk(3)
        query_bias, _, value_bias = weights[f"{head}.attention.in_proj_bias"].chunk(3)
        # The pooling has one constant query, which folds into its keys; their bias cancels in the softmax.
        query = (query_weight @ weights[f"{head}.probe"].flatten() + query_bias).view(heads, -1)
        logit_weight = torch.einsum("hd,hdw->hw", query, key_weight.view(heads, -1, self.width))
        self.pooling_logits = layers.exact(Affine(logit_weight / query.shape[1] ** 0.5, torch.zeros(heads)))
        self.pooling_values = layers.dense("pooling_values", lambda: Affine(value_weight, value_bias))
        self.mix = layers.exact(layers.stored(f"{head}.attention.out_proj"))
        self.head_norm = layers.norm(f"{head}.layernorm", self.shape.epsilon)
        self.widen = layers.exact(layers.stored(f"{head}.mlp.fc1"), self.shape.activation)
        self.narrow = layers.exact(layers.stored(f"{head}.mlp.fc2"))

    def forward(
        self, patches: Tensor, cells: Tensor, rows: Tensor | None = None, memory: Tensor | None = None
    ) -> Tensor:
        tokens = self.final_norm(
            self.transform(self.embed_patches(patches, cells), rows, memory, range(len(self.blocks)))
        )
        return torch.cat([self.pooling_values(tokens), self.pooling_logits(tokens)], dim=-1)

    def finish(self, pooled: Tensor) -> Tensor:
        """Pooled values [N, D] to embeddings [N, D]."""
        mixed = self.mix(pooled).float()
        return mixed + self.narrow(self.widen(self.head_norm(mixed)))
