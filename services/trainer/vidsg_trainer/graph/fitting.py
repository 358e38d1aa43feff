"""The training loop: seeded, stopped early by validation, and resumed from its checkpoint."""

import copy
import io
from collections.abc import Callable, Sequence

import numpy as np
import torch

from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress
from vidsg_core.schemas.training import EpochFigures, GraphTrainingOptions
from vidsg_trainer.graph.examples import ClipStore
from vidsg_trainer.graph.loss import CaptionLoss
from vidsg_vision.backbones.devices import device
from vidsg_vision.scoring.network.network import RelationNetwork

CHECKPOINT_FILE = "checkpoint.pt"
WEIGHT_DECAY = 0.05
MOST_GRADIENT_NORM = 5.0
WARM_UP_STEPS = 10
LEAST_STEPS_PER_EPOCH = 6  # A few videos are taken in smaller steps, or there would be too few to learn from.

Clips = Sequence[tuple[int, int]]


class Fitter:
    def __init__(self, network: RelationNetwork, store: ClipStore, loss: CaptionLoss, options: GraphTrainingOptions):
        self.network, self._store, self._loss, self._options = network.to(device()), store, loss, options
        network.generator = torch.Generator(device())
        self._optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        self.history: list[EpochFigures] = []
        self.best_epoch, self._best_weights = 0, copy.deepcopy(network.state_dict())

    def step(self, clips: Clips, learning_rate: float | None, *, relabel: bool = False) -> tuple[float, int]:
        """The clips' summed loss and their number of labelled pairs. With no learning rate, nothing is learned."""
        if (examples := self._store.pack(clips)) is None:
            return 0.0, 0
        learning, count = learning_rate is not None, int(examples.said.any(axis=1).sum())
        with torch.set_grad_enabled(learning):
            loss = self._loss(self.network.train(learning)(examples), examples, relabel=relabel)
        if learning:
            self._optimiser.param_groups[0]["lr"] = learning_rate
            self._optimiser.zero_grad()
            (loss / count).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), MOST_GRADIENT_NORM)
            self._optimiser.step()
        return loss.item(), count

    def _pass_over(self, clips: Clips, stage: str, progress: Progress, epoch: int = 0) -> float | None:
        """The mean loss of a labelled pair. Epochs count from 1; 0 only measures."""
        options, total = self._options, np.zeros(2)
        size = max(1, min(options.clips_per_step, len(clips) // LEAST_STEPS_PER_EPOCH))
        starts = range(0, len(clips), size)
        for index, start in enumerate(starts):
            progress(stage, start, len(clips))
            rate = None
            if epoch:
                step = (epoch - 1) * len(starts) + index
                rate = options.learning_rate * min((step + 1) / WARM_UP_STEPS, 1 - step / len(starts) / options.epochs)
            total += self.step(clips[start : start + size], rate, relabel=options.relabel and epoch > 1)
        return total[0] / total[1] if total[1] else None

    def fit(
        self,
        training: Clips,
        validation: Clips,
        folder: ModelFolder,
        progress: Progress,
        on_epoch: Callable[[EpochFigures], None],
    ) -> None:
        """Leaves the network with its best epoch's weights."""
        options = self._options
        best_loss = (
            self._resume(folder)
            if folder.exists(CHECKPOINT_FILE)
            else self._pass_over(validation, "validating", progress)
        )
        for figures in self.history:
            on_epoch(figures)
        for epoch in range(len(self.history) + 1, options.epochs + 1):
            if epoch - self.best_epoch > options.patience:
                break
            chance = np.random.default_rng([options.seed, epoch])
            self.network.generator.manual_seed(int(chance.integers(2**62)))
            shuffled = [training[index] for index in chance.permutation(len(training))]
            training_loss = self._pass_over(shuffled, f"training, epoch {epoch}", progress, epoch)
            if training_loss is None:
                break
            validation_loss = self._pass_over(validation, "validating", progress)
            if validation_loss is None or best_loss is None or validation_loss < best_loss:
                best_loss, self.best_epoch = validation_loss, epoch
                self._best_weights = copy.deepcopy(self.network.state_dict())
            self.history.append(EpochFigures(epoch=epoch, training_loss=training_loss, validation_loss=validation_loss))
            self._save(folder, best_loss)
            on_epoch(self.history[-1])
        self.network.load_state_dict(self._best_weights)
        self.network.eval()

    def _save(self, folder: ModelFolder, best_loss: float | None) -> None:
        state = {
            "weights": self.network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "history": [figures.model_dump() for figures in self.history],
            "best": (self.best_epoch, self._best_weights, best_loss and float(best_loss)),
        }
        torch.save(state, content := io.BytesIO())
        folder.write(CHECKPOINT_FILE, content.getvalue())

    def _resume(self, folder: ModelFolder) -> float | None:
        state = torch.load(io.BytesIO(folder.read(CHECKPOINT_FILE)), map_location=device(), weights_only=True)
        self.network.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.history = [EpochFigures(**figures) for figures in state["history"]]
        self.best_epoch, self._best_weights, best_loss = state["best"]
        return best_loss
