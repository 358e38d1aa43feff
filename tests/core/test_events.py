import pytest

from vidsg_core.events import EventBuilder, events_of
from vidsg_core.schemas.graphs import FrameGraph

OBJECTS = [{"id": number, "label": label, "box": (0, 0, 1, 1)} for number, label in enumerate(["person", "cup", "cup"])]


def holding(time_s, score=0.5, cup=1):
    if cup is None:
        action = {"subject": 0, "predicate": "holding", "object_label": "cup", "score": score}
        return FrameGraph(time_s=time_s, objects=OBJECTS, relations=[], actions=[action])
    relation = {"subject": 0, "predicate": "holding", "object": cup, "score": score}
    return FrameGraph(time_s=time_s, objects=OBJECTS, relations=[relation])


def test_an_event_bridges_a_short_gap_and_ends_with_the_video():
    events = events_of([holding(0, 0.2), holding(0.5, 0.4), holding(2, 0.9), holding(4)], fps=2, duration_s=4.2)
    assert [(event.start_s, event.end_s, event.score) for event in events] == [(0, 2.5, 0.5), (4, 4.2, 0.5)]


def test_a_last_frame_that_stands_for_no_time_starts_no_event():
    assert events_of([holding(3)], fps=2, duration_s=3.003) == []
    assert len(events_of([holding(0)], fps=2, duration_s=0)) == 1  # a picture


@pytest.mark.parametrize(
    ("cups", "objects"), [([None, 1, None], [1]), ([None, None, None], [None]), ([1, 1, 2], [1, 2])]
)
def test_an_action_whose_object_gets_a_box_is_one_event(cups, objects):
    events = events_of([holding(index / 2, cup=cup) for index, cup in enumerate(cups)], fps=2, duration_s=2)
    assert [(event.object, event.object_label) for event in events] == [(each, "cup") for each in objects]


def test_starts_and_ends_are_told_as_soon_as_they_are_known():
    builder = EventBuilder(fps=2)
    frames = [
        holding(0),
        holding(0.5),
        *(FrameGraph(time_s=tick / 2, objects=[], relations=[]) for tick in range(2, 7)),
    ]
    changes = [builder.add(frame) for frame in frames]
    assert [len(each.started) for each in changes] == [1, 0, 0, 0, 0, 0, 0]
    assert [[event.end_s for event in each.ended] for each in changes] == [[], [], [], [], [], [1.0], []]
    assert builder.finish(3.5) == []
