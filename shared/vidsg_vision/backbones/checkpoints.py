"""Pretrained files, from a folder or the model hub."""

import json
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import torch
from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache
from safetensors import safe_open

from vidsg_core.errors import Unavailable

T = TypeVar("T")
WEIGHTS = "model.safetensors"
NEEDED_FILES = ("config.json", WEIGHTS)


def load_once(load: Callable[[], T]) -> Callable[[], T]:
    """Like `functools.cache`, but threads that ask at the same time share one load."""
    lock, cached = threading.Lock(), cache(load)

    @wraps(load)
    def locked() -> T:
        with lock:
            return cached()

    return locked


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = Path(name) if Path(name).is_dir() else _download(name)

    def read_json(self, file_name: str) -> dict[str, Any]:
        return json.loads((self.folder / file_name).read_bytes())

    def tensors(self, prefix: str) -> dict[str, torch.Tensor]:
        """The weights whose names start with `prefix`, without it."""
        with safe_open(self.folder / WEIGHTS, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name.removeprefix(prefix): file.get_tensor(name).float() for name in names}


def _download(name: str) -> Path:
    # Once the files are here, start without asking the hub.
    cached = [try_to_load_from_cache(name, file) for file in NEEDED_FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    try:
        snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model"])
        return Path(hf_hub_download(name, WEIGHTS)).parent  # last, so that with it everything is there
    except Exception as error:
        raise Unavailable(f"The model {name!r} could not be downloaded: {error}") from error
