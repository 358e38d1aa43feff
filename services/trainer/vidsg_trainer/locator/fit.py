"""Fitting a locator to examples."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from vidsg_core.progress import Progress
from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_core.schemas.training import EpochFigures
from vidsg_trainer.fitting import Checkpoint, Fitter, Loss, Schedule
from vidsg_trainer.locator.examples import Example
from vidsg_trainer.locator.objective import ExpandThenClarify
from vidsg_vision.backbones.devices import device
from vidsg_vision.locating.inputs import Lexicon, WordEmbedder, split_words
from vidsg_vision.locating.model import Locator
from vidsg_vision.locating.network import NetworkShape

MAX_LEXICON = 8000
MAX_GRADIENT_NORM = 10


class Fitted(NamedTuple):
    locator: Locator
    epochs: list[EpochFigures]
    best_epoch: int


def fit_locator(
    training: Sequence[Example],
    validation: Sequence[Example],
    options: LocatorTrainingOptions,
    embed: WordEmbedder,
    checkpoint: Checkpoint | None,
    progress: Progress,
    on_epoch: Callable[[EpochFigures], None],
) -> Fitted:
    """Keeps the epoch after the warm-up with the lowest validation loss."""
    model = build_model(training, options, embed)
    schedule = Schedule(options.epochs, options.seed, MAX_GRADIENT_NORM, first_kept_epoch=options.warmup_epochs + 1)
    fitter = Fitter(_LocatorLearner(model), schedule, progress)
    fitter.fit(training, validation, checkpoint, on_epoch)
    locator = Locator(model.initial, model.lexicon, options.window_s, options.weight)
    return Fitted(locator, fitter.epochs, fitter.best_epoch)


def build_model(examples: Sequence[Example], options: LocatorTrainingOptions, embed: WordEmbedder) -> ExpandThenClarify:
    texts = [example.text for example in examples]
    if options.mutual_weight:
        texts += sorted({text for example in examples for clip in example.descriptions for text in clip})
    counts = Counter(word for text in texts for word in split_words(text))
    lexicon = Lexicon([word for word, _ in counts.most_common(MAX_LEXICON)], embed)
    shape = NetworkShape(
        **options.model_dump(include={"base", "width", "layers", "clips"}),
        proposals=1 if options.base == "cnm" else options.proposals,
        clip_size=examples[0].features.shape[1],
        word_size=embed(lexicon.words[:1]).shape[1],
        lexicon_size=len(lexicon.words),
    )
    mean_clip = torch.zeros(shape.clip_size)
    for example in examples:
        mean_clip += example.features.float().mean(dim=0) / len(examples)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(options.seed)
        return ExpandThenClarify(shape, mean_clip, lexicon, options).to(device())


class _LocatorLearner:
    def __init__(self, network: ExpandThenClarify) -> None:
        self.network, self._options, self._generator = network, network.options, torch.Generator()

    def batches(self, examples: Sequence[Example]) -> list[Sequence[Example]]:
        """Sizes differ by one at most, and neighbours in a batch tend to come from different videos."""
        count = -(-len(examples) // self._options.batch_size)
        return [examples[first::count] for first in range(count)]

    def learning_rate(self, step: int, step_count: int) -> float:
        ramp = step / self._options.warmup_steps
        return self._options.learning_rate * min(ramp, ramp**-0.5)

    def seed(self, seed: int) -> None:
        self._generator.manual_seed(seed)

    def backward(self, batch: Sequence[Example], epoch: int) -> Loss:
        return Loss(self.network.backward(batch, epoch, self._generator), 1)

    def validate(self, batch: Sequence[Example]) -> Loss:
        return Loss(self.network.validation_loss(batch), 1)
