"""The detector that `VIDSG_DETECTOR` names."""

from collections.abc import Sequence

import numpy as np

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.closed_set import ClosedSetDetector
from vidsg_vision.backbones.detections import Detector
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.owlvit.detector import OwlVitDetector
from vidsg_vision.backbones.settings import network_settings


def open_detector(name: str) -> Detector:
    checkpoint = Checkpoint(name)
    is_owlvit = checkpoint.read_json("config.json").get("model_type") == "owlvit"
    return OwlVitDetector(checkpoint) if is_owlvit else ClosedSetDetector(checkpoint)


@load_once
def detector() -> Detector:
    return open_detector(network_settings().detector)


def embed_names(names: Sequence[str]) -> np.ndarray:
    """[N, C], unit length, in the space of the detections' embeddings."""
    return detector().embed_names(names)
