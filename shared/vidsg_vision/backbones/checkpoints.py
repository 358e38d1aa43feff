"""Reading a pretrained model's settings and weights, as transformers' `save_pretrained` writes them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from vidsg_vision.backbones.model_files import COLOUR_FILES, model_folder, weight_files


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, model_folder(name)

    def read_json(self, file_name: str) -> dict[str, Any]:
        return json.loads((self.folder / file_name).read_bytes())

    def image_settings(self) -> dict[str, Any]:
        """The image processor's, which transformers 5 keeps inside the whole processor's."""
        nested, separate = COLOUR_FILES
        inside = self.read_json(nested).get("image_processor") if (self.folder / nested).exists() else None
        return inside or self.read_json(separate)

    def weights(self) -> "StoredWeights":
        return StoredWeights(weight_files(self.folder))


class StoredWeights(Mapping[str, torch.Tensor]):
    """Each is read, as float32, when it is asked for. So a network holds in memory only what it keeps."""

    def __init__(self, paths: list[Path]) -> None:
        opened = {path: safe_open(path, "pt", backend="pread") for path in paths}
        self._places = {name: (path, file) for path, file in opened.items() for name in file.keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> torch.Tensor:
        return self._places[name][1].get_tensor(name).float()

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def mapped(self, name: str) -> torch.Tensor:
        """For a table of which few rows are used: it stays in its file, as it is stored."""
        with safe_open(self._places[name][0], "pt") as file:
            return file.get_tensor(name)
