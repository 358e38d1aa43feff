"""open_clip may be installed in a folder of its own, which VIDSG_TEST_OPEN_CLIP_PATH names."""

import importlib.util
import os
import subprocess
import sys

import pytest

FOLDER = os.environ.get("VIDSG_TEST_OPEN_CLIP_PATH", "")

# A small model with random weights, which need no download; the path through vidsg is that of any other.
PROGRAM = """
import json, sys
from pathlib import Path

import torch

if sys.argv[2]:
    # PyPI's torchvision cannot load its compiled operators beside a CPU-only torch. open_clip calls none of them,
    # but the import needs these two declared.
    sys.path.append(sys.argv[2])
    for name in ("nms", "qnms"):
        torch.library.define(f"torchvision::{name}", "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")

import open_clip, safetensors.torch

folder = Path(sys.argv[1])
config = {
    "embed_dim": 32,
    "vision_cfg": {"image_size": 64, "layers": 2, "width": 64, "patch_size": 16},
    "text_cfg": {"context_length": 16, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1},
}
safetensors.torch.save_file(open_clip.CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")
(folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config, "preprocess_cfg": {}}))

from vidsg_testing import samples
from vidsg_testing.scenes import perceived
from vidsg_testing.scenes import predicted
from vidsg_vision.backbones.encoder import embed_sentences

record = perceived(samples.write_picture(folder / "person.png"))
model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
with torch.no_grad():
    frame = model.encode_image(preprocess(samples.photograph("person"))[None], normalize=True)[0].numpy()
    text = model.encode_text(open_clip.get_tokenizer(f"local-dir:{folder}")(["a cup"]), normalize=True)[0].numpy()
assert record.timeline().embeddings[0] @ frame > 0.95
assert embed_sentences(["a cup"])[0] @ text > 0.999
assert "person" in {thing.label for thing in predicted(record)[0].objects}
"""


@pytest.mark.skipif(
    not (FOLDER or importlib.util.find_spec("open_clip")),
    reason="open_clip is not installed (it is the `open-clip` extra)",
)
def test_an_open_clip_model_serves_as_the_encoder(tmp_path):
    settings = {"VIDSG_ENCODER": f"open_clip:local-dir:{tmp_path}"}
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path, FOLDER], env=os.environ | settings, check=True)
