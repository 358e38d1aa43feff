"""What is read from boxes and from chances along a track, with no network."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_core.vocabulary.activities import activities
from vidsg_testing.subjects import subjects_of
from vidsg_vision.actions.catalogue import Deed
from vidsg_vision.actions.changes import passages, taken_and_released
from vidsg_vision.actions.movement import movement_of
from vidsg_vision.actions.postures import posture_changes
from vidsg_vision.graphs.deeds import without_contraries

STANDING, SEATED = (0.4, 0.1, 0.6, 0.9), (0.4, 0.4, 0.6, 0.9)
seeded = settings(derandomize=True, max_examples=40, deadline=None)


def shifted(box, across=0.0, down=0.0):
    return tuple(np.add(box, [across, down] * 2))


@seeded
@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=14).filter(lambda rows: any(map(any, rows)))
)
def test_a_mean_stays_on_its_own_track_and_within_its_reach(present):
    subjects = subjects_of(*([STANDING if seen else None for seen in track] for track in zip(*present, strict=True)))
    values = np.random.default_rng(0).random(len(subjects))
    for row, mean in enumerate(subjects.around(values, 1)):
        near = (subjects.ids == subjects.ids[row]) & (np.abs(subjects.times_s - subjects.times_s[row]) <= 1)
        assert mean == pytest.approx(values[near].mean())
    for side in subjects.before_and_after(subjects.ids.astype(float), 2):
        assert side.tolist() == subjects.ids.tolist()


def test_a_panning_camera_is_no_movement_and_a_following_one_hides_none():
    sliding = [shifted((0.1, 0.1, 0.2, 0.2), 0.05 * frame) for frame in range(6)]
    with_the_room = [shifted(STANDING, 0.05 * frame) for frame in range(6)]
    assert movement_of(subjects_of(with_the_room, things=[sliding])).speed == pytest.approx(0, abs=1e-4)
    assert movement_of(subjects_of([STANDING] * 6, things=[sliding])).speed.min() > 0.1


def changes_of_posture(track, seated):
    subjects = subjects_of(track)
    sitting, nothing = np.array(seated)[[box is not None for box in track]], np.zeros(len(subjects))
    postures = {"sitting": sitting, "standing": 1 - sitting, "lying": nothing}
    chances = posture_changes(subjects, movement_of(subjects), postures, {"sitting down": nothing, "falling": nothing})
    return {deed.predicate for deed, values in chances.items() if values.max() > 0.3}


@pytest.mark.parametrize(
    ("track", "seated", "expected"),
    [
        ([STANDING] * 6 + [SEATED] * 6, [0.1] * 6 + [0.9] * 6, {"sitting down"}),
        ([SEATED] * 6 + [STANDING] * 6, [0.9] * 6 + [0.1] * 6, {"standing up"}),
        ([SEATED] * 12, [0.9] * 12, set()),
        ([shifted(SEATED, down=0.05)] * 6 + [shifted(SEATED, down=-0.3)] * 6, [0.5] * 12, set()),  # lifted whole
        ([None] * 6 + [SEATED] + [STANDING] * 8, [0.9] * 7 + [0.1] * 8, set()),  # coming into view
        ([SEATED], [0.9], set()),  # a picture
    ],
)
def test_changes_of_posture(track, seated, expected):
    assert changes_of_posture(track, seated) == expected


def test_holding_that_begins_is_picking_up_and_holding_that_ends_is_putting_down():
    subjects = subjects_of([STANDING] * 30)
    holding = np.zeros((30, 2))
    holding[10:20, 0], holding[:, 1] = 0.8, 0.8
    taken, released = taken_and_released(subjects, holding)
    assert subjects.times_s[taken[:, 0].argmax()] in (4.5, 5)
    assert subjects.times_s[released[:, 0].argmax()] in (9.5, 10)
    assert not taken[:, 1].any() and not released[:, 1].any()


@pytest.mark.parametrize(("cuts", "expected_s"), [((), {"entering": 2, "leaving": 4.5}), ((4, 10), {})])
def test_entering_and_leaving_are_not_read_from_a_cut(cuts, expected_s):
    crossing = [(left, 0.1, left + 0.2, 0.9) for left in np.linspace(0, 0.8, 6)]
    subjects = subjects_of([None] * 4 + crossing + [None] * 4, cuts=cuts)
    stated = {
        deed.predicate: subjects.times_s[values > 0.3]
        for deed, values in passages(subjects, movement_of(subjects)).items()
    }
    assert {name for name, times_s in stated.items() if len(times_s)} == expected_s.keys()
    assert all(time_s in stated[name] for name, time_s in expected_s.items())


@seeded
@given(st.sampled_from(activities().contrary_pairs), st.integers(0, 1000))
def test_contraries_never_hold_at_once(pair, seed):
    subjects, chance = subjects_of([STANDING] * 20), np.random.default_rng(seed)
    first, second = without_contraries(subjects, {Deed(name, "door"): chance.random(20) for name in pair}).values()
    assert not (first * second).any()
    assert (first + second).all()
