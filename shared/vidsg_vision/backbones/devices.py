"""The device and the arithmetic that suit this machine."""

from functools import cache

import torch

from vidsg_core.errors import Unavailable
from vidsg_vision.backbones.settings import Precision, network_settings


@cache
def device() -> torch.device:
    name = network_settings().device
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise Unavailable(f"VIDSG_DEVICE is {name!r}, but PyTorch finds no CUDA device.")
    return torch.device(name)


def matrix_instructions() -> list[str]:
    """The processor's instruction sets that matter to matrix products."""
    has = torch.cpu.get_capabilities()
    names = ("avx2", "avx512_f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8", "amx_bf16", "neon")
    return [name for name in names if has.get(name)]


@cache
def precision() -> Precision:
    """What the image backbones run in."""
    chosen = network_settings().precision
    if chosen != "auto":
        return chosen
    if device().type == "cuda":
        return "float16"
    # Without VNNI, int8 products can saturate and gain little.
    return "int8" if {"avx_vnni", "avx512_vnni"} & set(matrix_instructions()) else "float32"


@cache
def float_dtype() -> torch.dtype:
    """What the networks that stay in PyTorch run in."""
    if precision() != "int8":
        return getattr(torch, precision())
    return torch.bfloat16 if "avx512_bf16" in matrix_instructions() else torch.float32
