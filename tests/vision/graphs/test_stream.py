"""Actions in real footage, with the real networks."""

import pytest

from vidsg_core.events import events_of
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_media.decode import FrameSampler
from vidsg_platform.storage import Storage
from vidsg_testing.samples import write_video
from vidsg_testing.scenes import perceived, predicted
from vidsg_testing.servers import ROOT
from vidsg_vision.graphs.model import load_graph_model
from vidsg_vision.graphs.stream import GraphStream

GARDEN = ROOT / "examples" / "garden.mp4"


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    return perceived(GARDEN, storage=Storage(str(tmp_path_factory.mktemp("garden"))))


def events(record, vocabulary=None, min_score=None):
    return events_of(predicted(record, vocabulary, min_score), record.fps, record.summary.duration_s)


def test_a_woman_enters_walks_and_leaves(garden):
    found = events(garden)
    walking = next(event for event in found if event.predicate == "walking")
    entering, leaving = (
        next(event for event in found if (event.subject, event.predicate) == (walking.subject, name))
        for name in ("entering", "leaving")
    )
    assert (walking.object, walking.object_label) == (None, None)
    assert entering.start_s <= 1.5 and walking.end_s - walking.start_s >= 3 and leaving.end_s >= 5


def test_nobody_walks_in_a_frozen_frame(tmp_path):
    with GARDEN.open("rb") as file:
        mid_stride = list(FrameSampler(file, GARDEN.name, fps=2, max_side_px=640))[6].pixels
    stated = {event.predicate for event in events(perceived(write_video(tmp_path / "a.mp4", [mid_stride] * 12, fps=2)))}
    assert not stated & {"walking", "running", "entering", "leaving", "sitting down", "standing up"}


def test_a_small_vocabulary_does_not_force_its_predicates(garden):
    vocabulary = Vocabulary(objects=["person", "cup"], predicates=["Walks", "drinking from", "swimming"])
    assert {event.predicate for event in events(garden, vocabulary)} == {"Walks"}


def test_a_higher_least_score_shows_less_and_nothing_below_it(garden):
    frames = predicted(garden, min_score=0.6)
    scores = [each.score for frame in frames for each in [*frame.relations, *frame.actions]]
    assert scores and min(scores) >= 0.6
    assert len(scores) < sum(len(frame.relations) + len(frame.actions) for frame in predicted(garden))


def test_frames_one_by_one_give_the_events_of_the_file_and_do_not_wait_for_its_end(garden):
    summary = garden.summary
    stream = GraphStream(load_graph_model(None, None), garden.fps, summary.width / summary.height, look_ahead_s=4)
    early = [graph for frame in garden.frames(0, summary.frame_count) for graph in stream.push([frame])]
    frames = early + stream.finish()
    assert len(early) == summary.frame_count - 8
    assert [frame.time_s for frame in frames] == [index / 2 for index in range(summary.frame_count)]
    live, whole = (
        {event.predicate for event in each if event.score > 0.45}
        for each in (events_of(frames, 2, summary.duration_s), events(garden))
    )
    assert live == whole
