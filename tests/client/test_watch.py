"""Live feeds and given boxes, through a real gateway and the real networks."""

import pytest

from vidsg import Client
from vidsg.given import load_boxes
from vidsg_core.errors import InvalidInput, NotFound
from vidsg_testing.samples import compose, walking_box, write_walk

ZONES = [{"name": "right", "box": [0.5, 0, 1, 1]}]


@pytest.fixture(scope="module")
def embedded():
    with Client() as client:
        yield client


def of_type(updates, kind):
    return [update for update in updates if update.type == kind]


def test_frames_in_memory_give_one_lasting_id_and_events_that_start_and_end(embedded):
    pictures = (compose({"person": walking_box(step / 5)}) for step in range(6))
    updates = list(embedded.watch(pictures, zones=ZONES))
    frames, started, ended = (of_type(updates, kind) for kind in ("frame", "event_started", "event_ended"))
    assert [(frame.time_s, frame.skipped) for frame in frames] == [(step / 2, 0) for step in range(6)]
    assert len({thing.id for frame in frames for thing in frame.objects if thing.label == "person"}) == 1
    assert sorted((e.predicate, e.start_s) for e in started) == sorted((e.predicate, e.start_s) for e in ended)
    (visit,) = [event for event in ended if (event.predicate, event.object_label) == ("in", "right")]
    assert 0 < visit.start_s < visit.end_s == 3


def test_a_gap_in_the_times_is_counted_as_skipped_and_told(embedded):
    picture, notes = compose({}), []
    updates = list(embedded.watch([(0, picture), (2, picture)], on_note=notes.append))
    assert [frame.skipped for frame in of_type(updates, "frame")] == [0, 3]
    assert notes == ["Frames skipped up to 2 s, to keep up with the source: 3."]


def test_a_wrong_setting_is_refused(embedded):
    with pytest.raises(NotFound, match="no model named"):
        list(embedded.watch([compose({})], model="nothing"))


def test_given_boxes_keep_their_ids_and_labels_in_place_of_the_detectors_or_beside_them(embedded, tmp_path):
    video, boxes = write_walk(tmp_path / "walk.mp4", duration_s=1), tmp_path / "boxes.txt"
    boxes.write_text("".join(f"{frame},41,280,4,32,24,1,widget\n" for frame in range(1, 11)))
    alone, beside = (embedded.predict(video, boxes=load_boxes(boxes, keep_detected=keep)) for keep in (False, True))
    for frame in alone.frames:
        assert [(thing.id, thing.label, thing.box[0]) for thing in frame.objects] == [(41, "widget", 0.875)]
    ids = {thing.label: thing.id for thing in beside.frames[0].objects}
    assert ids["person"] > ids["widget"] == 41

    boxes.write_text("900,41,280,4,32,24\n")
    with pytest.raises(InvalidInput, match=r"not made for walk\.mp4"):
        embedded.predict(video, boxes=load_boxes(boxes))
