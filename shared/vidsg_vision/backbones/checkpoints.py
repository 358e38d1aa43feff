"""Reading a pretrained model's settings and weights, as transformers' `save_pretrained` writes them."""

import json
from typing import Any

import torch
from safetensors import safe_open

from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import COLOUR_FILES, model_folder, weight_files

__all__ = ["Checkpoint", "load_once"]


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

    def tensors(self, prefix: str) -> dict[str, torch.Tensor]:
        """The weights whose names start with `prefix`, without it."""
        found = {}
        for path in weight_files(self.folder):
            with safe_open(path, "pt") as file:
                names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
                found |= {name.removeprefix(prefix): file.get_tensor(name).float() for name in names}
        return found
