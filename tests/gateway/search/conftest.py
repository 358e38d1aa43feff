"""A library whose videos look like chosen words. The index, the steps and the scale of likeness are the real ones."""

import zlib

import numpy as np
import pytest

from vidsg_aligner import appearance, likeness
from vidsg_core.arrays import unit
from vidsg_core.progress import ignore_progress
from vidsg_core.segments import Segments
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.jobs import worker
from vidsg_platform.jobs.steps import Step
from vidsg_platform.search.entries import add_video
from vidsg_testing import stand_ins
from vidsg_testing.calls import ok
from vidsg_vision.backbones.settings import network_settings


def embed(texts):
    """Different texts are nearly at right angles."""
    return unit(np.stack([np.random.default_rng(zlib.crc32(text.encode())).normal(size=8192) for text in texts]))


@pytest.fixture
def store(start_site, monkeypatch):
    """Stores a prediction with these events, of a video that shows one text for every two seconds."""
    monkeypatch.setattr(appearance, "_embed", lambda run, texts: embed(texts))
    monkeypatch.setattr(likeness, "sentence_bank", lambda: embed(["a room", "a street"]))
    monkeypatch.setattr(likeness, "_rivals", lambda: embed(["a room", "a street"]))
    find = {Step.MATCH: appearance.match_appearance}
    monkeypatch.setattr(worker, "find_step", lambda name: find.get(name) or stand_ins.find_step(name))

    def store(site, name, shows, events=(), dataset="d", **fields):
        video_id = ok(site.predict(name=name, dataset=dataset, script={"events": events}, **fields))["video"]["id"]
        with site.backend.database.session() as session:
            video = session.get_one(VideoRow, video_id)
        starts_s = 2.0 * np.arange(len(shows))
        segments = Segments(starts_s, starts_s + 2, unit(embed(["a room"]) / 10 + embed(["?"]) + embed(shows) / 5))
        backend, space = site.backend, network_settings().encoder
        add_video(backend.database, backend.storage, video, space, lambda: segments, ignore_progress)
        return video_id

    return store
