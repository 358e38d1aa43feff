"""OWL-ViT: a box and a class embedding for every patch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.vit import Backbone, Weights, stored_linear, stored_norm


class OwlVitBackbone(Backbone):
    """Outputs per patch: box offsets [4], class embedding [C], logit shift [1], raw logit scale [1]."""

    prefix = "owlvit.vision_model."
    default_activation = "quick_gelu"
    default_epsilon = 1e-5
    extra_tokens = 1
    passes_at_once = 2  # over a whole frame, and over a close-up of an earlier one
    exact_layers = ("embed", "box_offsets", "logit_terms")

    def build_heads(self, checkpoint: Checkpoint, weights: Weights) -> None:
        class_token = weights["embeddings.class_embedding"] + weights["embeddings.position_embedding.weight"][0]
        self.class_token = nn.Buffer(class_token[None, None])
        self.first_norm = stored_norm(weights, "pre_layernorm", self.epsilon)
        merge = {f"norm.{name}": tensor for name, tensor in checkpoint.tensors("layer_norm.").items()}
        self.merge_norm = stored_norm(merge, "norm", self.epsilon)
        box_head, class_head = checkpoint.tensors("box_head."), checkpoint.tensors("class_head.")
        self.box_layers = nn.ModuleList(stored_linear(box_head, f"dense{index}") for index in range(2))
        self.class_embedding = stored_linear(class_head, "dense0")
        self.box_offsets = stored_linear(box_head, "dense2")
        self.logit_terms = stored_linear(class_head, "logit_shift", "logit_scale")

    def forward(self, patches: Tensor, cells: Tensor, slots: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        tokens = self.embed_patches(patches, cells)
        tokens = torch.cat([self.class_token.expand(tokens.shape[0], -1, -1), tokens], dim=1)
        slots = torch.cat([slots[:1] * 0, slots + 1])
        tokens, remembered = self.transform(self.first_norm(tokens), slots, memory)
        merged = hidden = self.merge_norm(tokens[:, 1:] * tokens[:, :1])
        for layer in self.box_layers:
            hidden = functional.gelu(layer(hidden))
        outputs = [self.box_offsets(hidden), self.class_embedding(merged), self.logit_terms(merged)]
        return torch.cat(outputs, dim=-1), *remembered
