import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_core.event_scores import JudgedVideo, TimedTriplet, score_events, states
from vidsg_core.schemas.captions import Triplet


def triplet(text):
    predicate, _, thing = text.partition(":")
    return Triplet("person", predicate, thing or None)


@pytest.mark.parametrize(
    ("stated", "true", "expected"),
    [
        ("getting up", "standing up", True),
        ("slicing:onion", "cutting:onion", True),
        ("drinking from:mug", "drinking", True),
        ("hold:Cups/bottle", "holding:mug", True),
        ("sitting down", "sitting", False),
        ("sitting on:chair", "sitting down", False),
        ("picking up:cup", "holding:cup", False),
        ("wearing:hat", "putting on:hat", False),
        ("opening", "opening:door", False),
        ("opening:door", "closing:door", False),
    ],
)
def test_what_states_what(stated, true, expected):
    assert states(triplet(stated), triplet(true)) is expected


TRIPLETS = st.sampled_from(["drinking", "drinking from:cup", "holding:cup", "holding:mug", "sitting down"]).map(triplet)
SPANS = st.builds(
    lambda one, start, length: TimedTriplet(one, start, start + length), TRIPLETS, *[st.integers(0, 9)] * 2
)
VIDEOS = st.lists(st.lists(SPANS, min_size=1, max_size=5), min_size=1, max_size=3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VIDEOS, st.lists(SPANS, max_size=5))
def test_truth_scores_100_and_repeats_earn_nothing(videos, stated):
    assert score_events([JudgedVideo(true, true) for true in videos]).all.f1 == 100
    once, twice = (score_events([JudgedVideo(true, stated * count) for true in videos]).all for count in (1, 2))
    assert once == twice
