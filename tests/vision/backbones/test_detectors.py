"""Each detector behind the one Protocol."""

import os
import subprocess
import sys

import numpy as np
import pytest
import transformers

from vidsg_core import boxes
from vidsg_core.errors import InvalidInput
from vidsg_testing import samples
from vidsg_vision.backbones.detector import detector, embed_names, open_detector
from vidsg_vision.backbones.owlvit.passes import Candidates
from vidsg_vision.backbones.owlvit.regions import select_regions
from vidsg_vision.backbones.owlvit.whole_frames import WholeFrames
from vidsg_vision.backbones.settings import network_settings

DETR = "facebook/detr-resnet-50"
SCENE = {"person": (0.02, 0, 0.5, 1), "cat": (0.55, 0.3, 1, 0.9)}


def detect(chosen, pixels):
    stream = chosen.open_stream(pixels, 2)
    scans = stream.scan([pixels])
    return scans[0], stream.refine(scans)[0]


@pytest.mark.parametrize("name", [network_settings().detector, DETR])
def test_scores_are_above_even_odds_for_what_is_there_and_below_for_what_is_not(name):
    chosen = open_detector(name) if name == DETR else detector()
    scan, found = detect(chosen, samples.compose(SCENE, (480, 270)))
    logits = chosen.scorer(["person", "cat", "bus", "no such thing"])(found)
    assert (logits.max(axis=0) > 0).tolist() == [True, True, False, False]
    assert boxes.iou(found.boxes[logits.argmax(axis=0)[:2]], np.array(list(SCENE.values()))).min() > 0.5
    assert boxes.iou(scan.main_person, np.array(SCENE["person"])) > 0.5
    assert found.embeddings.shape[1] == chosen.embed_names(["cat"]).shape[1]


def test_a_fixed_class_answers_to_its_other_names_only():
    chosen = open_detector(DETR)
    assert {"sofa"} <= set(chosen._names_of("couch")) and "table" in chosen._names_of("dining table")
    assert "dog" not in chosen._names_of("hot dog")


def test_vidsg_predict_works_with_detr(tmp_path):
    picture = samples.write_picture(tmp_path / "a.png")
    command = [sys.executable, "-c", "from vidsg.cli import main; main()", "predict", picture, "--min-score", "0"]
    printed = subprocess.check_output(command, env=os.environ | {"VIDSG_DETECTOR": DETR}, text=True)
    assert '"label":"person"' in printed.replace(" ", "")


def test_another_of_transformers_detectors_works_from_its_folder(tmp_path):
    """A small YOLOS with random weights, which need no download."""
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.YolosConfig(**sizes, image_size=[64, 64], id2label={0: "cat", 1: "cup"})
    transformers.YolosForObjectDetection(config).save_pretrained(tmp_path)
    transformers.YolosImageProcessorPil(size={"shortest_edge": 64, "longest_edge": 96}).save_pretrained(tmp_path)
    chosen = open_detector(str(tmp_path))
    _, found = detect(chosen, samples.compose(SCENE))
    assert len(found) and chosen.scorer(["cat", "cup"])(found).max(axis=1).min() > -5


def test_a_model_that_is_no_detector_is_refused_by_name():
    with pytest.raises(InvalidInput, match="VIDSG_DETECTOR=google/siglip"):
        open_detector("google/siglip-base-patch16-224")


def test_clothes_in_the_same_box_do_not_displace_the_person():
    box, names = np.array([[0, 0, 1, 1]] * 2, np.float32), embed_names(["shirt", "man"])
    found = Candidates(box, names, np.array([[-0.95, 100], [-1, 100]]), best_logits=np.array([0.5, -1.4]))
    pixels = samples.compose({})
    kept = select_regions(WholeFrames(detector().runtime(), detector().queries, pixels).view(pixels, found), None)
    assert kept.embeddings.tolist() == embed_names(["man"]).tolist()
