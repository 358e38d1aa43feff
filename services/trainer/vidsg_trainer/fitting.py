"""The one training loop: seeded, stopped early by validation, and resumed from its checkpoint."""

import copy
import hashlib
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from pydantic_core import to_json
from torch import nn

from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress
from vidsg_core.schemas.training import EpochFigures
from vidsg_vision.backbones.devices import device

CHECKPOINT_FILE = "checkpoint.pt"

Example = TypeVar("Example")


class Loss(NamedTuple):
    total: float
    terms: int  # summed in `total`; with none, the batch taught nothing


class Learner(Protocol[Example]):
    """What differs between the relation network and the locator."""

    @property
    def network(self) -> nn.Module: ...

    def batches(self, examples: Sequence[Example]) -> Sequence[Sequence[Example]]: ...

    def learning_rate(self, step: int, step_count: int) -> float:
        """Steps count from 1."""

    def seed(self, seed: int) -> None:
        """Called before each epoch, so that a resumed training repeats an undisturbed one."""

    def backward(self, batch: Sequence[Example], epoch: int) -> Loss:
        """Leaves the gradients of the mean loss on the parameters."""

    def validate(self, batch: Sequence[Example]) -> Loss: ...


@dataclass(frozen=True)
class Schedule:
    epochs: int
    seed: int
    most_gradient_norm: float
    weight_decay: float = 0.0
    patience: float = np.inf  # epochs without a better validation loss
    first_kept_epoch: int = 0  # 0 is the network before training


@dataclass(frozen=True)
class Checkpoint:
    """Resumes only the training that wrote it: with other labels or settings its weights would mean other things."""

    folder: ModelFolder
    fingerprint: str

    def read(self) -> dict[str, Any] | None:
        if not self.folder.exists(CHECKPOINT_FILE):
            return None
        state = torch.load(io.BytesIO(self.folder.read(CHECKPOINT_FILE)), device(), weights_only=True)
        return state if state.get("fingerprint") == self.fingerprint else None

    def write(self, state: dict[str, Any]) -> None:
        torch.save(state | {"fingerprint": self.fingerprint}, content := io.BytesIO())
        self.folder.write(CHECKPOINT_FILE, content.getvalue())


def fingerprint_of(parts: Iterable[object]) -> str:
    """A digest of values that can be written as JSON."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(to_json(part) + b"\n")
    return digest.hexdigest()


class Fitter(Generic[Example]):
    def __init__(self, learner: Learner[Example], schedule: Schedule, progress: Progress) -> None:
        self._learner, self._schedule, self._progress = learner, schedule, progress
        self._network = learner.network
        self._optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=schedule.weight_decay, fused=True)
        self.epochs: list[EpochFigures] = []
        self.best_epoch, self._best_weights = 0, copy.deepcopy(self._network.state_dict())
        self._best_loss: float | None = None

    def fit(
        self,
        training: Sequence[Example],
        validation: Sequence[Example],
        checkpoint: Checkpoint | None,
        on_epoch: Callable[[EpochFigures], None],
    ) -> None:
        """Leaves the network with its best epoch's weights, or its last one's if there is nothing to validate on."""
        schedule = self._schedule
        if checkpoint and (state := checkpoint.read()):
            self._restore(state)
        elif schedule.first_kept_epoch == 0:
            self._best_loss = self._validate(validation)
        for figures in self.epochs:
            on_epoch(figures)
        for epoch in range(len(self.epochs) + 1, schedule.epochs + 1):
            if epoch - self.best_epoch > schedule.patience:
                break
            if (training_loss := self._train(training, epoch)) is None:
                break
            loss = self._validate(validation)
            if epoch <= schedule.first_kept_epoch or loss is None or self._best_loss is None or loss < self._best_loss:
                self.best_epoch, self._best_loss = epoch, loss
                self._best_weights = copy.deepcopy(self._network.state_dict())
            self.epochs.append(EpochFigures(epoch=epoch, training_loss=training_loss, validation_loss=loss))
            if checkpoint:
                checkpoint.write(self._state())
            on_epoch(self.epochs[-1])
        self._network.load_state_dict(self._best_weights)
        self._network.eval()

    def _train(self, examples: Sequence[Example], epoch: int) -> float | None:
        learner, random = self._learner, np.random.default_rng([self._schedule.seed, epoch])
        learner.seed(int(random.integers(2**62)))
        batches, losses = learner.batches([examples[index] for index in random.permutation(len(examples))]), []
        self._network.train()
        for index, batch in enumerate(batches):
            self._progress(f"training, epoch {epoch}", index, len(batches))
            step, step_count = (epoch - 1) * len(batches) + index + 1, self._schedule.epochs * len(batches)
            self._optimiser.param_groups[0]["lr"] = learner.learning_rate(step, step_count)
            self._optimiser.zero_grad()
            losses.append(learner.backward(batch, epoch))
            if losses[-1].terms:
                nn.utils.clip_grad_norm_(self._network.parameters(), self._schedule.most_gradient_norm)
                self._optimiser.step()
        return _mean(losses)

    @torch.no_grad()
    def _validate(self, examples: Sequence[Example]) -> float | None:
        batches, losses = self._learner.batches(examples), []
        self._network.eval()
        for index, batch in enumerate(batches):
            self._progress("validating", index, len(batches))
            losses.append(self._learner.validate(batch))
        return _mean(losses)

    def _state(self) -> dict[str, Any]:
        return {
            "weights": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "epochs": [figures.model_dump() for figures in self.epochs],
            "best": (self.best_epoch, self._best_weights, self._best_loss),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.epochs = [EpochFigures(**figures) for figures in state["epochs"]]
        self.best_epoch, self._best_weights, self._best_loss = state["best"]


def _mean(losses: Sequence[Loss]) -> float | None:
    count = sum(loss.terms for loss in losses)
    return sum(loss.total for loss in losses) / count if count else None
