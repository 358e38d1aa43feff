"""Objects that users taught by drawing boxes, which are recognised by likeness to those examples."""

from functools import cached_property

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from vidsg_vision.features.frames import Regions

LOGITS_PER_LIKENESS = 15.0


def appearance(regions: Regions) -> np.ndarray:
    """[R, C + D], unit length: the detector's and the encoder's embeddings, with equal weight."""
    return np.concatenate([regions.embeddings, regions.encoder_embeddings], axis=1) / np.sqrt(2, dtype=np.float32)


class TaughtObject(BaseModel):
    """A linear score for each example: 0 for the average region of its video, and 1 for the example itself."""

    directions: list[list[float]] = []  # each in the space of `appearance`
    thresholds: list[float] = []  # the product with each direction that gives even odds

    @cached_property
    def _directions(self) -> np.ndarray:
        return np.array(self.directions, np.float32)

    def scores(self, regions: Regions) -> np.ndarray:
        """[R], the chance that each region shows the object."""
        margins = appearance(regions) @ self._directions.T - np.array(self.thresholds, np.float32)
        return expit(LOGITS_PER_LIKENESS * margins.max(axis=1))
