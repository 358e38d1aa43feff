import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_core import boxes
from vidsg_core.arrays import best_of_each, group_maximum
from vidsg_vision.scoring.geometry import FEATURE_COUNT, LAYOUTS, PLACES, PairGeometry

seeded = settings(derandomize=True, max_examples=60, deadline=None)
corners = st.tuples(st.floats(0, 1, width=32), st.floats(0, 1, width=32)).map(sorted)
any_box = st.tuples(corners, corners).map(lambda sides: np.array(sides, np.float32).T.ravel())
PERSON = (0.4, 0.2, 0.6, 0.9)


@pytest.mark.parametrize(
    ("other", "iou", "generalised", "gap"),
    [((0, 0, 2, 2), 1, 1, 0), ((1, 0, 3, 2), 1 / 3, 1 / 3, 0), ((5, 6, 7, 8), 0, -48 / 56, 5)],
)
def test_overlap_of_known_boxes(other, iou, generalised, gap):
    pair = np.array([0, 0, 2, 2.0]), np.array(other, float)
    assert (boxes.iou(*pair), boxes.generalised_iou(*pair), boxes.gap(*pair)) == pytest.approx((iou, generalised, gap))


@seeded
@given(any_box, any_box)
def test_overlaps_are_symmetric_and_ordered(a, b):
    assert boxes.iou(a, b) == pytest.approx(boxes.iou(b, a))
    assert -1 - 1e-5 <= boxes.generalised_iou(a, b) <= boxes.iou(a, b) + 1e-5
    assert boxes.iou(a, b) <= boxes.covered(a, b) + 1e-5 <= 1 + 2e-5


@seeded
@given(any_box, any_box, st.floats(0.2, 5))
def test_geometry_is_finite_for_any_boxes_even_empty_ones(actor, thing, aspect):
    geometry = PairGeometry(actor[None], thing[None], aspect)
    assert geometry.features().shape == (1, FEATURE_COUNT)
    assert np.isfinite(geometry.features()).all()
    for chances in (geometry.layout_fits, geometry.places(np.array([0.5]))):
        assert ((chances >= 0) & (chances <= 1)).all()


@pytest.mark.parametrize(
    ("thing", "suits", "does_not_suit"),
    [
        ((0.5, 0.22, 0.56, 0.3), "mouth", "feet"),
        ((0.35, 0.86, 0.65, 0.93), "feet", "hand"),
        ((0.35, 0.55, 0.65, 0.95), "seat", "mouth"),
        ((0.85, 0.3, 0.98, 0.45), "sight", "reach"),
    ],
)
def test_layouts_follow_the_body(thing, suits, does_not_suit):
    fits = dict(zip(LAYOUTS, PairGeometry(np.array([PERSON]), np.array([thing]), 1).layout_fits[0], strict=True))
    assert fits[suits] > 0.5 > 0.25 > fits[does_not_suit]


@pytest.mark.parametrize(
    ("thing", "supports", "place"),
    [
        ((0.45, 0.0, 0.55, 0.05), 0, "above"),
        ((0.5, 0.45, 0.58, 0.55), 0, "in front of"),
        ((0.35, 0.7, 0.65, 1), 0.9, "beneath"),
    ],
)
def test_places(thing, supports, place):
    assert PLACES[PairGeometry(np.array([PERSON]), np.array([thing]), 1).places(np.array([supports])).argmax()] == place


def test_what_is_suppressed_suppresses_nothing():
    chain = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], bool)
    assert boxes.suppress(chain).tolist() == [True, False, True]


@seeded
@given(st.lists(st.tuples(st.integers(0, 4), st.floats(0, 1)), min_size=1, max_size=20))
def test_grouped_helpers_agree_with_plain_python(rows):
    groups, values = map(np.array, zip(*rows, strict=True))
    ranked = {group: sorted((value for own, value in rows if own == group), reverse=True) for group in set(groups)}
    assert group_maximum(groups, values).tolist() == [ranked[group][0] for group in groups]
    assert values[best_of_each(groups, values, 2)].tolist() == [
        v for group in sorted(ranked) for v in ranked[group][:2]
    ]
