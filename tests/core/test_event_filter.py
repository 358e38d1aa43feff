import pytest

from vidsg_core.event_filter import EventFilter
from vidsg_core.events import events_of, statements_of
from vidsg_core.schemas.graphs import FrameGraph

LABELS = {1: "person", 2: "person", 3: "cup", 4: "lamp"}


def frame(time_s, holding_score):
    return FrameGraph(
        time_s=time_s,
        objects=[{"id": number, "label": label, "box": (0, 0, 1, 1)} for number, label in LABELS.items()],
        relations=[{"subject": 1, "predicate": "holding", "object": 3, "score": holding_score}],
        actions=[{"subject": 2, "predicate": "waving", "score": 0.9}],
    )


@pytest.mark.parametrize(
    ("fields", "predicates", "ids"),
    [
        ({}, {"holding", "waving"}, {1, 2, 3, 4}),
        ({"min_score": 0.3}, {"holding", "waving"}, {1, 2, 3, 4}),  # the event's mean decides for both frames
        ({"min_score": 0.5}, {"waving"}, {1, 2, 3, 4}),
        ({"subject": 2}, {"waving"}, {2}),
        ({"predicate": "holding"}, {"holding"}, {1, 3}),
        ({"object": "cup"}, {"holding"}, {1, 3}),
        ({"object": "lamp"}, set(), {4}),
    ],
)
def test_frames_keep_what_the_passing_events_say(fields, predicates, ids):
    frames = [frame(0, 0.2), frame(0.5, 0.6)]
    events, chosen = events_of(frames, fps=2, duration_s=1), EventFilter(**fields)
    assert {event.predicate for event in events if chosen.passes(event)} == predicates
    for kept in chosen.frames(frames, events):
        assert {statement.predicate for statement, _ in statements_of(kept)} == predicates
        assert {thing.id for thing in kept.objects} == ids
