"""Which pretrained networks run, and how."""

from functools import cache
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import Field

from vidsg_core.settings import EnvironmentSettings

Precision = Literal["int8", "bfloat16", "float16", "float32"]
VIDEO_ENCODER = "microsoft/xclip-base-patch32"
OPEN_CLIP_PREFIX = "open_clip:"


class NetworkSettings(EnvironmentSettings):
    detector: str = Field(
        "google/owlvit-base-patch32",
        description="OWL-ViT or one of transformers' object detectors: `NAME[@REVISION]` or a folder.",
    )
    encoder: str = Field(
        "google/siglip-base-patch16-224",
        description="A SigLIP checkpoint or its folder, or `open_clip:ARCHITECTURE/PRETRAINED`.",
    )
    describer: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    device: str = Field("auto", description="`auto`, `cpu`, `cuda`, `cuda:N` or `mps`.")
    precision: Precision | Literal["auto"] = "auto"
    reuse: bool = Field(True, description="Compute only the parts of a frame that changed.")
    cache: Path = Field(
        default_factory=lambda: user_cache_path("vidsg"),
        description="Quantised networks and text embeddings; safe to delete.",
    )


@cache
def network_settings() -> NetworkSettings:
    return NetworkSettings()
