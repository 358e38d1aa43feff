"""What is kept of one frame."""

from dataclasses import dataclass, field

import numpy as np

from vidsg_vision.backbones.detections import Detections


def _nothing() -> np.ndarray:
    return np.zeros(0, np.float32)


@dataclass
class Regions(Detections):
    encoder_embeddings: np.ndarray  # [R, D], unit length: the encoder's embedding, pooled over the box


@dataclass
class FrameFeatures:
    """Frames in which nothing changed share their arrays and their `regions`, so none may be altered."""

    time_s: float
    regions: Regions
    after_cut: bool = False
    embedding: np.ndarray = field(default_factory=_nothing)  # [D], unit length: the encoder's, of the whole frame
    person_embedding: np.ndarray = field(default_factory=_nothing)  # [D], around the main person, else the frame's
    person_box: np.ndarray = field(default_factory=_nothing)  # [4], zeros where there is none
    motion: float = 0.0  # the share of the frame that differs from the one before
    clip_embedding: np.ndarray = field(default_factory=_nothing)  # [C], unit length: of the 2 s that hold the frame
    clip_box: np.ndarray = field(default_factory=_nothing)  # [4], the part of those frames that it shows
    given_embeddings: np.ndarray = field(default_factory=_nothing)  # [B, D], of the caller's own boxes; not stored
