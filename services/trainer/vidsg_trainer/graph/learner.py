"""The relation network's part in the training loop."""

from collections.abc import Sequence

import torch

from vidsg_core.schemas.training import GraphTrainingOptions
from vidsg_trainer.fitting import Loss, Schedule
from vidsg_trainer.graph.examples import Clip, ClipStore
from vidsg_trainer.graph.loss import CaptionLoss
from vidsg_vision.backbones.devices import device
from vidsg_vision.scoring.network.network import RelationNetwork

WEIGHT_DECAY = 0.05
MOST_GRADIENT_NORM = 5.0
WARM_UP_STEPS = 10
LEAST_STEPS_PER_EPOCH = 6  # A few videos are taken in smaller steps, or there would be too few to learn from.


class RelationLearner:
    def __init__(self, network: RelationNetwork, store: ClipStore, loss: CaptionLoss, options: GraphTrainingOptions):
        self.network, self._store, self._loss, self._options = network.to(device()), store, loss, options
        network.generator = torch.Generator(device())
        self.schedule = Schedule(options.epochs, options.seed, MOST_GRADIENT_NORM, WEIGHT_DECAY, options.patience)

    def batches(self, examples: Sequence[Clip]) -> list[Sequence[Clip]]:
        size = max(1, min(self._options.clips_per_step, len(examples) // LEAST_STEPS_PER_EPOCH))
        return [examples[start : start + size] for start in range(0, len(examples), size)]

    def learning_rate(self, step: int, step_count: int) -> float:
        return self._options.learning_rate * min(step / WARM_UP_STEPS, 1 - (step - 1) / step_count)

    def seed(self, seed: int) -> None:
        self.network.generator.manual_seed(seed)

    def backward(self, batch: Sequence[Clip], epoch: int) -> Loss:
        total, count = self._summed_loss(batch, relabel=self._options.relabel and epoch > 1)
        if count:
            (total / count).backward()
        return Loss(total.item(), count)

    def validate(self, batch: Sequence[Clip]) -> Loss:
        total, count = self._summed_loss(batch, relabel=False)
        return Loss(total.item(), count)

    def _summed_loss(self, batch: Sequence[Clip], *, relabel: bool) -> tuple[torch.Tensor, int]:
        """With the number of labelled pairs."""
        if (examples := self._store.pack(batch)) is None:
            return torch.zeros(()), 0
        return self._loss(self.network(examples), examples, relabel=relabel), int(examples.said.any(axis=1).sum())
