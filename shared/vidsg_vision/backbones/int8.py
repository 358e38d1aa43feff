"""Backbones in int8 through OpenVINO. Each is quantised once per machine and cached."""

import hashlib
import subprocess
import sys
import weakref
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor

from vidsg_core.errors import Unavailable
from vidsg_core.progress import Progress
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import float_dtype
from vidsg_vision.backbones.model_files import weight_files
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.threads import PASS_THREADS
from vidsg_vision.backbones.vit import Backbone, Session

# OpenVINO and NNCF report usage from the moment they are imported, unless this package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

RECIPE_VERSION = 1
QUANTISING_STEPS = 4
SHAPE_FIELDS = ("patch_px", "grid_side", "extra_tokens", "width")
FIXED_INPUTS = 3  # patches, cells and slots come before the memory


class Int8Runtime:
    def __init__(self, kind: type[Backbone], checkpoint: Checkpoint, progress: Progress) -> None:
        path = _cache_path(checkpoint)
        with FileLock(path.with_name("quantising.lock")):  # one for all, as each takes gigabytes
            if not path.exists():
                _quantise_apart(kind, checkpoint, path, progress)
        core = openvino.Core()
        model = core.read_model(path)
        self.patch_px, self.grid_side, self._extra_tokens, self._width = (
            model.get_rt_info(name).astype(int) for name in SHAPE_FIELDS
        )
        self._memory_count = len(model.inputs) - FIXED_INPUTS
        self._memory_type = openvino.Type.bf16 if float_dtype() == torch.bfloat16 else openvino.Type.f32
        boundary = openvino.preprocess.PrePostProcessor(model)
        for index in range(self._memory_count):
            boundary.input(FIXED_INPUTS + index).tensor().set_element_type(self._memory_type)
            boundary.output(1 + index).tensor().set_element_type(self._memory_type)
        options = {
            "NUM_STREAMS": kind.passes_at_once,
            "INFERENCE_NUM_THREADS": kind.passes_at_once * PASS_THREADS,
            "ENABLE_CPU_PINNING": False,
        }
        self._compiled = core.compile_model(boundary.build(), "CPU", options)
        self._spare: SimpleQueue[tuple[openvino.InferRequest, list[list[openvino.Tensor]]]] = SimpleQueue()

    def session(self, token_count: int) -> Session:
        try:  # Fresh memory costs as much as a tenth of a pass, so that of ended sessions is used again.
            request, memories = self._spare.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
            # Each call writes the memory that the next one reads, so two sets take turns and nothing is copied.
            memories = [[openvino.Tensor(self._memory_type, [1]) for _ in range(self._memory_count)] for _ in "ab"]
        for tensor in chain(*memories):
            tensor.shape = [1, token_count + self._extra_tokens, self._width]

        def run(patches: Tensor, cells: Tensor, slots: Tensor) -> np.ndarray:
            fixed = [openvino.Tensor(tensor.contiguous().numpy()) for tensor in (patches[None], cells, slots)]
            request.set_input_tensors(dict(enumerate(fixed + memories[0])))
            request.set_output_tensors(dict(enumerate(memories[1], start=1)))
            request.start_async()
            request.wait()
            memories.reverse()
            return request.get_output_tensor(0).data[0].copy()

        weakref.finalize(run, self._spare.put, (request, memories))
        return run

    def run_whole(self, patches: Tensor, cells: Tensor) -> np.ndarray:
        run, slots = self.session(len(cells)), torch.arange(len(cells))
        return np.stack([run(picture, cells, slots) for picture in patches])


def _cache_path(checkpoint: Checkpoint) -> Path:
    weights = weight_files(checkpoint.folder)[0].resolve()
    identity = f"{RECIPE_VERSION} {openvino.__version__} {weights} {weights.stat().st_mtime_ns}"
    folder = network_settings().cache / "int8"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.xml"


def _quantise_apart(kind: type[Backbone], checkpoint: Checkpoint, path: Path, progress: Progress) -> None:
    """In a process of its own, which takes its gigabytes with it and keeps NNCF off standard output."""
    stage = f"preparing {checkpoint.name} (once)"
    progress(stage, 0, QUANTISING_STEPS)
    command = [sys.executable, "-P", "-m", f"{__package__}.quantise", f"{kind.__module__}:{kind.__name__}"]
    command += [str(checkpoint.folder), str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process:
        assert process.stdout is not None
        line = ""
        try:
            for line in process.stdout:
                if line.strip().isdigit():
                    progress(stage, int(line), QUANTISING_STEPS)
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise Unavailable(
            f"{checkpoint.name} could not be quantised ({line.strip()}). VIDSG_PRECISION=float32 runs it as it is."
        )
