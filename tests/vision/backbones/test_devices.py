"""Choosing a device. The GPUs are stand-ins: only `torch.ones` is made to work or fail on them."""

import pytest
import torch

from vidsg_core.errors import Unavailable
from vidsg_vision.backbones import devices
from vidsg_vision.backbones.settings import network_settings

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    ones = torch.ones

    def set_up(*, gpus=0, mps=False, broken=(), device="auto", precision="auto"):
        def ones_on(*size, device):
            if device in broken:
                raise RuntimeError(NO_KERNEL)
            return ones(*size)

        monkeypatch.setattr(torch, "ones", ones_on)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        for name, value in {"device": device, "precision": precision, "cache": tmp_path}.items():
            monkeypatch.setattr(network_settings(), name, value)
        return str(devices.device()), devices.precision()

    for name in ("device", "precision"):  # Each call chooses anew, and this process's own choice stays.
        monkeypatch.setattr(devices, name, getattr(devices, name).__wrapped__)
    return set_up


def test_a_gpu_is_used_in_half_precision(machine):
    assert machine(gpus=1) == ("cuda:0", "float16")
    assert machine(mps=True) == ("mps", "float16")


def test_a_gpu_without_kernels_is_passed_over_with_a_word(machine, caplog):
    assert machine(gpus=1, broken=["cuda:0"])[0] == "cpu"
    assert NO_KERNEL in caplog.text
    with pytest.raises(Unavailable, match="no kernel image"):
        machine(gpus=1, broken=["cuda"], device="cuda")


def test_int8_never_meets_cuda_tensors(machine, caplog):
    assert machine(gpus=1, precision="int8")[0] == "cpu"
    assert machine(gpus=1, precision="int8", device="cuda") == ("cuda", "float16")
    assert "uses float16" in caplog.text


def test_workers_on_one_machine_take_its_gpus_in_turn(machine, monkeypatch):
    monkeypatch.setattr(devices, "_claims", [])
    monkeypatch.setattr(devices, "precision", lambda: None)
    assert [machine(gpus=2)[0] for _ in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    devices._claims[1].release()  # That worker has ended.
    assert machine(gpus=2)[0] == "cuda:1"


def test_no_product_on_cuda_needs_a_compiler(machine, monkeypatch):
    triton = torch.backends.python_native.triton
    monkeypatch.setattr(triton, "enabled", True)
    machine(gpus=1)
    assert not triton.enabled
