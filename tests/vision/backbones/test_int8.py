"""int8 layers against float32, on this processor and with the libraries held to AVX2."""

import os
import subprocess
import sys

import pytest
import torch

from vidsg_vision.backbones.devices import matrix_instructions
from vidsg_vision.backbones.int8 import Int8Layers, has_vnni, largest_weight
from vidsg_vision.backbones.layers import ACTIVATIONS, Affine, Dense
from vidsg_vision.backbones.quantising import InputRange, quantise_layer

pytestmark = pytest.mark.skipif("avx2" not in matrix_instructions(), reason="int8 needs AVX2")


def relative_error(layer, calibration, inputs):
    parts = quantise_layer(layer, InputRange.of(calibration, None), largest_weight())
    layers = Int8Layers({}, {f"{layer.key}/{name}": part for name, part in parts.items()}, torch.float32)
    exact = layer(inputs)
    return ((layers.dense(layer.key, None, layer.activation)(inputs) - exact).norm() / exact.norm()).item()


def random_layer(key, activation="none"):
    torch.manual_seed(0)
    return Dense(Affine(torch.randn(96, 256) / 16, torch.randn(96)), activation, key)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_layer_agrees_though_its_channels_differ_in_range(activation):
    layer = random_layer("widen", activation)
    calibration, inputs = torch.randn(2, 1, 500, 256) * torch.logspace(-1, 0.5, 256) + torch.randn(256)
    assert relative_error(layer, calibration, inputs) < 0.04


def test_activations_that_calibration_never_saw_are_not_clipped():
    layer = random_layer("block.narrow")
    calibration, inputs = ACTIVATIONS["silu"](torch.randn(2, 1, 50, 256))
    inputs[0, 3, 7] = 300
    assert relative_error(layer, calibration, inputs) < 0.04


def test_the_largest_bytes_and_weights_do_not_saturate():
    white = torch.full((1, 20, 256), 255, dtype=torch.uint8)
    layer = Dense(Affine(torch.ones(96, 256), torch.zeros(96)), key="embed")
    assert relative_error(layer, white // 2, white) < 1e-4


def test_without_vnni_the_kernel_is_the_prepacked_one(capfd):
    if has_vnni():
        pytest.skip("the next test runs this one without VNNI")
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        relative_error(random_layer("widen"), *torch.randn(2, 1, 48, 256))
    assert ",convolution," in capfd.readouterr().out


def test_all_of_that_holds_with_avx2_alone():
    if not has_vnni():
        pytest.skip("this processor has just shown it")
    held = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    command = [sys.executable, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider", __file__]
    assert "7 passed, 1 skipped" in subprocess.check_output(command, env=os.environ | held, text=True)
