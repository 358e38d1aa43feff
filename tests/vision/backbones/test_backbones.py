"""vidsg's own forward passes against transformers', and int8 and reuse against those."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import torch
import transformers

from vidsg_core import boxes
from vidsg_core.arrays import unit
from vidsg_testing import samples
from vidsg_vision.backbones.cells import Cells
from vidsg_vision.backbones.changes import block_colours, changed_patches, is_cut
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.detector import detector, embed_names
from vidsg_vision.backbones.encoder import encoder
from vidsg_vision.backbones.layers import Layers
from vidsg_vision.backbones.owlvit.detector import TEMPLATES
from vidsg_vision.backbones.owlvit.network import OwlVitBackbone
from vidsg_vision.backbones.owlvit.outputs import decode_detections, raw_logits
from vidsg_vision.backbones.patches import PatchGrid, resize_to_patches
from vidsg_vision.backbones.runtime import Runtime
from vidsg_vision.backbones.settings import VIDEO_ENCODER, network_settings
from vidsg_vision.backbones.siglip import SiglipBackbone
from vidsg_vision.backbones.streams import PictureStream
from vidsg_vision.backbones.video_encoder import embed_clip, embed_clip_phrases
from vidsg_vision.backbones.xclip import XClipBackbone

DETECTOR, ENCODER = network_settings().detector, network_settings().encoder
WIDE = PatchGrid(13, 24)
SCENE = {"person": (0.05, 0, 0.6, 1), "cup": (0.65, 0.4, 1, 0.9)}


@cache
def exact(kind, name, device="cpu", dtype=torch.float32):
    return Runtime(kind(Checkpoint(name), Layers(Checkpoint(name).weights(), torch.device(device), dtype)))


def run(runtime, pixels, grid):
    patches = resize_to_patches(torch.tensor(pixels), grid, runtime.patch_px)
    return runtime.run_whole(patches[None], grid.cells(runtime.grid_side))[0]


def normalised(name, pixels):
    colours = Checkpoint(name).image_settings()
    return torch.tensor((pixels / 255 - colours["image_mean"]) / colours["image_std"]).float().permute(2, 0, 1)[None]


@torch.inference_mode()
def test_the_detector_equals_transformers():
    pixels, grid, queries = samples.compose(SCENE, (768, 768)), PatchGrid(24, 24), embed_names(["person", "cup"])
    stock = transformers.OwlViTForObjectDetection.from_pretrained(Checkpoint(DETECTOR).folder).eval()
    features = stock.image_embedder(normalised(DETECTOR, pixels))[0]
    logits = stock.class_predictor(features.flatten(1, 2), torch.tensor(queries)[None])[0][0]
    centre_and_size = stock.box_predictor(features.flatten(1, 2), features)[0].numpy()
    ours = decode_detections(run(exact(OwlVitBackbone, DETECTOR), pixels, grid), grid, 24)
    assert raw_logits(ours, queries) == pytest.approx(logits.numpy(), abs=0.02)
    assert ours.boxes == pytest.approx(boxes.from_centres(*np.hsplit(centre_and_size, 2)).clip(0, 1), abs=2e-3)


@torch.inference_mode()
def test_pooling_the_whole_frame_equals_transformers():
    pixels = samples.compose(SCENE, (224, 224))
    stock = transformers.SiglipVisionModel.from_pretrained(Checkpoint(ENCODER).folder).eval()
    expected = unit(stock(normalised(ENCODER, pixels)).pooler_output.numpy())[0]
    cells = Cells(*np.hsplit(run(exact(SiglipBackbone, ENCODER), pixels, PatchGrid(14, 14)), [768]))
    assert encoder().finish(cells.pool(np.array([[0, 0, 1, 1]], np.float32)))[0] @ expected > 0.999


@torch.inference_mode()
def test_the_video_encoder_equals_transformers():
    pictures = [samples.compose({"person": samples.walking_box(step / 8)}, (224, 224)) for step in range(8)]
    stock = transformers.XCLIPModel.from_pretrained(Checkpoint(VIDEO_ENCODER).folder).eval()
    frames = stock.vision_model(torch.cat([normalised(VIDEO_ENCODER, pixels) for pixels in pictures])).pooler_output
    expected = unit(stock.mit(stock.visual_projection(frames)[None]).pooler_output.numpy())[0]
    grid = PatchGrid(7, 7)
    patches = torch.stack([resize_to_patches(torch.tensor(pixels), grid, 32) for pixels in pictures])
    assert unit(exact(XClipBackbone, VIDEO_ENCODER).run_whole(patches, grid.cells(7))[0]) @ expected > 0.9999
    assert embed_clip(pictures) @ expected > 0.97


@pytest.mark.parametrize(
    ("name", "model_class", "padding", "embed", "templates"),
    [
        (DETECTOR, "OwlViTModel", "longest", lambda names: detector()._embed(names), TEMPLATES),
        (ENCODER, "SiglipModel", "max_length", lambda names: encoder().embed_texts(names), ["{}"]),
        (VIDEO_ENCODER, "XCLIPModel", "longest", embed_clip_phrases, ["{}"]),
    ],
)
@torch.inference_mode()
def test_text_embeddings_equal_transformers(name, model_class, padding, embed, templates):
    names, folder = ["cup", "person riding a red bicycle"], Checkpoint(name).folder
    texts = [template.format(each) for each in names for template in templates]
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(texts, padding=padding, return_tensors="pt")
    pooled = getattr(transformers, model_class).from_pretrained(folder).get_text_features(**tokens).pooler_output
    expected = unit(unit(pooled.numpy()).reshape(2, len(templates), -1).mean(axis=1))
    assert (embed(names) * expected).sum(axis=1).min() > 0.999


def test_this_machines_precision_finds_what_float32_does():
    pixels, queries = samples.compose(SCENE, (480, 270)), embed_names(["person", "cup"])
    fast, slow = (
        decode_detections(run(runtime, pixels, WIDE), WIDE, 24)
        for runtime in (detector().runtime(), exact(OwlVitBackbone, DETECTOR))
    )
    best = [found.boxes[raw_logits(found, queries).argmax(axis=0)] for found in (fast, slow)]
    assert boxes.iou(*best).min() > 0.85
    assert raw_logits(fast, queries).max(axis=0) == pytest.approx(raw_logits(slow, queries).max(axis=0), abs=0.4)


@pytest.mark.parametrize("float32", [False, True])
def test_recomputing_some_patches_of_the_same_picture_changes_nothing(float32, monkeypatch):
    runtime = exact(OwlVitBackbone, DETECTOR) if float32 else detector().runtime()
    monkeypatch.setattr(runtime.backbone, "things", None)  # no early exit
    patches, cells = resize_to_patches(torch.tensor(samples.compose(SCENE)), WIDE, 32), WIDE.cells(24)
    session = runtime.session(len(cells))
    whole = session(patches, cells, torch.arange(len(cells)))
    for rows in (torch.arange(0, len(cells), 5), torch.arange(3, 40)):
        assert session(patches[rows], cells[rows], rows) == pytest.approx(whole[rows], abs=0.02)


def test_patches_that_exit_early_leave_the_best_boxes_as_they_were():
    runtime, queries, last = detector().runtime(), embed_names(["person", "cup"]), []
    patches, cells = resize_to_patches(torch.tensor(samples.compose(SCENE, (480, 270))), WIDE, 32), WIDE.cells(24)
    with runtime.backbone.blocks[-1].widen.register_forward_hook(lambda layer, given, made: last.append(made.shape[1])):
        outputs = (
            runtime.session(len(cells))(patches, cells, torch.arange(len(cells))),
            runtime.run_whole(patches[None], cells)[0],
        )
    early, full = (decode_detections(each, WIDE, 24) for each in outputs)
    assert last[0] < last[1] / 2
    assert boxes.iou(*(found.boxes[raw_logits(found, queries).argmax(axis=0)] for found in (early, full))).min() > 0.85
    assert raw_logits(early, queries).max(axis=0) == pytest.approx(raw_logits(full, queries).max(axis=0), abs=0.4)


def stale_after(before, after, watched=()):
    stream, watched = PictureStream(detector().runtime(), WIDE), np.reshape(watched, (-1, 4))
    everything = stream.stale(before, watched)
    assert len(everything) == WIDE.rows * WIDE.columns
    stream.update(before, everything)
    stale = stream.stale(after, watched)
    stream.update(after, stale)
    assert not len(stream.stale(after, watched))
    return len(stale) / len(everything)


@pytest.mark.parametrize("brightness", [1, 0.25])
def test_only_what_changed_is_computed_and_a_small_hand_counts(brightness):
    still = samples.compose(SCENE, (480, 270))
    with_hand = still.copy()
    with_hand[40:50, 400:410] = (150, 110, 90)
    still, with_hand = ((pixels * brightness).astype(np.uint8) for pixels in (still, with_hand))
    assert stale_after(still, still) == 0
    assert 0 < stale_after(still, with_hand) < 0.05
    assert 0 < stale_after(with_hand, still) < 0.05


def test_a_faint_change_counts_only_where_it_is_watched_for():
    still = samples.compose(SCENE, (480, 270)).copy()
    shaded = still.copy()
    shaded[20:60, 380:440] -= 20
    assert stale_after(still, shaded) == 0
    assert 0 < stale_after(still, shaded, [0.7, 0, 1, 0.3]) < 0.1


def test_a_trembling_camera_costs_little_and_a_pan_a_lot():
    wide = samples.compose({"cup": (0, 0, 1, 1)}, (640, 270))
    first, trembled, panned = (wide[:, left : left + 480].copy() for left in (0, 3, 100))
    assert stale_after(first, trembled) < 0.1 < 0.6 < stale_after(first, panned)


def test_a_cut_is_told_from_a_light_going_on():
    cat, cup = (samples.compose({name: (0, 0, 1, 1)}).copy() for name in ("cat", "cup"))
    colours = [block_colours(pixels, WIDE) for pixels in (cat // 3, cat, cup)]
    assert [is_cut(now, then, changed_patches(now, then)) for then, now in pairwise(colours)] == [False, True]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_cuda_in_half_precision_agrees_with_the_cpu():
    pixels = torch.tensor(samples.compose(SCENE, (480, 270)))
    on_gpu = exact(OwlVitBackbone, DETECTOR, "cuda", torch.float16)
    outputs = on_gpu.run_whole(resize_to_patches(pixels.cuda(), WIDE, 32)[None], WIDE.cells(24))[0]
    expected = run(exact(OwlVitBackbone, DETECTOR), pixels.numpy(), WIDE)
    assert (unit(outputs) * unit(expected)).sum(axis=1).mean() > 0.99
