"""The losses of EtC's three base models: CPL, CNM and multiple-instance learning."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import relu

from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_vision.locating.network import MATCH_SCALE, LocatorNetwork, Words, bounds, gaussian_masks

WHOLE_VIDEO_MARGIN = 0.1
NEGATIVE_MARGIN = 0.15
MATCH_MARGIN = 0.5
MATCHED_PROPOSALS = 2
CPL_CLIPS = 50  # CPL's lambda is stated for masks of this length.


class BaseResult(NamedTuple):
    best: Tensor  # [B, 2], each sentence's best proposal
    loss: Tensor
    head_loss: Tensor | None = None  # CNM: trains the proposal head alone, which `loss` then does not reach


def base_loss(
    network: LocatorNetwork,
    features: Tensor,
    words: Words,
    options: LocatorTrainingOptions,
    *,
    elapsed: float,
    generator: torch.Generator,
) -> BaseResult:
    """`features` is [B, C, clip size], and `elapsed` the share of the epochs that are done."""
    clips = network.read_clips(features)
    proposals = network.propose(clips, words)
    if options.base == "mil":
        return _mil(network, clips, words, proposals, options)
    hidden = hide_words(words, network.shape.lexicon_size, generator)
    if options.base == "cnm":
        return _cnm(network, clips, words, hidden, proposals[:, 0])
    return _cpl(network, clips, words, hidden, proposals, options, elapsed)


def hide_words(words: Words, lexicon_size: int, generator: torch.Generator) -> Tensor:
    """A third of each sentence, [B, N]. The lexicon is ordered by frequency, and rarer words carry more."""
    rarity = (words.targets % lexicon_size + 2).log()
    # The largest keys are a weighted draw without replacement.
    keys = torch.rand(rarity.shape, generator=generator).to(rarity.device) ** (1 / rarity) * words.present
    ranks = keys.argsort(dim=1, descending=True).argsort(dim=1)
    return ranks < (words.present.sum(dim=1, keepdim=True) // 3).clamp(min=1)


def _cpl(
    network: LocatorNetwork,
    clips: Tensor,
    words: Words,
    hidden: Tensor,
    proposals: Tensor,
    options: LocatorTrainingOptions,
    elapsed: float,
) -> BaseResult:
    masks = network.masks(proposals)
    with torch.no_grad():
        best = _cheapest(proposals, network.costs(clips, words, masks, hidden))
    positive = network.masks(proposals[best])

    # One negative on each side. They start at the video's edges and close in as training goes on.
    start, end = bounds(proposals[best])
    reach = 0.5 * elapsed**options.negative_pace * torch.stack([start, 1 - end], dim=1)  # [B, 2]
    centres = torch.stack([reach[:, 0], 1 - reach[:, 1]], dim=1)
    negatives = gaussian_masks(centres, reach / 4.5, network.shape.clips)

    compared = torch.cat([torch.stack([positive, torch.ones_like(positive)], dim=1), negatives], dim=1)
    inside, whole, before, after = network.costs(clips, words, compared, hidden).unbind(dim=1)
    ranking = relu(inside - whole + WHOLE_VIDEO_MARGIN)
    ranking = ranking + relu(inside - before + NEGATIVE_MARGIN) + relu(inside - after + NEGATIVE_MARGIN)
    loss = ((inside + whole) / 2 + options.ranking_weight * ranking).mean()
    return BaseResult(proposals[best], loss + options.diversity_weight * _diversity(masks, options.overlap))


def _cnm(network: LocatorNetwork, clips: Tensor, words: Words, hidden: Tensor, proposal: Tensor) -> BaseResult:
    mask = network.masks(proposal)
    compared = torch.stack([mask, torch.ones_like(mask), 1 - mask], dim=1)
    inside, whole, outside = network.costs(clips, words, compared, hidden).unbind(dim=1)
    ranking = relu(inside - whole + WHOLE_VIDEO_MARGIN) + relu(inside - outside + NEGATIVE_MARGIN)
    return BaseResult(proposal, ((inside + whole) / 2).mean(), ranking.mean())


def _mil(
    network: LocatorNetwork, clips: Tensor, words: Words, proposals: Tensor, options: LocatorTrainingOptions
) -> BaseResult:
    """EtC's equation 3: a video's best proposals suit its own sentence better than its neighbour's."""
    masks = network.masks(proposals)
    others = Words(*(part.roll(1, dims=0) for part in words))
    costs = network.costs(clips, words, masks)
    other_costs = network.costs(clips, others, masks.detach())
    count = min(MATCHED_PROPOSALS, network.shape.proposals)
    own, other = (each.topk(count, largest=False).values.mean(dim=1) for each in (costs, other_costs))
    loss = relu((own - other) / MATCH_SCALE + MATCH_MARGIN).mean()
    diversity = options.diversity_weight * _diversity(masks, options.overlap)
    return BaseResult(proposals[_cheapest(proposals, costs)], loss + diversity)


def _cheapest(proposals: Tensor, costs: Tensor) -> tuple[Tensor, Tensor]:
    return torch.arange(len(proposals), device=proposals.device), costs.argmin(dim=1)


def _diversity(masks: Tensor, overlap: float) -> Tensor:
    """Keeps proposals apart, and near the width that `overlap` implies."""
    shares = masks / masks.sum(dim=-1, keepdim=True)
    products = shares @ shares.mT * masks.shape[-1] / CPL_CLIPS  # [B, P, P]
    return (products - overlap * torch.eye(masks.shape[1], device=masks.device)).square().sum(dim=(1, 2)).mean()
