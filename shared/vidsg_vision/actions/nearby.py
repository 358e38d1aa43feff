"""Which detected things lie, next to each subject, as a predicate would have them."""

from collections.abc import Sequence

import numpy as np

from vidsg_core import boxes
from vidsg_vision.actions.subjects import Subjects
from vidsg_vision.scoring.geometry import LAYOUTS, PairGeometry

SAME_BOX_IOU = 0.7
REACH_S = 1.5  # A small thing is detected in some frames and not in others.


class Nearby:
    """Every subject with every other object of its frame, however faint."""

    def __init__(self, subjects: Subjects) -> None:
        self._subjects, objects = subjects, subjects.scene.objects
        owners, things = np.nonzero(subjects.frames[:, None] == objects.frames)
        apart = boxes.iou(subjects.boxes[owners], objects.boxes[things]) < np.where(
            subjects.scene.acts[things], SAME_BOX_IOU, 0.95
        )
        self.owners, self.things = owners[apart], things[apart]  # [P]: rows of the subjects, and of the objects
        self.classes = objects.classes[self.things]
        geometry = PairGeometry(subjects.boxes[self.owners], objects.boxes[self.things], subjects.scene.aspect)
        self.fits = geometry.layout_fits * objects.scores[self.things, None]  # [P, layouts]

    def evidence(self, classes: np.ndarray, layouts: Sequence[int]) -> np.ndarray:
        """[N, K] in 0..1 for K classes, each in a layout; 0 for the class -1."""
        present, members = np.unique(self.classes, return_inverse=True)
        best = np.zeros((len(self._subjects), len(present) + 1, len(LAYOUTS)), np.float32)
        np.maximum.at(best, (self.owners, members), self.fits)
        places = np.where(np.isin(classes, present), np.searchsorted(present, classes), len(present))
        return self._subjects.around(best[:, places, layouts], REACH_S)
