"""Stretching embeddings along the directions in which actions differ, so that heads go less by the scene."""

from collections.abc import Sequence

import numpy as np

from vidsg_vision.actions.catalogue import Catalogue

USUAL_DIRECTION = 10  # This one of the phrases' principal directions is stretched by STRETCH.
STRETCH = 2.0
REST = 0.3  # Every direction keeps this much, since a new verb may show in any.


class ActionDirections:
    def __init__(self, catalogue: Catalogue, block_sizes: Sequence[int]) -> None:
        frames, clips = (
            _stretching(each[: catalogue.general_count]) for each in (catalogue.embeddings, catalogue.clip_embeddings)
        )
        self._matrices, self._starts = (
            [frames, clips, frames, frames, np.eye(block_sizes[-1], dtype=np.float32)],
            np.cumsum(block_sizes[:-1]),
        )

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """[N, F] -> [N, F]. Being symmetric, it also turns weights for its outputs into those for its inputs."""
        return np.hstack(
            [block @ matrix for block, matrix in zip(np.hsplit(features, self._starts), self._matrices, strict=True)]
        )


def _stretching(phrases: np.ndarray) -> np.ndarray:
    _, spreads, directions = np.linalg.svd(phrases - phrases.mean(axis=0), full_matrices=False)
    stretches = STRETCH * np.sqrt(spreads / spreads[USUAL_DIRECTION])
    return ((directions.T * stretches) @ directions + REST * np.eye(phrases.shape[1])).astype(np.float32)
