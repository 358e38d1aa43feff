"""The default detector and encoder as transformers runs them: in float32, on every sampled frame, whole.

It prints the frames and the seconds as JSON. Loading and the names' embeddings are not timed, and it builds no graph.
"""

import argparse
import json
import time
from pathlib import Path

import torch
import transformers

from vidsg_media.decode import FrameSampler
from vidsg_vision.backbones.model_files import model_folder
from vidsg_vision.backbones.settings import NetworkSettings


def load(model_class: type, setting: str) -> tuple:
    folder = model_folder(NetworkSettings.model_fields[setting].default)
    return model_class.from_pretrained(folder).eval(), transformers.AutoProcessor.from_pretrained(folder)


@torch.inference_mode()
def main(files: list[Path], vocabulary: Path) -> None:
    transformers.logging.set_verbosity_error()  # It would list the unused text weights.
    owlvit, owlvit_inputs = load(transformers.OwlViTForObjectDetection, "detector")
    siglip, siglip_inputs = load(transformers.SiglipVisionModel, "encoder")
    names = owlvit_inputs(text=json.loads(vocabulary.read_bytes())["objects"], return_tensors="pt")
    queries = owlvit.owlvit.get_text_features(**names).pooler_output[None]
    ends_s = []
    for path in files:
        with path.open("rb") as file:
            for _, pixels in FrameSampler(file, path.name, fps=2, max_side_px=8192):
                patches, _ = owlvit.image_embedder(**owlvit_inputs(images=pixels, return_tensors="pt"))
                owlvit.class_predictor(patches.flatten(1, 2), queries)
                owlvit.box_predictor(patches.flatten(1, 2), patches)
                siglip(**siglip_inputs(images=pixels, return_tensors="pt"))
                ends_s.append(time.perf_counter())
    print(json.dumps({"frames": len(ends_s) - 1, "seconds": ends_s[-1] - ends_s[0]}))  # The first frame warms up.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--vocabulary", type=Path, required=True)
    main(**vars(parser.parse_args()))
