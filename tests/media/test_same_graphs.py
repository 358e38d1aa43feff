"""The real networks find the same person at the same times, however the file was saved."""

import hashlib
import io

import numpy as np
import pytest

from vidsg_core.boxes import iou
from vidsg_core.progress import ignore_progress
from vidsg_platform.storage import Storage
from vidsg_testing.encodings import STILLS, VIDEOS
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import load_graph_model
from vidsg_vision.graphs.predict import predict_frames
from vidsg_vision.perception.perceive import perceive


@pytest.fixture(scope="module")
def people_in(tmp_path_factory):
    storage = Storage(str(tmp_path_factory.mktemp("features")))

    def people_in(content):
        record = FeatureRecord(storage, hashlib.sha256(content).hexdigest(), 1)
        perceive(record, io.BytesIO(content), "scene", ignore_progress)
        people = {}
        for frame in predict_frames(record, load_graph_model(None, None), None, ignore_progress):
            people[frame.time_s] = max((t for t in frame.objects if t.label == "person"), key=lambda t: t.score).box
        return people

    return people_in


@pytest.fixture(scope="module")
def plain(people_in, tmp_path_factory):
    return people_in(VIDEOS["plain"](tmp_path_factory.mktemp("plain")).read_bytes())


@pytest.mark.parametrize("way", [*VIDEOS, *STILLS])
def test_the_same_boxes_at_the_same_times(way, people_in, plain, tmp_path):
    people = people_in(VIDEOS[way](tmp_path).read_bytes() if way in VIDEOS else STILLS[way]())
    assert list(people) == ([0, 1, 2] if way in VIDEOS else [0])
    assert (
        min(iou(np.array(box), np.array(plain[time_s])) for time_s, box in people.items()) > 0.85
    )  # compression alone moves a box
