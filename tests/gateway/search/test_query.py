import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_core.errors import InvalidInput
from vidsg_gateway.search.query import Fit, QueryReader

THINGS = ["person", "chair", "hat", "car", "cup", "food", "dog", "light", "bicycle", "skateboard", "refrigerator"]
PREDICATES = ["sitting on", "wearing", "holding", "riding", "turning off", "standing up", "eating", "in", "cutting"]
READER = QueryReader(frozenset([*(("object", t) for t in THINGS), *(("predicate", p) for p in PREDICATES)]))


def best_reading(query):
    """Its labels in one string, and its fit."""
    readings = READER.read(query).readings
    if not readings:
        return None
    roles = [role for part in readings[0].parts for role in (part.subjects, part.predicates, part.objects, part.things)]
    return " ".join("|".join(labels) for labels in roles if labels), readings[0].fit


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("someone sits down", ("person sitting on", Fit.NEAR)),
        ("man sitting in a chair", ("person sitting on chair", Fit.WHOLE)),
        ("Show me people sitting", ("person sitting on", Fit.WHOLE)),
        ("find clips where somebody stands up, please", ("person standing up", Fit.WHOLE)),
        ("a man wearing a black hat", ("person wearing hat", Fit.WHOLE)),
        ("a tall woman in a red coat slowly holds a coffee mug xyzzy", ("person holding cup", Fit.WHOLE)),
        ("a person slices the food", ("person cutting food", Fit.WHOLE)),
        ("standing up", ("standing up", Fit.WHOLE)),
        ("cars", ("car", Fit.WHOLE)),
        ("the fridge", ("refrigerator", Fit.WHOLE)),
        ("a red car speeds past", ("car", Fit.NEAR)),
        ("a dog on a skateboard", ("dog skateboard", Fit.WHOLE)),
        ("holding a cup, then standing up", ("holding cup standing up", Fit.WHOLE)),
        ("women", ("person", Fit.NEAR)),
        ("a mug", ("cup", Fit.NEAR)),
        # The frames must bear these out.
        ("a man chopping wood", ("person cutting", Fit.PARTIAL)),
        ("a soldier", ("person", Fit.PARTIAL)),
        ("a man riding an elephant", ("person riding", Fit.PARTIAL)),
        ("a monkey riding a bicycle", ("riding bicycle", Fit.PARTIAL)),
        ("someone washes a car", ("person car", Fit.PARTIAL)),
        ("washing a car", ("car", Fit.PARTIAL)),
        ("holding a cup then juggling", ("holding cup", Fit.PARTIAL)),
        # The frames alone decide these.
        ("tofu", None),
        ("a man in a canoe", None),
        ("someone is juggling", None),
    ],
)
def test_a_query_is_read_as_labels(query, expected):
    assert best_reading(query) == expected


def test_a_verb_never_finds_its_opposite():
    parts = [part for reading in READER.read("someone turns on the light").readings for part in reading.parts]
    assert not any("turning off" in (part.predicates or ()) for part in parts)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*THINGS, *PREDICATES, "a", "then", ",", "*", "up", "show me", "'", "é"]) | st.text()))
def test_any_words_are_read_or_refused(words):
    try:
        query = READER.read(" ".join(words))
    except InvalidInput:
        return
    assert [reading.fit for reading in query.readings] == sorted((one.fit for one in query.readings), reverse=True)
