"""EtC's equation 7: two base models, tied by the mutual loss, and the contrastive loss on the first."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_trainer.locator.bases import BaseResult, base_loss
from vidsg_trainer.locator.clarify import contrastive_loss, mutual_loss
from vidsg_trainer.locator.examples import Example
from vidsg_trainer.locator.expand import draw_descriptions
from vidsg_vision.backbones.devices import device
from vidsg_vision.locating.inputs import Lexicon, resample
from vidsg_vision.locating.network import LocatorNetwork, NetworkShape


class ExpandThenClarify(nn.Module):
    def __init__(
        self, shape: NetworkShape, mean_clip: Tensor, lexicon: Lexicon, options: LocatorTrainingOptions
    ) -> None:
        super().__init__()
        self.lexicon, self.options = lexicon, options
        self.initial = LocatorNetwork(shape)
        self.expanded = LocatorNetwork(shape) if options.mutual_weight else None
        for network in filter(None, (self.initial, self.expanded)):
            network.mean_clip.copy_(mean_clip)

    def backward(self, batch: Sequence[Example], epoch: int, generator: torch.Generator) -> float:
        """Leave the gradients of one step on the parameters, and return its loss."""
        options, elapsed = self.options, epoch / self.options.epochs
        warm = epoch > options.warmup_epochs
        features = self._features(batch)
        first = self._base(self.initial, features, [example.text for example in batch], elapsed, generator)
        results = {self.initial: first}
        clarifying = self._contrast(batch, first.best) if warm else torch.zeros((), device=device())
        if self.expanded:
            # The second model warms up too, or the first would begin by learning from random boundaries.
            descriptions = draw_descriptions(batch, first.best, options.drawn_frames, generator)
            results[self.expanded] = second = self._base(self.expanded, features, descriptions, elapsed, generator)
            if warm:
                clarifying = clarifying + options.mutual_weight * mutual_loss(first.best, second.best)

        total = clarifying
        for network, result in results.items():
            total = total + (result.loss if result.head_loss is None else _split_backward(network, result))
        if total.requires_grad:
            total.backward()
        return total.item()

    @torch.no_grad()
    def validation_loss(self, batch: Sequence[Example]) -> float:
        """The first model's objective, with the same hidden words and negatives at every epoch."""
        texts, generator = [example.text for example in batch], torch.Generator().manual_seed(0)
        result = self._base(self.initial, self._features(batch), texts, 1, generator)
        return float(result.loss + (result.head_loss or 0) + self._contrast(batch, result.best))

    def _features(self, batch: Sequence[Example]) -> Tensor:
        return torch.stack([resample(each.features.float(), self.options.clips) for each in batch]).to(device())

    def _base(
        self,
        network: LocatorNetwork,
        features: Tensor,
        texts: list[str],
        elapsed: float,
        generator: torch.Generator,
    ) -> BaseResult:
        words = self.lexicon.encode(texts, device())
        return base_loss(network, features, words, self.options, elapsed=elapsed, generator=generator)

    def _contrast(self, batch: Sequence[Example], proposals: Tensor) -> Tensor:
        options, loss = self.options, torch.zeros((), device=device())
        for wanted, scores in (
            (options.match_frames, [example.frame_scores for example in batch]),
            (options.match_descriptions, [example.description_scores for example in batch]),
        ):
            if wanted and options.contrastive_weight:
                stacked = torch.stack(scores).to(device())
                loss += contrastive_loss(proposals, stacked, flank=options.flank, margin=options.contrastive_margin)
        return options.contrastive_weight * loss


def _split_backward(network: LocatorNetwork, result: BaseResult) -> Tensor:
    """CNM's alternation in one step: ranking moves only the proposal head, and reconstruction the rest."""
    head_loss = cast(Tensor, result.head_loss)
    head = list(network.proposal_head.parameters())
    rest = [weight for name, weight in network.named_parameters() if not name.startswith("proposal_head.")]
    head_loss.backward(inputs=head, retain_graph=True)
    result.loss.backward(inputs=rest, retain_graph=True)
    return (result.loss + head_loss).detach()
