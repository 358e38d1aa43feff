import pytest

from vidsg_core.events import events_of
from vidsg_core.schemas.given import Zone
from vidsg_core.schemas.graphs import FrameGraph, SceneObject
from vidsg_vision.graphs.zones import ZoneWatcher
from vidsg_vision.tracking.objects import FIRST_GIVEN_ID

BAY = Zone(name="loading bay", polygon=[(0.5, 0.7), (1, 0.7), (1, 1), (0.5, 1)])


def events(centres, label="person", number=1, last_given_id=0, bottom=0.85):
    watcher, frames = ZoneWatcher([BAY], last_given_id), []
    for step, x in enumerate(centres):
        things = [] if x is None else [SceneObject(id=number, label=label, box=(x - 0.05, 0.2, x + 0.05, bottom))]
        frames += watcher.add(FrameGraph(time_s=step, objects=things, relations=[]))
    return events_of([*frames, *watcher.finish()], 1, len(centres))


@pytest.mark.parametrize(
    ("centres", "expected"),
    [
        ([0.2, 0.6, 0.7, 0.3], {("entering", 1, 2), ("in", 1, 3), ("leaving", 3, 4)}),
        ([0.7, 0.95, None], {("in", 0, 2), ("leaving", 1, 2)}),
        ([0.7, None, 0.7], {("in", 0, 3)}),
        ([0.6, 0.49, 0.51, 0.49], {("in", 0, 4)}),
    ],
    ids=["crossing", "out of the picture", "missed for a moment", "on the line"],
)
def test_entering_staying_and_leaving(centres, expected):
    assert {(event.predicate, event.start_s, event.end_s) for event in events(centres)} == expected


def test_furniture_and_people_behind_the_zone_are_not_in_it():
    assert events([0.7], label="table") == events([0.7], bottom=0.65) == []
    assert events([0.7], label="forklift")


def test_given_ids_are_kept_and_no_two_objects_share_one():
    (given,) = events([0.7], label="pallet", number=FIRST_GIVEN_ID + 5, last_given_id=5)
    (detected,) = events([0.7], number=1, last_given_id=5)
    assert (given.subject, given.object, given.object_label, detected.subject) == (5, 6, "loading bay", 7)
