"""Identity and naming with the real networks."""

import os
from collections import Counter
from pathlib import Path

import pytest

from vidsg_platform.storage import Storage
from vidsg_testing.scenes import perceived, predicted, triplets

pytestmark = pytest.mark.skipif("VIDSG_TEST_DATA" not in os.environ, reason="VIDSG_TEST_DATA is not set")


@pytest.fixture
def frames_of(tmp_path):
    storage = Storage(os.environ.get("VIDSG_TEST_FEATURES", str(tmp_path)))
    return lambda name: predicted(perceived(Path(os.environ["VIDSG_TEST_DATA"]) / name, storage=storage))


@pytest.mark.parametrize(
    ("name", "label", "count"),
    [
        ("../faults/inputs/one_leaves_another_comes.mp4", "person", 2),
        ("../faults/inputs/comes_back.mp4", "person", 1),
        ("../faults/inputs/cat.mp4", "piano", 1),
        ("clips/intel_one-by-one-person-detection.mp4", "person", 6),
        ("charades/videos/Z6I0R.mp4", "person", 1),
        ("charades/videos/LEG82.mp4", "person", 1),
        ("msvd/videos/UbmZAe5u5FI_132_141.avi", "person", 1),
    ],
)
def test_each_has_one_id(frames_of, name, label, count):
    assert len({thing.id for frame in frames_of(name) for thing in frame.objects if thing.label == label}) == count


def test_three_like_cups_are_three(frames_of):
    counts = [sum(thing.label == "cup" for thing in frame.objects) for frame in frames_of("clips/sam2_02_cups.mp4")]
    assert Counter(counts)[3] > len(counts) / 2


def test_a_cup_and_a_spoon_are_on_their_saucer(frames_of):
    (frame,) = frames_of("../faults/inputs/cup_on_table.jpg")
    on_saucer = {thing for thing, *place in triplets(frame) if place == ["on", "saucer"]}
    assert on_saucer in ({"cup", "spoon"}, {"mug", "spoon"})
