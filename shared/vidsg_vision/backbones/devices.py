"""The device and the arithmetic that suit this machine."""

import logging
from contextlib import suppress
from functools import cache

import torch
from filelock import BaseFileLock, FileLock, Timeout

from vidsg_core.errors import Unavailable
from vidsg_vision.backbones.settings import Precision, network_settings

logger = logging.getLogger(__name__)
_claims: list[BaseFileLock] = []  # held until the process ends


@cache
def device() -> torch.device:
    settings = network_settings()
    if torch.cuda.is_available():
        # torch would compile some products with Triton on first use, and fail where there is no C compiler.
        torch.backends.python_native.triton.enabled = False  # type: ignore[attr-defined]
    if settings.device == "auto":
        return torch.device("cpu") if settings.precision == "int8" else _best_device()
    if fault := _fault_of(settings.device):
        raise Unavailable(f"VIDSG_DEVICE is {settings.device!r}, but PyTorch cannot compute there: {fault}")
    return torch.device(settings.device)


def _best_device() -> torch.device:
    for name in _accelerators():
        if not (fault := _fault_of(name)):
            return torch.device(name)
        logger.warning("PyTorch cannot compute on %s (%s), so vidsg does without it.", name, fault)
    return torch.device("cpu")


def _accelerators() -> list[str]:
    if not torch.cuda.is_available():
        return ["mps"] if torch.backends.mps.is_available() else []
    total = torch.cuda.device_count()
    first = _claim_turn() if total > 1 else 0
    return [f"cuda:{(first + offset) % total}" for offset in range(total)]


def _claim_turn() -> int:
    """The lowest number that no live process with the same cache holds, so that workers spread over the GPUs."""
    folder = network_settings().cache / "gpus"
    folder.mkdir(parents=True, exist_ok=True)
    turn = 0
    while True:
        lock = FileLock(folder / f"{turn}.lock", blocking=False, thread_local=False)
        with suppress(Timeout):
            lock.acquire()
            _claims.append(lock)
            return turn
        turn += 1


def _fault_of(name: str) -> str | None:
    """A device may be present and yet have no kernels in this build of PyTorch, which only trying it shows."""
    try:
        ones = torch.ones(8, 8, device=name)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        return str(error).strip().splitlines()[0]
    return None


def matrix_instructions() -> list[str]:
    """The processor's instruction sets that matter to matrix products, less those that PyTorch is held back from."""
    has, names = torch.cpu.get_capabilities(), ["avx2", "avx_vnni", "neon"]
    if torch.backends.cpu.get_cpu_capability() == "AVX512":
        names += ["avx512_f", "avx512_vnni", "avx512_bf16", "amx_int8", "amx_bf16"]
    return [name for name in names if has.get(name)]


@cache
def precision() -> Precision:
    """What the image backbones run in."""
    has_int8 = device().type == "cpu" and "avx2" in matrix_instructions() and torch.backends.mkldnn.is_available()
    best: Precision = "int8" if has_int8 else "float32" if device().type == "cpu" else "float16"
    chosen = network_settings().precision
    if chosen == "int8" and not has_int8:
        logger.warning("int8 runs on x86 processors with AVX2 alone, so vidsg uses %s on %s.", best, device())
        return best
    return best if chosen == "auto" else chosen


@cache
def float_dtype() -> torch.dtype:
    """What is not in int8 runs in this."""
    if precision() != "int8":
        return getattr(torch, precision())
    has_bfloat16 = "avx512_bf16" in matrix_instructions() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if has_bfloat16 else torch.float32
