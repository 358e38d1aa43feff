"""Perceiving files and live frames, with the real networks."""

import gc
import io
from itertools import pairwise

import numpy as np
import pytest

from vidsg_core.errors import InvalidInput
from vidsg_core.memory_store import MemoryStore
from vidsg_core.progress import ignore_progress
from vidsg_media.decode import Frame
from vidsg_testing import samples
from vidsg_vision.backbones.detector import detector
from vidsg_vision.backbones.encoder import embed_things
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.streams import PictureStream
from vidsg_vision.backbones.video_encoder import embed_clip_phrases
from vidsg_vision.features.record import CHUNK_FRAMES, FeatureRecord
from vidsg_vision.perception.given_boxes import embed_areas, embed_boxes
from vidsg_vision.perception.perceive import perceive
from vidsg_vision.perception.perceiver import Perceiver

LEFT, RIGHT, WHOLE = (0, 0.1, 0.5, 0.9), (0.5, 0.1, 1, 0.9), (0, 0, 1, 1)


def film(folder, *scenes):
    return samples.write_video(folder / "a.mp4", map(samples.compose, scenes), fps=2).read_bytes()


def perceived(video, store=None, progress=ignore_progress, **span):
    record = FeatureRecord(store or MemoryStore(), "hash", 2, **span)
    perceive(record, io.BytesIO(video), "a.mp4", progress)
    return record


def chance_of(name, frame):
    return detector().scorer([name])(frame.regions).max()


def test_a_resumed_run_stores_the_same_and_sees_a_cut_on_a_chunks_first_frame(tmp_path):
    shots = [{"cat": WHOLE}] * 10 + [{"rocket": WHOLE}] * (CHUNK_FRAMES - 10) + [{"cup": WHOLE}] * (CHUNK_FRAMES + 20)
    video, store, starts = film(tmp_path, *shots), MemoryStore(), []

    def stop_late(stage, done, total):
        if stage == "perceiving" and done > 2 * CHUNK_FRAMES + 15:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        perceived(video, store, stop_late)
    resumed = perceived(video, store, lambda stage, done, total: starts.append(done))
    assert starts[0] == CHUNK_FRAMES
    assert store.files == perceived(video).storage.files
    frames = resumed.frames(0, len(shots))
    assert [index for index, frame in enumerate(frames) if frame.after_cut] == [10, CHUNK_FRAMES]
    assert [frame.time_s for frame in frames] == [index / 2 for index in range(len(shots))]


def test_a_still_scene_costs_one_frames_work_and_little_storage(tmp_path, monkeypatch):
    updates, update = [], PictureStream.update
    monkeypatch.setattr(PictureStream, "update", lambda *given: updates.append(len(given[2])) or update(*given))
    count = 3 * CHUNK_FRAMES
    record = perceived(film(tmp_path, *[{"cat": WHOLE}] * count))
    assert np.count_nonzero(updates) == 2  # the detector's and the encoder's
    assert sum(map(len, record.storage.files.values())) / count < 10_000
    assert chance_of("cat", record.frames(count - 1, count)[0]) > 0


@pytest.mark.parametrize(("subject", "is_skipped"), [("cup", True), ("person", False)])
def test_a_ticking_clock_soon_costs_nothing_unless_someone_is_there(subject, is_skipped):
    pictures = [samples.compose({subject: LEFT}) for _ in range(8)]
    for pixels in pictures[1::2]:
        pixels[12:18, 295:305] = 0
    with Perceiver(2) as perceiver:
        frames = [perceiver.submit([Frame(n / 2, pixels)]).result()[0] for n, pixels in enumerate(pictures)]
        arrival = perceiver.submit([Frame(4, samples.compose({subject: LEFT, "cat": RIGHT}))]).result()[0]
    assert frames[1].regions is not frames[0].regions
    assert (frames[7].regions is frames[6].regions is frames[5].regions) == is_skipped
    assert chance_of("cat", arrival) > chance_of("cat", frames[7]) + 2


def test_a_range_is_a_record_of_its_own(tmp_path):
    video, store = film(tmp_path, *[{"cat": WHOLE}] * 8, *[{"cup": WHOLE}] * 8), MemoryStore()
    record = perceived(video, store, start_s=3.5, end_s=5)
    frames = record.frames(0, 99)
    assert [(frame.time_s, frame.after_cut) for frame in frames] == [(0, False), (0.5, True), (1, False)]
    assert (record.summary.duration_s, record.summary.partial) == (1.5, False)
    assert not FeatureRecord(store, "hash", 2).exists()
    assert perceived(video, store, start_s=7, end_s=99).summary.duration_s == 1
    with pytest.raises(InvalidInput, match="no frame from 9 s"):
        perceived(video, store, start_s=9)


def test_a_missing_feature_set_is_added_without_running_the_detector(tmp_path, monkeypatch):
    video = film(tmp_path, *[{"person": samples.walking_box(step / 5)} for step in range(5)], {"cat": WHOLE})
    record = perceived(video)
    frames, whole = record.frames(0, 6), dict(record.storage.files)
    same_clip = [np.array_equal(a.clip_embedding, b.clip_embedding) for a, b in pairwise(frames)]
    assert same_clip == [True, True, True, False, False]  # two seconds, then until the cut
    assert frames[4].clip_box[0] > 0.1 and frames[5].clip_box.tolist() == list(WHOLE)
    assert (frames[5].clip_embedding @ embed_clip_phrases(["a cat", "an astronaut"]).T).argmax() == 0
    for key in [key for key in whole if "/clips-" in key]:
        record.storage.delete(key)
    monkeypatch.setattr(Perceiver, "submit", None)
    again = perceived(video, record.storage)
    assert again.exists() and again.storage.files.keys() == whole.keys()
    assert again.frames(0, 1)[0].clip_embedding @ frames[0].clip_embedding > 0.98


def test_live_frames_may_jump_in_time_and_change_in_size():
    with Perceiver(2) as perceiver:
        cat = perceiver.perceive(Frame(0.0, samples.compose({"cat": WHOLE})))
        cup = perceiver.perceive(Frame(9.0, samples.compose({"cup": WHOLE}, (200, 300))))
    assert chance_of("cat", cat) > 0 > chance_of("cat", cup)
    assert (cup.time_s, cup.after_cut) == (9, True)
    assert cat.clip_embedding @ cup.clip_embedding < 0.9


def test_any_box_gets_the_embedding_of_what_is_in_it(tmp_path):
    scenes = [{"cat": LEFT, "cup": RIGHT}, {}, {"cup": LEFT, "cat": RIGHT}]
    video, areas, names = film(tmp_path, *scenes), np.array([LEFT, RIGHT]), embed_things(["cat", "cup"])
    record, frames, boxes = perceived(video), np.array([2, 0, 0, 2]), np.tile(areas, (2, 1))
    stored = embed_boxes(record, lambda: io.BytesIO(video), frames, boxes, ignore_progress)
    assert (stored @ names.T).argmax(axis=1).tolist() == [1, 1, 0, 0]
    assert embed_boxes(record, None, frames, boxes, ignore_progress).tolist() == stored.tolist()
    assert record.exists()
    with Perceiver(2) as perceiver:
        live = perceiver.perceive(Frame(0.0, samples.compose(scenes[0])), areas).given_embeddings
    assert live == pytest.approx(embed_areas(samples.compose(scenes[0]), areas), abs=0.01)
    assert (live * stored[[2, 1]]).sum(axis=1).min() > 0.9


@pytest.mark.parametrize(
    ("name", "value"), [("reuse", False), ("precision", "bfloat16"), ("detector", "facebook/detr-resnet-50")]
)
def test_features_made_with_other_settings_are_not_used(name, value, monkeypatch):
    before = FeatureRecord(MemoryStore(), "hash", 2).prefix
    monkeypatch.setattr(network_settings(), name, value)
    assert FeatureRecord(MemoryStore(), "hash", 2).prefix != before


def test_the_networks_memory_is_freed_without_waiting_for_the_garbage_collector(tmp_path):
    video = film(tmp_path, {"person": LEFT}, {"cup": RIGHT})
    gc.collect()
    gc.disable()
    try:
        perceived(video)
        assert not any(type(each) is PictureStream for each in gc.get_objects())
    finally:
        gc.enable()
