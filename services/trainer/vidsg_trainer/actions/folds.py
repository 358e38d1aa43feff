"""Which videos are held out together."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from sklearn.neighbors import NearestNeighbors

from vidsg_core.arrays import unit
from vidsg_trainer.actions.examples import Examples

FOLDS = 8
FOLDS_OF_MANY, MANY_EXAMPLES = 3, 4000
LEAST_VIDEOS_TO_FOLD = 3  # With fewer, their stretches are held out.
# Clips cut from one recording give each other away, and would make any head seem right.
SAME_RECORDING_SIMILARITY = 0.5  # cosine, with the data set's mean taken away
NEIGHBOURS = 5
MOST_TOGETHER_SHARE = 1 / 3  # of a verb's videos


def folds_of(examples: Examples, appearances: np.ndarray, contents: list[str], seed: int) -> np.ndarray:
    """[N], from appearances [N, D]. Copies and lookalikes stay together, and each verb is spread over the folds."""
    parts = np.unique(contents, return_inverse=True)[1][examples.videos]
    if len(np.unique(parts)) < LEAST_VIDEOS_TO_FOLD:
        parts = parts * 2**20 + examples.stretches
    parts = np.unique(parts, return_inverse=True)[1]
    verbs = _sums(parts, examples.targets).argmax(axis=1)
    centred = unit(_sums(parts, appearances - appearances.mean(axis=0)))
    groups = np.unique(_lookalikes(centred, np.bincount(verbs)[verbs] * MOST_TOGETHER_SHARE), return_inverse=True)[1][
        parts
    ]
    said = _sums(groups, examples.targets)
    order = np.lexsort((np.random.default_rng(seed).random(len(said)), said.argmax(axis=1)))
    return (np.argsort(order) % (FOLDS if len(examples) < MANY_EXAMPLES else FOLDS_OF_MANY))[groups]


def _sums(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, values.shape[1]), np.float32)
    np.add.at(sums, groups, values)
    return sums


def _lookalikes(appearances: np.ndarray, most_together: np.ndarray) -> list[int]:
    """A group's number for each, joining the most alike first."""
    groups, count = DisjointSet(range(len(appearances))), min(NEIGHBOURS, len(appearances) - 1)
    if count:
        distances, neighbours = NearestNeighbors(n_neighbors=count, metric="cosine").fit(appearances).kneighbors()
        for first, place in zip(*np.divmod(np.argsort(distances, axis=None, kind="stable"), count), strict=True):
            second = neighbours[first, place]
            fits = groups.subset_size(first) + groups.subset_size(second) <= min(most_together[[first, second]])
            if fits and 1 - distances[first, place] >= SAME_RECORDING_SIMILARITY:
                groups.merge(first, second)
    return [groups[index] for index in range(len(appearances))]
