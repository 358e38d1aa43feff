"""Objects that users taught by drawing boxes, which are recognised by likeness to those examples."""

from functools import cached_property

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from vidsg_vision.features.frames import Regions

LOGITS_PER_SIMILARITY = 40.0


def appearance(regions: Regions) -> np.ndarray:
    """[R, C + D], unit length: the detector's and the encoder's embeddings, with equal weight."""
    return np.concatenate([regions.embeddings, regions.encoder_embeddings], axis=1) / np.sqrt(2, dtype=np.float32)


class TaughtObject(BaseModel):
    examples: list[list[float]]  # each an `appearance`
    thresholds: list[float]  # for each example, the similarity to it that gives even odds

    @cached_property
    def _examples(self) -> np.ndarray:
        return np.array(self.examples, np.float32)

    def scores(self, regions: Regions) -> np.ndarray:
        """[R], the chance that each region shows the object."""
        margins = appearance(regions) @ self._examples.T - np.array(self.thresholds, np.float32)
        return expit(LOGITS_PER_SIMILARITY * margins.max(axis=1))
