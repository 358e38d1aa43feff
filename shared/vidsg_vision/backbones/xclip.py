"""X-CLIP: CLIP's vision transformer over a few frames, which pass each other a message in every layer."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.layers import ExactLayers, Layers
from vidsg_vision.backbones.transformer import Attention, Block, BlockShape
from vidsg_vision.backbones.vit import ClipBackbone


class Messages(nn.Module):
    """The frames' class tokens [T, D] -> one more token for each frame [T, 1, D]. Too few to calibrate int8 on."""

    def __init__(self, layers: ExactLayers, name: str, shape: BlockShape) -> None:
        super().__init__()
        self.compose = layers.linear(f"{name}.message_fc")
        self.norm = layers.norm(f"{name}.message_ln", shape.epsilon)
        self.attention = Attention(layers, f"{name}.message_attn", shape.heads)

    def forward(self, class_tokens: Tensor) -> Tensor:
        messages = self.compose(class_tokens[None]).float()
        return (messages + self.attention(self.norm(messages))).transpose(0, 1)


class XClipBackbone(ClipBackbone):
    """The batch is one clip's frames, in order, and the output is the clip's embedding [1, C]."""

    prefix = "vision_model"

    def __init__(self, checkpoint: Checkpoint, layers: Layers) -> None:
        super().__init__(checkpoint, layers)
        exact = ExactLayers(layers.weights, layers.device, layers.dtype)
        names = [f"{self.prefix}.encoder.layers.{index}" for index in range(len(self.blocks))]
        self.messages = nn.ModuleList(Messages(exact, name, self.shape) for name in names)
        self.projection = layers.exact(layers.stored("visual_projection"))
        self.frame_positions = layers.constant(layers.weights["mit.position_embedding"])  # [1, frames, C]
        shape = self.shape._replace(heads=self.config.get("mit_num_attention_heads", 8))
        depth = self.config.get("mit_num_hidden_layers", 1)
        self.integration = nn.Sequential(*(Block(exact, f"mit.encoder.layers.{i}", shape) for i in range(depth)))

    def forward(self, patches: Tensor, cells: Tensor) -> Tensor:
        tokens = self.embed_patches(patches, cells)
        for block, messages in zip(cast(Iterable[Block], self.blocks), self.messages, strict=True):
            attended = block.attention(block.attention_norm(torch.cat([tokens, messages(tokens[:, 0])], dim=1)))
            tokens = block.feed_forward(tokens + attended[:, :-1])
        frames = self.projection(self.final_norm(tokens[:, 0])).float()
        count = self.frame_positions.shape[1]  # It was trained on this many, so fewer are repeated.
        frames = frames[None, torch.arange(count) * len(frames) // count]
        return (self.integration(frames + self.frame_positions) + frames).mean(dim=1)
