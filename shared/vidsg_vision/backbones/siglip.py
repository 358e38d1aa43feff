"""SigLIP, cut in two at its attention pooling so that any part of a picture can be pooled later."""

import torch
from torch import Tensor, nn

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.vit import ACTIVATIONS, Backbone, Weights, linear, stored_linear, stored_norm

ACTIVATION = "gelu_pytorch_tanh"
EPSILON = 1e-6


class SiglipBackbone(Backbone):
    """Outputs per patch: the pooling's values [D] and its attention logits [heads]."""

    prefix = "vision_model."
    default_activation = ACTIVATION
    default_epsilon = EPSILON

    def build_heads(self, checkpoint: Checkpoint, weights: Weights) -> None:
        # The last feed-forward layers have a few huge activations, which leave int8 no room for the rest.
        last_layers = [f"blocks.{index}.narrow" for index in range(len(self.blocks))[-3:]]
        self.exact_layers = ("embed", "pooling_logits", *last_layers)
        query_weight, key_weight, value_weight = weights["head.attention.in_proj_weight"].chunk(3)
        query_bias, _, value_bias = weights["head.attention.in_proj_bias"].chunk(3)
        # The pooling has one constant query, which folds into its keys; their bias cancels in the softmax.
        query = (query_weight @ weights["head.probe"].flatten() + query_bias).view(self.heads, -1)
        logit_weight = torch.einsum("hd,hdw->hw", query, key_weight.view(self.heads, -1, self.width))
        self.pooling_logits = linear(logit_weight / query.shape[1] ** 0.5, torch.zeros(self.heads))
        self.pooling_values = linear(value_weight, value_bias)

    def forward(self, patches: Tensor, cells: Tensor, slots: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        tokens, remembered = self.transform(self.embed_patches(patches, cells), slots, memory)
        return torch.cat([self.pooling_values(tokens), self.pooling_logits(tokens)], dim=-1), *remembered


class SiglipPoolingHead(nn.Module):
    """Pooled values [N, D] to embeddings [N, D]."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        weights = checkpoint.tensors("vision_model.head.")
        self.mix = stored_linear(weights, "attention.out_proj")
        self.norm = stored_norm(weights, "layernorm", EPSILON)
        self.widen, self.narrow = stored_linear(weights, "mlp.fc1"), stored_linear(weights, "mlp.fc2")

    def forward(self, pooled: Tensor) -> Tensor:
        mixed = self.mix(pooled)
        return mixed + self.narrow(ACTIVATIONS[ACTIVATION](self.widen(self.norm(mixed))))
