"""Binary cross-entropy for labels that say what is true but seldom what is false."""

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from vidsg_core.arrays import group_maximum
from vidsg_core.schemas.training import GraphTrainingOptions
from vidsg_trainer.graph.counting import true_if_unsaid
from vidsg_trainer.graph.examples import Examples
from vidsg_vision.scoring.prior import Prior

PAIR_MENTION_RATE = 0.6


class CaptionLoss:
    def __init__(self, prior: Prior, mention_rates: np.ndarray, options: GraphTrainingOptions) -> None:
        self._rates, self._class_count = mention_rates.astype(np.float32), len(prior.labels)
        # Without a penalty for overruling general knowledge, the network learns the captions' turns of phrase.
        self._penalties = prior.known * options.restraint * options.prior
        self._unmentioned_is_false, self._has_prior = options.unmentioned == "false", options.prior
        # [predicates, predicates]. "Not touching" rules out "holding", and the other way round.
        self._same_family = (prior.families[:, None] == prior.families).astype(np.float32)
        self._rules_out = self._same_family * (prior.negative[:, None] != prior.negative)

    def __call__(self, residuals: Tensor, examples: Examples, *, relabel: bool = False) -> Tensor:
        """Summed over pairs. residuals [P, 1 + predicates]"""
        logits = residuals + torch.from_numpy(examples.prior_logits).to(residuals)
        said = self._relabel(examples, logits[:, 0].detach().cpu().numpy()) if relabel else examples.said
        paired, chances = said.max(axis=1), expit(examples.prior_logits)
        complete = examples.complete | self._unmentioned_is_false
        # The affinity head learns from every pair of a labelled frame, the predicates from labelled pairs only.
        affinity = np.where(paired, 1, ~complete * true_if_unsaid(chances[:, 0], PAIR_MENTION_RATE))
        scored = examples.labelled & self._has_prior
        said, complete = said[paired].astype(np.float32), complete[paired, None]
        in_family = said @ self._same_family > 0
        false = (said @ self._rules_out > 0) | (complete & in_family)
        predicates = np.maximum(said, ~false * true_if_unsaid(chances[paired, 1:], self._rates * ~complete))
        # With no prior to keep to, a family that has no label for the pair teaches nothing.
        counted = np.ones_like(in_family) if self._has_prior else in_family
        penalties = paired[:, None] * ~examples.complete[:, None] * self._penalties
        return (
            _cross_entropy(logits[:, 0], scored, affinity[scored]).sum()
            + (_cross_entropy(logits[:, 1:], paired, predicates) * torch.from_numpy(counted).to(logits)).sum()
            + (torch.from_numpy(penalties).to(residuals) * residuals[:, 1:] ** 2).sum()
        )

    def _relabel(self, examples: Examples, affinity_logits: np.ndarray) -> np.ndarray:
        """Where a frame has one labelled pair of two classes, the label goes to the model's own best such pair."""
        keys = (
            examples.frames * self._class_count + examples.actor_classes
        ) * self._class_count + examples.thing_classes
        groups = np.unique(keys, return_inverse=True)[1]
        paired, affinity = examples.said.any(axis=1), expit(affinity_logits)
        movable = ((np.bincount(groups, paired) == 1) & (np.bincount(groups, examples.drawn) == 0))[groups]
        holder = np.zeros(len(groups), int)
        holder[groups[paired]] = np.flatnonzero(paired)
        best = affinity == group_maximum(groups, affinity)
        return np.where(movable[:, None], examples.said[holder[groups]] & best[:, None], examples.said)


def _cross_entropy(logits: Tensor, rows: np.ndarray, targets: np.ndarray) -> Tensor:
    chosen = logits.index_select(0, torch.from_numpy(np.flatnonzero(rows)).to(logits.device))
    return functional.binary_cross_entropy_with_logits(chosen, torch.from_numpy(targets).to(chosen), reduction="none")
