"""Named boxes, as parallel arrays."""

from dataclasses import dataclass

import numpy as np

from vidsg_core.arrays import Table

# Ids from here on are those of objects that the user gave.
FIRST_GIVEN_ID = 2**30


@dataclass
class Objects(Table):
    """A region that could be either of two classes is here twice."""

    frames: np.ndarray  # [N], counted from the first frame at hand
    ids: np.ndarray  # [N], of its track
    classes: np.ndarray  # [N]
    scores: np.ndarray  # [N]
    boxes: np.ndarray  # [N, 4]
    embeddings: np.ndarray  # [N, C], the detector's
    encoder_embeddings: np.ndarray  # [N, D], the encoder's

    @property
    def given(self) -> np.ndarray:
        """Which [N] come from the user, and are therefore never doubted or dropped."""
        return self.ids >= FIRST_GIVEN_ID
