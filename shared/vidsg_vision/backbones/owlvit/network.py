"""OWL-ViT: a box and a class embedding for every patch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.layers import Layers
from vidsg_vision.backbones.patches import PatchGrid
from vidsg_vision.backbones.vit import COUNT_STEP, ClipBackbone

# In a stream, a patch that shows no sign of being anything after this share of the layers is computed no further,
# though the others still attend to it. Any earlier, too many real things show no sign yet.
EARLY_EXIT_SHARE = 0.75
LEAST_PROMISING_LOGIT = -4.2


class OwlVitBackbone(ClipBackbone):
    """Outputs per patch: box offsets [4], class embedding [C], logit shift [1], raw logit scale [1]."""

    prefix = "owlvit.vision_model"

    def __init__(self, checkpoint: Checkpoint, layers: Layers) -> None:
        super().__init__(checkpoint, layers)
        self.things: Tensor | None = None  # [N, C], the names by which a patch shows promise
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
        tokens, depth = self.embed_patches(patches, cells), len(self.blocks)
        if rows is None or self.things is None:
            return self._outputs(self.transform(tokens, rows, memory, range(depth)))
        early = round(EARLY_EXIT_SHARE * depth)
        tokens = self.transform(tokens, rows, memory, range(early))
        promise = self._best_logits(tokens)
        order = promise.argsort(descending=True, stable=True)
        count = max(1, -(-int((promise > LEAST_PROMISING_LOGIT).sum()) // COUNT_STEP)) * COUNT_STEP
        tokens = torch.cat([tokens[:, :1], tokens[:, 1 + order]], dim=1)
        tokens = self.transform(tokens, rows[order], memory, range(early, depth), active=1 + count)
        return self._outputs(tokens)[:, order.argsort()]

    def _best_logits(self, tokens: Tensor) -> Tensor:
        """[n], for any of `things`, from the heads applied before the last layers."""
        assert self.things is not None
        merged = self._merged(tokens)[0]
        shift, raw_scale = self.logit_terms(merged).float().T
        likeness = functional.normalize(self.class_embedding(merged).float(), dim=1) @ self.things.T
        return (likeness.amax(1) + shift) * (functional.elu(raw_scale) + 1)

    def _merged(self, tokens: Tensor) -> Tensor:
        tokens = self.final_norm(tokens)
        return self.merge_norm(tokens[:, 1:] * tokens[:, :1])

    def _outputs(self, tokens: Tensor) -> Tensor:
        merged = self._merged(tokens)
        return torch.cat([self.box_offsets(merged), self.class_embedding(merged), self.logit_terms(merged)], dim=-1)
