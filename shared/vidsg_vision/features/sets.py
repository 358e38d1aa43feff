"""Named feature sets. Each is keyed by all that made it, so adding or changing one leaves the others valid."""

import hashlib
import json

import numpy as np
from safetensors.numpy import load, save

from vidsg_core.store import FileStore, features_prefix
from vidsg_vision.backbones.model_files import encoder_fingerprint, fingerprint
from vidsg_vision.backbones.settings import VIDEO_ENCODER, network_settings

Arrays = dict[str, np.ndarray]


class FeatureSet:
    """Files of arrays about one video. `recipe` holds everything else that decides their values."""

    def __init__(self, storage: FileStore, content_hash: str, name: str, recipe: dict[str, object]) -> None:
        self._storage = storage
        digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
        self.prefix = f"{features_prefix(content_hash)}/{name}-{digest}"

    def has(self, part: str) -> bool:
        return self._storage.exists(self._key(part))

    def read(self, part: str) -> Arrays:
        return load(self._storage.read(self._key(part)))

    def write(self, part: str, arrays: Arrays) -> None:
        self._storage.write(self._key(part), save({name: np.ascontiguousarray(each) for name, each in arrays.items()}))

    def _key(self, part: str) -> str:
        return f"{self.prefix}/{part}.safetensors"


def encoder_recipe() -> dict[str, object]:
    """Settings count as they were given: `auto` is one value, so that a cluster's unlike machines share features."""
    return {"encoder": encoder_fingerprint(), "precision": network_settings().precision}


def detector_recipe() -> dict[str, object]:
    settings = network_settings()
    return {"detector": fingerprint(settings.detector), "precision": settings.precision, "reuse": settings.reuse}


def video_encoder_recipe() -> dict[str, object]:
    return {"video encoder": fingerprint(VIDEO_ENCODER), "precision": network_settings().precision}
