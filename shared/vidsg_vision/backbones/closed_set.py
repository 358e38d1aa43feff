"""Any of transformers' object detectors with a fixed list of classes, such as DETR, as a `Detector`.

A box's class terms are its class's number and its log-odds. Its embedding is the encoder's for that class's name.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import logit

from vidsg_core import boxes
from vidsg_core.errors import InvalidInput
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.detections import Detections, DetectorStream, NameScorer, Scan
from vidsg_vision.backbones.devices import device
from vidsg_vision.backbones.encoder import embed_things
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.text_models import quiet_transformers
from vidsg_vision.backbones.threads import run_pass
from vidsg_vision.backbones.timm_resnets import without_timm

KEPT_REGIONS = 64
LEAST_SCORE = 0.05
OTHER_CLASS_LOGIT = -20.0


class ClosedSetDetector:
    def __init__(self, checkpoint: Checkpoint) -> None:
        config = checkpoint.read_json("config.json")
        if "id2label" not in config or "text_config" in config:
            raise InvalidInput(
                f"VIDSG_DETECTOR={checkpoint.name} is neither OWL-ViT nor a detector with a fixed list of classes."
            )
        named = {int(number): name.lower().replace("_", " ") for number, name in config["id2label"].items()}
        self._classes = [named.get(number, "") for number in range(max(named) + 1)]
        self._network = load_once(lambda: _load(checkpoint))

    def open_stream(self, first_picture: np.ndarray, fps: float) -> DetectorStream:
        """It remembers nothing from frame to frame, so it is its own stream."""
        self._network()
        self.embed_names(self._classes)
        return self

    def embed_names(self, names: Sequence[str]) -> np.ndarray:
        return embed_things(names)

    def scorer(self, names: Sequence[str]) -> NameScorer:
        answers_to = np.stack([np.isin([name.lower() for name in names], self._names_of(own)) for own in self._classes])
        return lambda found: np.where(
            answers_to[found.class_terms[:, 0].astype(int)], found.class_terms[:, 1:], OTHER_CLASS_LOGIT
        )

    def scan(self, pictures: Sequence[np.ndarray]) -> list[Scan]:
        scans, is_person = [], self.scorer(["person"])
        for pixels in pictures:
            found = self._detect(pixels)
            people = found.boxes[is_person(found)[:, 0] > 0]
            scans.append(Scan(pixels, found, people[np.argsort(-boxes.area(people))]))
        return scans

    def refine(self, scans: Sequence[Scan]) -> list[Detections]:
        return [scan.detections for scan in scans]

    def _names_of(self, own: str) -> list[str]:
        """A "couch" is a "sofa" too, and a "dining table" a "table". A "hot dog" is no "dog", which is a class."""
        others = [*knowledge().detector_names_of(own), own.rpartition(" ")[2]]
        return [own, *(name for name in others if name not in self._classes)]

    @torch.inference_mode()
    def _detect(self, pixels: np.ndarray) -> Detections:
        processor, model = self._network()
        inputs = processor(images=pixels, input_data_format="channels_last", return_tensors="pt")
        outputs = run_pass(lambda: model(**inputs.to(device())))
        [found] = processor.post_process_object_detection(outputs, threshold=LEAST_SCORE, target_sizes=[(1, 1)])
        best = found["scores"].argsort(descending=True)[:KEPT_REGIONS]
        scores, classes, corners = (found[name][best].cpu().numpy() for name in ("scores", "labels", "boxes"))
        return Detections(
            boxes=corners.clip(0, 1),
            embeddings=self.embed_names(self._classes)[classes],
            class_terms=np.column_stack([classes, logit(scores.clip(max=1 - 1e-6))]).astype(np.float32),
        )


def _load(checkpoint: Checkpoint) -> tuple[Any, Any]:
    transformers = quiet_transformers()
    try:
        options = without_timm(transformers.AutoConfig.from_pretrained(checkpoint.folder))
        model, report = transformers.AutoModelForObjectDetection.from_pretrained(
            checkpoint.folder, dtype=torch.float32, output_loading_info=True, **options
        )
        processor = transformers.AutoImageProcessor.from_pretrained(checkpoint.folder)
    except (ValueError, ImportError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InvalidInput(f"VIDSG_DETECTOR={checkpoint.name} cannot be loaded as a detector: {reason}") from error
    if missing := sorted(report["missing_keys"]):  # transformers would fill them with random numbers
        raise InvalidInput(f"VIDSG_DETECTOR={checkpoint.name} lacks weights, such as {missing[0]}.")
    return processor, model.to(device()).eval()
