"""OWL-ViT as a `Detector`: a pass over the whole frame, then a close-up of the main person's hands."""

from collections.abc import Sequence
from importlib.resources import files
from typing import cast

import numpy as np
import torch

from vidsg_core.arrays import unit
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.detections import Detections, DetectorStream, NameScorer, Scan
from vidsg_vision.backbones.devices import float_dtype
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import fingerprint
from vidsg_vision.backbones.owlvit.close_ups import CloseUps
from vidsg_vision.backbones.owlvit.network import OwlVitBackbone
from vidsg_vision.backbones.owlvit.outputs import raw_logits
from vidsg_vision.backbones.owlvit.passes import Queries
from vidsg_vision.backbones.owlvit.regions import select_regions
from vidsg_vision.backbones.owlvit.whole_frames import View, WholeFrames
from vidsg_vision.backbones.runtime import Runtime, load_runtime
from vidsg_vision.backbones.text_cache import TextCache
from vidsg_vision.backbones.text_models import TextDesign, TextTower
from vidsg_vision.backbones.transformer import BlockShape

TEXT_DESIGN = TextDesign("owlvit.text_model", "owlvit.text_projection", BlockShape(8, "quick_gelu", 1e-5), True)
TEMPLATES = ("a photo of a {}", "a {}", "a photo of the small {}")
PERSON_NAMES = ("person", "man", "woman", "child")
# The network's own probabilities are low, so its logits are moved and stretched.
EVEN_ODDS_LOGIT = -2.0
SHARPNESS = 1.3


class OwlVitDetector:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.runtime = load_once(lambda: self._load(checkpoint))
        self._text_tower = TextTower(checkpoint.name, TEXT_DESIGN)
        self._names = TextCache(lambda: f"{fingerprint(checkpoint.name)} {float_dtype()} {TEMPLATES}", self._embed)

    def open_stream(self, first_picture: np.ndarray, fps: float) -> DetectorStream:
        return _Stream(self.runtime(), self.queries, first_picture, fps)

    def embed_names(self, names: Sequence[str]) -> np.ndarray:
        return self._names(names)

    def scorer(self, names: Sequence[str]) -> NameScorer:
        queries = self.embed_names(names)
        return lambda found: SHARPNESS * (raw_logits(found, queries) - EVEN_ODDS_LOGIT)

    @property
    def queries(self) -> Queries:
        # The list is the detector's own, so that no vocabulary decides which regions are stored.
        listed = (files(__package__) / "everyday_things.txt").read_text(encoding="utf-8")
        things = [" ".join(name.split()) for name in listed.split(",")]
        return Queries(*map(self.embed_names, (things, PERSON_NAMES, ["hand"])))

    def _load(self, checkpoint: Checkpoint) -> Runtime[OwlVitBackbone]:
        runtime = load_runtime(OwlVitBackbone, checkpoint)
        runtime.backbone.things = torch.from_numpy(np.vstack(self.queries))
        return runtime

    def _embed(self, names: Sequence[str]) -> np.ndarray:
        prompts = [template.format(name) for name in names for template in TEMPLATES]
        embeddings = self._text_tower.embed(prompts)
        return unit(embeddings.reshape(len(names), len(TEMPLATES), -1).mean(axis=1))


class _Stream:
    def __init__(self, runtime: Runtime, queries: Queries, first_picture: np.ndarray, fps: float) -> None:
        self._whole_frames = WholeFrames(runtime, queries, first_picture)
        self._close_ups = CloseUps(runtime, queries, first_picture, fps)

    def scan(self, pictures: Sequence[np.ndarray]) -> list[Scan]:
        return list(self._whole_frames.find(pictures))

    def refine(self, scans: Sequence[Scan]) -> list[Detections]:
        views = cast(Sequence[View], scans)
        return list(map(select_regions, views, self._close_ups.find(views)))
