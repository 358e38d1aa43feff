"""Models from a half-filled cache and from folders, and what is cached from them."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import huggingface_hub.constants
import numpy as np
import pytest
import torch
import transformers

from vidsg_core.errors import Unavailable
from vidsg_core.progress import report_progress, reporting_to
from vidsg_testing import samples
from vidsg_vision.backbones import model_files
from vidsg_vision.backbones.detector import open_detector
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import PINNED_REVISIONS, fingerprint, model_folder
from vidsg_vision.backbones.owlvit.detector import TEMPLATES
from vidsg_vision.backbones.settings import VIDEO_ENCODER, NetworkSettings, network_settings
from vidsg_vision.backbones.text_cache import TextCache
from vidsg_vision.backbones.words import WORD_MODEL

OWLVIT = "google/owlvit-base-patch32"
TOKENIZER_FILES = ("vocab.json", "merges.txt", "tokenizer_config.json", "special_tokens_map.json")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(network_settings(), "cache", tmp_path / "cache")
    return tmp_path / "cache"


def without_tokenizer(folder):
    folder.mkdir(parents=True)
    for file in model_folder(OWLVIT).iterdir():
        if file.name not in TOKENIZER_FILES:
            (folder / file.name).symlink_to(file.resolve())
    return folder


def save_small_owlvit(folder, seed):
    """Random weights in several shards, as `save_pretrained` writes them."""
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.OwlViTConfig(text_config=sizes, vision_config=sizes | {"image_size": 256}, projection_dim=32)
    transformers.OwlViTForObjectDetection(config).save_pretrained(folder, max_shard_size="1MB")
    transformers.AutoProcessor.from_pretrained(model_folder(OWLVIT)).save_pretrained(folder)
    return str(folder)


def test_every_default_model_is_pinned():
    defaults = [NetworkSettings.model_fields[name].default for name in ("detector", "encoder", "describer")]
    assert {*defaults, WORD_MODEL, VIDEO_ENCODER} <= PINNED_REVISIONS.keys()


@pytest.mark.skipif(huggingface_hub.constants.HF_HUB_OFFLINE, reason="it fetches a tokenizer from the model hub")
def test_a_half_download_is_completed_and_what_was_cached_from_one_is_not_used(tmp_path):
    repository = tmp_path / "hub" / f"models--{OWLVIT.replace('/', '--')}"
    snapshot = without_tokenizer(repository / "snapshots" / PINNED_REVISIONS[OWLVIT])
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    with closing(sqlite3.connect(tmp_path / "texts.sqlite")) as spoiled, spoiled:  # as version 0.1.0 left it
        spoiled.execute("CREATE TABLE texts (space, text, embedding, PRIMARY KEY (space, text))")
        same = np.full(512, 512**-0.5, np.float32).tobytes()
        spoiled.executemany(
            "INSERT INTO texts VALUES (?, ?, ?)", [(f"{OWLVIT} {TEMPLATES}", n, same) for n in ("cat", "bus")]
        )
    program = "from vidsg_vision.backbones.detector import embed_names as e; a, b = e(['cat', 'bus']); print(a @ b)"
    settings = {"HF_HUB_CACHE": str(tmp_path / "hub"), "VIDSG_CACHE": str(tmp_path), "VIDSG_DETECTOR": OWLVIT}
    assert float(subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings)) < 0.9
    assert all((snapshot / name).exists() for name in TOKENIZER_FILES)


def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    with pytest.raises(Unavailable, match="lacks its tokenizer's files"):
        open_detector(str(without_tokenizer(tmp_path / "model")))


def test_a_sharded_folder_from_save_pretrained_works_and_is_keyed_by_its_weights(tmp_path, own_cache):
    first, second = (save_small_owlvit(tmp_path / str(seed), seed) for seed in (0, 1))
    assert len(model_files.weight_files(tmp_path / "0")) > 1 and (tmp_path / "0/processor_config.json").exists()
    pixels = samples.compose({"cat": (0, 0, 1, 1)})
    stream = open_detector(first).open_stream(pixels, 2)
    assert np.isfinite(stream.refine(stream.scan([pixels]))[0].embeddings).all()
    assert fingerprint(first) == fingerprint(str(shutil.copytree(first, tmp_path / "copy"))) != fingerprint(second)
    assert (open_detector(first).embed_names(["cat"]) @ open_detector(second).embed_names(["cat"]).T).item() < 0.9


def test_a_missing_shard_is_named(tmp_path):
    save_small_owlvit(tmp_path, 0)
    (shard := model_files.weight_files(tmp_path)[-1]).unlink()
    with pytest.raises(Unavailable, match=shard.name):
        model_folder(str(tmp_path))


def test_embedding_thousands_of_names_can_be_cancelled_and_keeps_what_was_done(own_cache):
    embedded = []
    cache = TextCache(lambda: "space", lambda texts: embedded.extend(texts) or np.ones((len(texts), 4)))
    names = [f"name {number}" for number in range(1000)]

    def cancel(stage, done, total):
        if done:
            cache(["another job's name"])  # which would wait for ever behind a lock
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), reporting_to(cancel):
        cache(names)
    assert len(embedded) < 20
    assert len(cache(names)) == 1000 and len(embedded) == 1001


def test_waiting_for_a_load_can_be_cancelled_and_the_load_goes_on_for_others():
    release, starts = threading.Event(), []

    @load_once
    def network():
        starts.append(report_progress("downloading", 3, 10))
        return release.wait(60)

    def cancel(*position):
        if position == ("downloading", 3, 10):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), reporting_to(cancel):
        network()
    release.set()
    assert network() and len(starts) == 1


def test_a_failed_load_is_tried_again():
    divisors = iter([0, 2])
    network = load_once(lambda: 1 / next(divisors))
    with pytest.raises(ZeroDivisionError):
        network()
    assert network() == network() == 0.5
