"""The image networks' arithmetic for a frame, in billions of operations. The baseline's is 148, all in float32."""

from collections import Counter
from pathlib import Path

from torch import Tensor, nn

from benchmarks.graphs import print_header, print_row
from benchmarks.speed.footage import file_sets
from benchmarks.speed.ratio import warm_client
from vidsg_vision.backbones.int8 import Int8Dense
from vidsg_vision.backbones.layers import Dense
from vidsg_vision.backbones.transformer import Attention

KINDS = {Int8Dense: "int8 layers", Dense: "float layers", Attention: "attention"}


def measure(folders: list[Path], files: int | None) -> None:
    counted: list[tuple[str, int]] = []

    def count(layer: nn.Module, inputs: tuple, outputs: Tensor) -> None:
        if isinstance(layer, Attention):
            keys = inputs[1].keys_and_values if inputs[1:] and inputs[1] else inputs[0]
            counted.append((KINDS[Attention], 4 * outputs.numel() * keys.shape[1]))
        elif type(layer) in KINDS:
            counted.append((KINDS[type(layer)], 2 * outputs.numel() * inputs[0].shape[-1]))

    with warm_client() as (client, scratch), nn.modules.module.register_module_forward_hook(count):
        print_header("", "files", "frames", *KINDS.values(), "all")
        for name, paths in file_sets(folders, files, scratch).items():
            counted.clear()
            frames, totals = sum(len(graph.frames) for graph in client.predict_many(paths)), Counter[str]()
            for kind, operations in counted:
                totals[kind] += operations
            cells = [totals[kind] / frames / 1e9 for kind in KINDS.values()]
            print_row(name, len(paths), frames, *cells, sum(cells))
