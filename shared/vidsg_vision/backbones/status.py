"""What `vidsg doctor` and `vidsg download` need from the networks."""

import numpy as np
import torch

from vidsg_core.progress import Progress, reporting_to
from vidsg_vision.backbones.detector import detector
from vidsg_vision.backbones.devices import device, matrix_instructions, precision
from vidsg_vision.backbones.encoder import encoder
from vidsg_vision.backbones.int8 import has_vnni
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.streams import reuses_tokens
from vidsg_vision.backbones.video_encoder import video_runtime


def describe_runtime() -> dict[str, str]:
    settings, on_gpu = network_settings(), device().type == "cuda"
    return {
        "device": torch.cuda.get_device_name(device()) if on_gpu else f"{device()}, {torch.get_num_threads()} threads",
        "instructions": " ".join(matrix_instructions()),
        "precision": "int8, 7-bit weights" if precision() == "int8" and not has_vnni() else precision(),
        "reuse": "on" if reuses_tokens() else "off",
        "detector": settings.detector,
        "encoder": settings.encoder,
        "cache": str(settings.cache),
    }


def prepare_networks(progress: Progress) -> None:
    """Downloads the detector and the encoders, and quantises them where this machine runs int8."""
    with reporting_to(progress):
        detector().open_stream(np.zeros((1, 1, 3), np.uint8), 1)
        encoder().open_stream()
        video_runtime()
