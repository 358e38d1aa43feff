"""The program that quantises a backbone: `quantise MODULE:CLASS CHECKPOINT OUTPUT.xml`. It prints each step done."""

import pkgutil
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skimage.data
import torch
from PIL import Image

from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.int8 import SHAPE_FIELDS, openvino
from vidsg_vision.backbones.patches import PatchGrid, resize_to_patches
from vidsg_vision.backbones.vit import Backbone

PHOTOGRAPHS = (
    "astronaut.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "motorcycle_left.png",
    "rocket.jpg",
)
# How much of the activations' range moves into the weights. NNCF's own 0.95 ruins these networks' weights.
SMOOTHING = 0.4


def calibration_inputs(backbone: Backbone) -> Iterator[list[np.ndarray]]:
    """Each photograph whole and as a dim, blurred detail, which is how indoor video looks."""
    for name in PHOTOGRAPHS:
        photograph = Image.open(Path(skimage.data.data_dir) / name).convert("RGB")
        width, height = photograph.size
        detail = photograph.crop((width // 6, height // 8, width * 5 // 6, height // 2)).reduce(2)
        for pixels in (np.array(photograph), np.array(detail) // 2):
            grid = PatchGrid.fitting(pixels, backbone.grid_side)
            patches = resize_to_patches(torch.from_numpy(pixels), grid, backbone.patch_px)[None]
            count = patches.shape[1]
            memory = np.zeros((1, count + backbone.extra_tokens, backbone.width), np.float32)
            fixed = [patches.numpy(), grid.cells(backbone.grid_side).numpy(), np.arange(count)]
            yield fixed + [memory] * (2 * len(backbone.blocks))


def convert(backbone: Backbone, example: list[np.ndarray]) -> openvino.Model:
    from openvino import opset13
    from openvino.frontend import ConversionExtension

    return openvino.convert_model(
        backbone,
        example_input=tuple(map(torch.tensor, example)),
        input=[[1, -1, array.shape[-1]] if array.ndim == 3 else [-1] for array in example],
        # The stock conversion scatters element by element; whole rows are far quicker.
        extension=ConversionExtension(
            "aten::index_copy",
            lambda node: opset13.scatter_update(*map(node.get_input, (0, 2, 3, 1))).outputs(),
        ),
    )


def quantise(model: openvino.Model, backbone: Backbone, samples: list[list[np.ndarray]]) -> openvino.Model:
    import nncf  # only now that telemetry is off

    exact = [rf"__module\.{re.escape(layer)}/.*" for layer in backbone.exact_layers]
    return nncf.quantize(
        model,
        nncf.Dataset(samples),
        subset_size=len(samples),
        model_type=nncf.ModelType.TRANSFORMER,
        ignored_scope=nncf.IgnoredScope(patterns=exact, types=["ScaledDotProductAttention"]),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.DISABLE,
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=SMOOTHING),
        ),
    )


def main(kind: str, checkpoint: str, output: str) -> None:
    backbone = pkgutil.resolve_name(kind)(Checkpoint(checkpoint)).eval()
    samples = list(calibration_inputs(backbone))
    print(1, flush=True)
    model = convert(backbone, samples[-1])
    print(2, flush=True)
    model = quantise(model, backbone, samples)
    print(3, flush=True)
    for name in SHAPE_FIELDS:
        model.set_rt_info(getattr(backbone, name), name)
    # The graph file appears last, so an interrupted run leaves nothing that looks finished.
    path = Path(output)
    draft = path.with_stem(f"{path.stem}-draft")
    openvino.save_model(model, draft, compress_to_fp16=False)
    for suffix in (".bin", ".xml"):
        draft.with_suffix(suffix).replace(path.with_suffix(suffix))
    print(4, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
