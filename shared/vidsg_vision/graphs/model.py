"""A graph model: a vocabulary, a scorer of actions and one of pairs, and what training added to each."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel
from scipy.special import expit

from vidsg_core.errors import InvalidInput
from vidsg_core.models import DESCRIPTION_FILE, WEIGHTS_FILE, ModelFolder
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.lessons import Lesson, LessonDescription
from vidsg_vision.actions.model import ActionModel
from vidsg_vision.backbones.devices import device
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.scoring.network.network import NetworkShape, RelationNetwork
from vidsg_vision.scoring.pair_scorer import PairScorer
from vidsg_vision.scoring.placements import Placements
from vidsg_vision.scoring.prior import Counts, embed_predicates
from vidsg_vision.scoring.scenes import Scene, SceneReader
from vidsg_vision.tracking.tracks import mean_along_tracks

FORMAT_VERSION = 2
LESSON_PREFIX = "lessons."  # of their arrays, among the network's weights
SMOOTHING_RADIUS_S = 1.0


class GraphModelDescription(BaseModel):
    format_version: int = FORMAT_VERSION
    task: Literal["graph"] = "graph"
    detector: str
    encoder: str
    vocabulary: Vocabulary
    counts: Counts
    network: NetworkShape
    lessons: list[LessonDescription] | None = None  # None, as in format 1, if the graph is the pair scores alone


class GraphModel:
    def __init__(
        self,
        vocabulary: Vocabulary,
        counts: Counts | None = None,
        shape: NetworkShape | None = None,
        lessons: Sequence[Lesson] | None = (),
    ) -> None:
        """With None for `lessons`, it scores no actions."""
        self.vocabulary, self.reader = vocabulary, SceneReader(vocabulary, counts)
        self.pair_scorer = PairScorer(self.reader.prior)
        self.network = None if shape is None else self._build_network(shape)
        self.actions = None if lessons is None else ActionModel(vocabulary, lessons)

    @cached_property
    def placements(self) -> Placements:
        return Placements(self.vocabulary.objects, self.vocabulary.family_of)

    @cached_property
    def scenery(self) -> np.ndarray:
        """Which classes are not worth a box of their own. A vocabulary that picks its objects wants them all."""
        has_general = set(builtin_vocabulary("general").objects) <= set(self.vocabulary.objects)
        return np.isin(self.vocabulary.objects, knowledge().scenery) & has_general

    @cached_property
    def describes(self) -> np.ndarray:
        """Which directed predicates, such as `wearing`, are no action, and so are stated from the pair scores."""
        stated = self.actions.stated_labels if self.actions else set()
        return np.array([each.predicate not in stated for each in self.reader.prior.predicates])

    def _build_network(self, shape: NetworkShape) -> RelationNetwork:
        predicates = self.reader.prior.predicates
        meanings = embed_predicates([directed.predicate for directed in predicates])
        embeddings = np.column_stack([meanings, [directed.reversed for directed in predicates]]).astype(np.float32)
        return RelationNetwork(
            shape, self.reader.namer.class_embeddings, embeddings, [directed.key for directed in predicates]
        )

    @torch.inference_mode()
    def score(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """Each triplet's score [P, predicates], and its predicate's own chance [P, predicates]."""
        if not len(scene.pairs):
            nothing = np.zeros((0, len(self.reader.prior.predicates)), np.float32)
            return nothing, nothing
        logits = self.pair_scorer.logits(scene)
        if self.network is not None:
            logits += self.network(self.network.inputs(scene, logits)).cpu().numpy()
        affinity, chances = np.hsplit(expit(logits), [1])
        scores, radius = affinity * chances, int(SMOOTHING_RADIUS_S * scene.fps)
        nearby, _ = mean_along_tracks(scene.pair_tracks, scene.pairs.frames, scores, radius, len(scene.frames))
        return (scores + nearby) / 2, chances

    def save(self, folder: ModelFolder, counts: Counts) -> None:
        assert self.network is not None
        settings = network_settings()
        description = GraphModelDescription(
            detector=settings.detector,
            encoder=settings.encoder,
            vocabulary=self.vocabulary,
            counts=counts,
            network=self.network.shape,
            lessons=self.actions and [lesson.description for lesson in self.actions.lessons],
        )
        weights = self.network.state_dict()
        for index, lesson in enumerate(self.actions.lessons if self.actions else []):
            weights |= {
                f"{LESSON_PREFIX}{index}.{name}": torch.tensor(array) for name, array in lesson.arrays().items()
            }
        folder.write(WEIGHTS_FILE, safetensors.torch.save(weights))
        folder.write(DESCRIPTION_FILE, description.model_dump_json().encode())


def read_description(folder: ModelFolder) -> GraphModelDescription:
    stored = json.loads(folder.read(DESCRIPTION_FILE))
    if stored.get("task") != "graph":
        raise InvalidInput("That model finds sentences in video; it does not predict scene graphs.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InvalidInput(f"That model is in format {stored['format_version']}, which needs a newer vidsg.")
    description, settings = GraphModelDescription.model_validate(stored), network_settings()
    if (description.detector, description.encoder) != (settings.detector, settings.encoder):
        raise InvalidInput(
            f"That model was trained with VIDSG_DETECTOR={description.detector} and "
            f"VIDSG_ENCODER={description.encoder}, but {settings.detector} and {settings.encoder} are set."
        )
    return description


def load_graph_model(folder: ModelFolder | None, vocabulary: Vocabulary | None) -> GraphModel:
    """With no folder, the untrained model. A vocabulary takes the place of the model's own."""
    return _load(folder, vocabulary and vocabulary.model_dump_json())


@lru_cache(maxsize=8)
def _load(folder: ModelFolder | None, vocabulary_json: str | None) -> GraphModel:
    vocabulary = Vocabulary.model_validate_json(vocabulary_json) if vocabulary_json else None
    if folder is None:
        return GraphModel(vocabulary or builtin_vocabulary("general"))
    description = read_description(folder)
    weights = safetensors.torch.load(folder.read(WEIGHTS_FILE))

    def arrays(prefix: str) -> dict[str, np.ndarray]:
        return {
            name.removeprefix(prefix): weights.pop(name).numpy() for name in list(weights) if name.startswith(prefix)
        }

    lessons = None
    if description.lessons is not None:
        lessons = [Lesson(each, **arrays(f"{LESSON_PREFIX}{index}.")) for index, each in enumerate(description.lessons)]
    model = GraphModel(vocabulary or description.vocabulary, description.counts, description.network, lessons)
    assert model.network is not None
    model.network.load_state_dict(weights)
    model.network.to(device()).eval()
    return model
