"""Linear heads for all verbs at once, by ridge regression, and how much each is worth beside the base."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.linear_model import Ridge

from vidsg_core.progress import Progress
from vidsg_trainer.actions.examples import Examples
from vidsg_vision.actions.lessons import DENIED_TARGET

# The spread that each block of features is given: appearance, video, change, middle less ends, and the box's movement.
# The second suits videos whose scenes say nothing of the action.
EMPHASES = ((1.0, 1.0, 0.5, 0.5, 0.4), (0.4, 0.4, 1.0, 1.0, 0.6))
PENALTIES = (1.0, 4.0)
MOST_SEARCHED_ROWS = 4000
RIVAL_SHARE = 0.25  # Two verbs are rivals if less than this share of either is said together with the other.
# What a head's score, its best rival's and the base's logit are worth, then the offset, before any video is held out.
USUAL_MIX = np.array([9.0, -5.0, 0.3, -0.5])
MIX_SPREAD = np.array([3.0, 3.0, 0.3, 2.0])


class Recipe(NamedTuple):
    emphasis: tuple[float, ...]
    penalty: float


class Heads(NamedTuple):
    weights: np.ndarray  # [F, V]
    biases: np.ndarray  # [V]


def fit_heads(examples: Examples, block_sizes: Sequence[int], recipe: Recipe) -> Heads:
    variances = np.add.reduceat(examples.features.var(axis=0), np.cumsum([0, *block_sizes[:-1]]))
    # A block that hardly varies, as change does in pictures, is noise and is not scaled up.
    scales = np.repeat(recipe.emphasis / np.sqrt(variances + 0.01), block_sizes).astype(np.float32)
    targets = examples.targets - DENIED_TARGET * examples.denied
    ridge = Ridge(recipe.penalty, copy_X=False).fit(examples.features * scales, targets, examples.weights)
    weights = ridge.coef_.reshape(examples.targets.shape[1], -1).T * scales[:, None]
    return Heads(weights.astype(np.float32), np.atleast_1d(ridge.intercept_).astype(np.float32))


def held_out_scores(
    examples: Examples, folds: np.ndarray, block_sizes: Sequence[int], recipe: Recipe, progress: Progress
) -> np.ndarray:
    """[N, V]: each example's scores from heads that were fitted without its fold."""
    scores, numbers = np.zeros_like(examples.targets), np.unique(folds)
    for done, fold in enumerate(numbers):
        progress("holding videos out", done, len(numbers))
        heads = fit_heads(examples[folds != fold], block_sizes, recipe)
        scores[folds == fold] = examples.features[folds == fold] @ heads.weights + heads.biases
    return scores


def best_recipe(examples: Examples, folds: np.ndarray, block_sizes: Sequence[int], progress: Progress) -> Recipe:
    rows = slice(None, None, -(-len(examples) // MOST_SEARCHED_ROWS))
    sample = examples[rows]
    if len(np.unique(folds[rows])) < 2:
        return Recipe(EMPHASES[0], PENALTIES[0])

    def error(recipe: Recipe) -> float:
        scores = held_out_scores(sample, folds[rows], block_sizes, recipe, progress).clip(0, 1)
        return float(sample.weights @ ((scores - sample.targets) ** 2).sum(axis=1))

    return min((Recipe(*each) for each in product(EMPHASES, PENALTIES)), key=error)


def rivals_of(examples: Examples) -> np.ndarray:
    """[V, V]"""
    said = (examples.targets >= 1).astype(np.float32)
    together = (said * examples.weights[:, None]).T @ said
    return together < RIVAL_SHARE * np.minimum.outer(together.diagonal(), together.diagonal())


def fit_mix(evidence: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Logistic regression from held-out evidence [M, 3] to targets [M], drawn towards the usual mix. Gives [4]."""
    inputs = np.column_stack([evidence, np.ones(len(evidence))])

    def loss(mix: np.ndarray) -> tuple[float, np.ndarray]:
        logits, strays = inputs @ mix, (mix - USUAL_MIX) / MIX_SPREAD
        value = -weights @ (targets * log_expit(logits) + (1 - targets) * log_expit(-logits)) + strays @ strays / 2
        return value, inputs.T @ (weights * (expit(logits) - targets)) + strays / MIX_SPREAD

    return minimize(loss, USUAL_MIX, jac=True, bounds=[(0, None), (None, 0), (0, None), (None, None)]).x
