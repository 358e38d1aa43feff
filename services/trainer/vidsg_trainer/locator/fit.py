"""The training loop: seeded, resumable, and keeping the epoch with the lowest loss on held-out videos."""

import copy
import io
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import torch

from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress
from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_core.schemas.training import EpochFigures
from vidsg_trainer.locator.examples import Example
from vidsg_trainer.locator.objective import ExpandThenClarify
from vidsg_vision.backbones.devices import device
from vidsg_vision.locating.inputs import Lexicon, WordEmbedder, split_words
from vidsg_vision.locating.model import Locator
from vidsg_vision.locating.network import NetworkShape

CHECKPOINT_FILE = "checkpoint.pt"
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
    folder: ModelFolder,
    progress: Progress,
    on_epoch: Callable[[EpochFigures], None],
) -> Fitted:
    """With no validation examples, the last epoch is kept."""
    model = _build_model(training, options, embed)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    epochs: list[EpochFigures] = []
    best_weights = model.initial.state_dict()
    if folder.exists(CHECKPOINT_FILE):
        saved = torch.load(io.BytesIO(folder.read(CHECKPOINT_FILE)), device(), weights_only=True)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        epochs, best_weights = [EpochFigures(**figures) for figures in saved["epochs"]], saved["best"]

    for epoch in range(len(epochs) + 1, options.epochs + 1):
        training_loss = _train_epoch(model, optimiser, training, epoch, progress)
        losses = [model.validation_loss(batch) for batch in _batches(validation, options.batch_size)]
        validation_loss = fmean(losses) if losses else None
        epochs.append(EpochFigures(epoch=epoch, training_loss=training_loss, validation_loss=validation_loss))
        if _best_epoch(epochs, options) == epoch:
            best_weights = copy.deepcopy(model.initial.state_dict())
        state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "best": best_weights}
        checkpoint = io.BytesIO()
        torch.save(state | {"epochs": [figures.model_dump() for figures in epochs]}, checkpoint)
        folder.write(CHECKPOINT_FILE, checkpoint.getvalue())
        on_epoch(epochs[-1])

    model.initial.load_state_dict(best_weights)
    return Fitted(Locator(model.initial, model.lexicon, options.window_s), epochs, _best_epoch(epochs, options))


def _build_model(
    examples: Sequence[Example], options: LocatorTrainingOptions, embed: WordEmbedder
) -> ExpandThenClarify:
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


def _train_epoch(
    model: ExpandThenClarify,
    optimiser: torch.optim.Optimizer,
    examples: Sequence[Example],
    epoch: int,
    progress: Progress,
) -> float:
    options = model.options
    # Seeded afresh, so that a resumed training repeats an undisturbed one.
    generator = torch.Generator().manual_seed(hash((options.seed, epoch)))
    order = torch.randperm(len(examples), generator=generator).tolist()
    batches = _batches([examples[index] for index in order], options.batch_size)
    losses = []
    for step, batch in enumerate(batches, start=(epoch - 1) * len(batches) + 1):
        ramp = step / options.warmup_steps
        optimiser.param_groups[0]["lr"] = options.learning_rate * min(ramp, ramp**-0.5)
        optimiser.zero_grad()
        losses.append(model.backward(batch, epoch, generator))
        torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
        optimiser.step()
        progress("training", step, options.epochs * len(batches))
    return fmean(losses)


def _batches(examples: Sequence[Example], size: int) -> list[Sequence[Example]]:
    """Dealt like cards: sizes differ by one at most, and neighbours tend to come from different videos."""
    count = -(-len(examples) // size)
    return [examples[first::count] for first in range(count)]


def _best_epoch(epochs: Sequence[EpochFigures], options: LocatorTrainingOptions) -> int:
    """Warm-up epochs count only while there are no others."""
    candidates = epochs[options.warmup_epochs :] or epochs
    return min(reversed(candidates), key=lambda figures: figures.validation_loss or 0).epoch
