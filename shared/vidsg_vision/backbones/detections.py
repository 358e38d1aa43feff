"""What a detector must do, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vidsg_core.arrays import Table


@dataclass
class Detections(Table):
    """Boxes that their detector can score against any name later on, without the picture."""

    boxes: np.ndarray  # [R, 4]
    embeddings: np.ndarray  # [R, C], unit length, in the space of the detector's `embed_names`
    class_terms: np.ndarray  # [R, K], whatever else the detector needs for scoring


@dataclass
class Scan:
    """A frame, and what a first pass over the whole of it found."""

    pixels: np.ndarray  # uint8 [H, W, 3]
    detections: Detections
    people: np.ndarray  # [P, 4], the most prominent first

    @property
    def main_person(self) -> np.ndarray | None:
        return self.people[0] if len(self.people) else None


# R detections -> calibrated log-odds [R, N] that each is each of N names. Zero is even odds for every detector.
NameScorer = Callable[[Detections], np.ndarray]


class DetectorStream(Protocol):
    """For consecutive frames of one size. One thread may scan while another refines earlier frames."""

    def scan(self, pictures: Sequence[np.ndarray]) -> list[Scan]:
        """Each picture is uint8 [H, W, 3]."""

    def refine(self, scans: Sequence[Scan]) -> list[Detections]:
        """The detections to keep of each frame, after any further pass."""


class Detector(Protocol):
    def open_stream(self, first_picture: np.ndarray, fps: float) -> DetectorStream:
        """For one stretch of one video."""

    def embed_names(self, names: Sequence[str]) -> np.ndarray:
        """[N, C], unit length."""

    def scorer(self, names: Sequence[str]) -> NameScorer: ...
