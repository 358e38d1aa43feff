"""The relation network: pair tokens, attention within and across frames, and heads that correct the prior."""

from typing import Literal

import numpy as np
import torch
from pydantic import AliasChoices, BaseModel, Field
from torch import Tensor, nn

from vidsg_vision.backbones.devices import float_dtype
from vidsg_vision.scoring.geometry import FEATURE_COUNT
from vidsg_vision.scoring.network.attention import Stack
from vidsg_vision.scoring.network.inputs import CLIP_FRAMES, MOTION_COUNT, PairInputs, pair_inputs
from vidsg_vision.scoring.network.temporal import Sequences, SlidingWindows
from vidsg_vision.scoring.scenes import Scene

DROPOUT = 0.1
APPEARANCE_DROPOUT = 0.3  # Appearance is what a small data set is memorised by.


class NetworkShape(BaseModel):
    """The aliases are the names in models written by vidsg 0.1."""

    architecture: Literal["sttran", "dsg-detr"]
    temporal: bool
    width: int
    prior: bool = True  # Without it, the network alone gives the scores.
    union_box: bool = False
    pair_embedding_size: int = Field(validation_alias=AliasChoices("pair_embedding_size", "pair_look_size"))
    # The predicates that have weights of their own.
    predicate_keys: list[str] = Field(validation_alias=AliasChoices("predicate_keys", "slot_keys"))


def _rename_old_weights(_: nn.Module, weights: dict[str, Tensor], *__: object) -> None:
    """Models written by vidsg 0.1 name the appearance layers `*_look`."""
    for name in [name for name in weights if "_look." in name]:
        weights[name.replace("_look.", "_appearance.")] = weights.pop(name)


class RelationNetwork(nn.Module):
    """Classes and predicates enter as text embeddings, so the vocabulary is data.

    class_embeddings [classes, C], predicate_embeddings [predicates, E], predicate_keys [predicates]
    """

    def __init__(
        self,
        shape: NetworkShape,
        class_embeddings: np.ndarray,
        predicate_embeddings: np.ndarray,
        predicate_keys: list[str],
    ) -> None:
        super().__init__()
        self.shape, width, embedding_size = shape, shape.width, class_embeddings.shape[1]
        # Its own random generator, so that other threads' work cannot change a seeded training.
        self.generator = torch.Generator()
        self.classes = nn.Buffer(torch.from_numpy(class_embeddings), persistent=False)
        self.predicates = nn.Buffer(torch.from_numpy(predicate_embeddings), persistent=False)
        row_of = {key: row for row, key in enumerate(shape.predicate_keys, start=1)}
        self.predicate_rows = nn.Buffer(torch.tensor([row_of.get(key, 0) for key in predicate_keys]), persistent=False)

        self.actor_appearance, self.thing_appearance, self.actor_class, self.thing_class = (
            nn.Linear(embedding_size, width) for _ in range(4)
        )
        self.pair_appearance = nn.Linear(shape.pair_embedding_size, width)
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
        self.predicate_head = nn.Linear(predicate_embeddings.shape[1], width, bias=False)
        self.own_weights = nn.Embedding(len(shape.predicate_keys) + 1, width, padding_idx=0)
        self.register_load_state_dict_pre_hook(_rename_old_weights)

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
        """What to add to `inputs.prior_logits`: [P, 1 + predicates]."""
        with torch.autocast(self.classes.device.type, torch.bfloat16, enabled=float_dtype() == torch.bfloat16):
            tokens = self._pair_tokens(inputs)
        tokens = self.final_norm(tokens.float())
        predicates = self.predicate_head(self.predicates) + self.own_weights(self.predicate_rows)  # [predicates, W]
        if self.shape.prior:
            return torch.cat([self.affinity_head(tokens), tokens @ predicates.T], dim=1)
        # As in NL-VSGG: a pair is as likely as its two boxes are, and the prior is taken away again.
        detected = torch.from_numpy(inputs.geometry[:, -2:].prod(axis=1, keepdims=True)).to(tokens).logit(eps=1e-6)
        return torch.cat([detected, tokens @ predicates.T], dim=1) - torch.from_numpy(inputs.prior_logits).to(tokens)

    @property
    def context_frames(self) -> np.ndarray:
        """The offsets of the frames that can affect a frame's scores, which training must therefore show too."""
        reach = 0 if not self.shape.temporal else 1 if self.shape.architecture == "sttran" else CLIP_FRAMES
        return np.arange(-reach, reach + 1)

    def inputs(self, scene: Scene, prior_logits: np.ndarray) -> PairInputs:
        return pair_inputs(scene, prior_logits, union_box=self.shape.union_box)

    def _pair_tokens(self, inputs: PairInputs) -> Tensor:

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(self.classes)

        def appearance(layer: nn.Linear, unit_vectors: np.ndarray) -> Tensor:
            return self._dropout(layer(tensor(unit_vectors)) * layer.in_features**0.5 / 2, APPEARANCE_DROPOUT)

        def named(layer: nn.Linear, classes: np.ndarray) -> Tensor:
            present, members = (
                torch.from_numpy(part).to(self.classes.device) for part in np.unique(classes, return_inverse=True)
            )
            return layer(self.classes[present] * layer.in_features**0.5).index_select(0, members)

        things = appearance(self.thing_appearance, inputs.thing_embeddings)
        if self.tracklets is not None:
            things = self.tracklets(things, inputs)
        tokens = (
            things
            + appearance(self.actor_appearance, inputs.actor_embeddings)
            + appearance(self.pair_appearance, inputs.pair_embeddings)
        )
        tokens = tokens + named(self.actor_class, inputs.actor_classes) + named(self.thing_class, inputs.thing_classes)
        tokens = tokens + self.geometry(tensor(inputs.geometry))
        if self.motion is not None:
            tokens = tokens + self.motion(tensor(inputs.motion))
        tokens = self.spatial(tokens, inputs.frames)
        return tokens if self.temporal is None else self.temporal(tokens, inputs)
