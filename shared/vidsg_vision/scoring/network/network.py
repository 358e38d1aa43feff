"""The relation network: pair tokens, attention within and across frames, and heads that correct the prior."""

from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from vidsg_vision.backbones.devices import float_dtype
from vidsg_vision.scoring.geometry import FEATURE_COUNT
from vidsg_vision.scoring.network.attention import Stack
from vidsg_vision.scoring.network.inputs import MOTION_COUNT, PairInputs
from vidsg_vision.scoring.network.temporal import Sequences, SlidingWindows

DROPOUT = 0.1
LOOKS_DROPOUT = 0.3  # Appearance is what a small data set is memorised by.


class NetworkShape(BaseModel):
    architecture: Literal["sttran", "dsg-detr"]
    temporal: bool
    width: int
    pair_look_size: int
    slot_keys: list[str]  # the predicates that have weights of their own


class RelationNetwork(nn.Module):
    """Classes and predicates enter as text embeddings, so the vocabulary is data.

    class_embeddings [classes, C], slot_embeddings [slots, E], slot_keys [slots]
    """

    def __init__(
        self,
        shape: NetworkShape,
        class_embeddings: np.ndarray,
        slot_embeddings: np.ndarray,
        slot_keys: list[str],
    ) -> None:
        super().__init__()
        self.shape, width, look_size = shape, shape.width, class_embeddings.shape[1]
        # Its own source of chance, so that other threads' work cannot change a seeded training.
        self.generator = torch.Generator()
        self.classes = nn.Buffer(torch.from_numpy(class_embeddings), persistent=False)
        self.slots = nn.Buffer(torch.from_numpy(slot_embeddings), persistent=False)
        row_of = {key: row for row, key in enumerate(shape.slot_keys, start=1)}
        self.slot_rows = nn.Buffer(torch.tensor([row_of.get(key, 0) for key in slot_keys]), persistent=False)

        self.actor_look, self.thing_look, self.actor_class, self.thing_class = (
            nn.Linear(look_size, width) for _ in range(4)
        )
        self.pair_look = nn.Linear(shape.pair_look_size, width)
        self.geometry = nn.Sequential(nn.Linear(FEATURE_COUNT + 2, width), nn.ReLU(), nn.Linear(width, width))
        self.spatial = Stack(width, 1, self._dropout)
        self.motion: nn.Module | None = None
        self.tracklets: nn.Module | None = None
        self.temporal: nn.Module | None = None
        if shape.temporal:
            self.motion = nn.Sequential(nn.Linear(MOTION_COUNT, width), nn.ReLU(), nn.Linear(width, width))
            if shape.architecture == "sttran":
                self.temporal = SlidingWindows(width, self._dropout)
            else:
                self.tracklets = Sequences(width, self._dropout, "thing_ids")
                self.temporal = Sequences(width, self._dropout, "thing_classes")
        self.final_norm = nn.LayerNorm(width)
        self.affinity_head = nn.Linear(width, 1)
        self.predicate_head = nn.Linear(slot_embeddings.shape[1], width, bias=False)
        self.own_weights = nn.Embedding(len(shape.slot_keys) + 1, width, padding_idx=0)

    def initialise(self, seed: int) -> None:
        """The heads start at zero, so an untrained network gives the prior back."""
        self.generator.manual_seed(seed)
        heads = (self.affinity_head, self.predicate_head, self.own_weights)
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                spread = 0.0 if module in heads else 0.5 / module.weight.shape[1] ** 0.5
                nn.init.normal_(module.weight, std=spread, generator=self.generator)
            if isinstance(module, nn.Linear) and module.bias is not None:
                nn.init.zeros_(module.bias)

    def _dropout(self, tokens: Tensor, share: float = DROPOUT) -> Tensor:
        if not self.training:
            return tokens
        kept = torch.rand(tokens.shape, generator=self.generator, device=tokens.device) >= share
        return tokens * kept / (1 - share)

    def forward(self, inputs: PairInputs) -> Tensor:
        """What to add to `inputs.prior_logits`: [P, 1 + slots]."""
        with torch.autocast(self.classes.device.type, torch.bfloat16, enabled=float_dtype() == torch.bfloat16):
            tokens = self._pair_tokens(inputs)
        tokens = self.final_norm(tokens.float())
        predicates = self.predicate_head(self.slots) + self.own_weights(self.slot_rows)  # [slots, W]
        return torch.cat([self.affinity_head(tokens), tokens @ predicates.T], dim=1)

    def _pair_tokens(self, inputs: PairInputs) -> Tensor:

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(self.classes)

        def look(layer: nn.Linear, unit_vectors: np.ndarray) -> Tensor:
            return self._dropout(layer(tensor(unit_vectors)) * layer.in_features**0.5 / 2, LOOKS_DROPOUT)

        def named(layer: nn.Linear, classes: np.ndarray) -> Tensor:
            present, members = (
                torch.from_numpy(part).to(self.classes.device) for part in np.unique(classes, return_inverse=True)
            )
            return layer(self.classes[present] * layer.in_features**0.5).index_select(0, members)

        things = look(self.thing_look, inputs.thing_looks)
        if self.tracklets is not None:
            things = self.tracklets(things, inputs)
        tokens = things + look(self.actor_look, inputs.actor_looks) + look(self.pair_look, inputs.pair_looks)
        tokens = tokens + named(self.actor_class, inputs.actor_classes) + named(self.thing_class, inputs.thing_classes)
        tokens = tokens + self.geometry(tensor(inputs.geometry))
        if self.motion is not None:
            tokens = tokens + self.motion(tensor(inputs.motion))
        tokens = self.spatial(tokens, inputs.frames)
        return tokens if self.temporal is None else self.temporal(tokens, inputs)
