import numpy as np
import pytest

from vidsg_vision.tracking.duplicates import distinct_objects
from vidsg_vision.tracking.objects import FIRST_GIVEN_ID, Objects
from vidsg_vision.tracking.overlaps import without_doubles
from vidsg_vision.tracking.tracks import Tracker, fill_gaps, pool_scores


def seen(frame, lefts, scores=None, people=None):
    """Objects of one class, 0.2 wide; `people` says whom each looks like."""
    count = len(lefts)
    embeddings = (np.eye(4)[people or [0] * count] + 0.5) / np.sqrt(3)
    return Objects(
        frames=np.full(count, frame),
        ids=np.zeros(count, int),
        classes=np.zeros(count, int),
        scores=np.array(scores or [0.9] * count, np.float32),
        boxes=np.array([(left, 0.2, left + 0.2, 0.9) for left in lefts], np.float32).reshape(-1, 4),
        embeddings=embeddings,
        encoder_embeddings=embeddings,
    )


def follow(frames):
    tracker = Tracker(fps=2)
    return [tracker.follow(objects, index / 2) for index, objects in enumerate(frames)]


def test_two_people_who_cross_keep_their_ids():
    frames = follow([seen(step, [0.1 * step, 0.75 - 0.1 * step], people=[0, 1]) for step in range(8)])
    assert {tuple(frame.ids) for frame in frames} == {(1, 2)}


def test_a_faint_double_does_not_take_the_id():
    frames = follow([seen(0, [0.3]), seen(1, [0.3, 0.36], scores=[0.05, 0.9]), seen(2, [0.4])])
    assert frames[1].ids[1] == frames[2].ids[0] == 1


@pytest.mark.parametrize(("missed", "left", "same"), [(6, 0.45, True), (40, 0.45, False), (40, 0.3, True)])
def test_an_id_outlasts_a_short_absence_or_a_long_one_in_the_same_place(missed, left, same):
    frames = follow([seen(0, [0.3]), *(seen(0, []) for _ in range(missed)), seen(0, [left])])
    assert (frames[-1].ids[0] == 1) == same


def recognising_tracker():
    return Tracker(2, lambda objects: objects.encoder_embeddings)


@pytest.mark.parametrize(("absent_s", "after_cut"), [(0.5, True), (4, False), (300, False)])
@pytest.mark.parametrize("person", [0, 1])
def test_only_the_same_person_gets_an_id_back(person, absent_s, after_cut):
    tracker, later = recognising_tracker(), seen(1, [0.3], people=[person])
    later.encoder_embeddings = np.eye(4)[[person]] * 0.9 + 0.1
    tracker.follow(seen(0, [0.3]), 0)
    assert (tracker.follow(later, absent_s, after_cut=after_cut).ids[0] == 1) == (person == 0)


def test_someone_recognised_a_moment_late_has_one_id_and_one_box_a_frame():
    tracker = recognising_tracker()
    frames = [tracker.follow(seen(0, [0.3]), 0), tracker.follow(seen(1, [0.3], people=[1]), 10)]
    assert frames[1].ids[0] != 1
    frames.append(tracker.follow(seen(2, [0.3]), 10.5))
    objects = Objects.concatenate([*frames, seen(1, [0.6], scores=[0.1])])
    objects.ids[-1] = 1
    objects.ids = tracker.lasting_ids(objects.ids)
    objects = fill_gaps(objects, fps=2)
    assert objects.ids.tolist() == [1, 1, 1]
    assert objects.boxes[:, 0] == pytest.approx(0.3)


def test_twins_in_view_together_stay_two():
    tracker = recognising_tracker()
    tracker.follow(seen(0, [0.1]), 0)
    tracker.follow(seen(1, [0.1, 0.7]), 0.5)
    assert tracker.follow(seen(2, [0.7]), 1).ids.tolist() == [2]


def test_a_given_object_keeps_its_id_and_score_and_is_shown():
    objects = seen(0, [0.3, 0.31], scores=[0.1, 0.9])
    objects.ids[0] = FIRST_GIVEN_ID + 7
    objects = Tracker(2).follow(objects, 0)
    assert objects.ids.tolist() == [FIRST_GIVEN_ID + 7, 1]
    assert pool_scores(objects, 2, 9)[0] == pytest.approx(0.1)
    assert distinct_objects(objects, np.array([True]))[1][0]


@pytest.mark.parametrize(("lefts", "shown"), [([0.1], 0), ([0.1, 0.4, 0.7], 3)])
def test_like_things_bear_each_other_out(lefts, shown):
    (objects,) = follow([seen(0, lefts, scores=[0.6] * len(lefts))])
    assert distinct_objects(objects, np.array([False]))[1].sum() == shown


@pytest.mark.parametrize(("inner_lefts", "best_is_outer"), [([0.3], True), ([0.3, 0.55], False)])
def test_a_whole_person_beats_their_upper_half_but_a_pair_beats_nobody(inner_lefts, best_is_outer):
    objects = seen(0, [0.3, *inner_lefts], scores=[0.6] + [0.7] * len(inner_lefts))
    objects.boxes[0], objects.boxes[1:, 3] = [0.29, 0.2, 0.76, 0.9], 0.6
    best = without_doubles(objects, np.ones(len(objects), bool))[:1]
    assert (best.boxes[0, 3] > 0.8) == best_is_outer


@pytest.mark.parametrize(("end", "lefts"), [(0.36, [0.3, 0.32, 0.34, 0.36]), (0.55, [0.3, 0.55])])
def test_boxes_are_carried_over_missed_frames_unless_they_leapt(end, lefts):
    objects = fill_gaps(Objects.concatenate(follow([seen(0, [0.3]), seen(1, []), seen(2, []), seen(3, [end])])), fps=2)
    assert objects.boxes[np.argsort(objects.frames), 0] == pytest.approx(lefts)


def test_steady_evidence_beats_a_flash():
    frames = [seen(step, [0.0, 0.8][: 1 + (step == 6)], scores=[0.4, 0.6][: 1 + (step == 6)]) for step in range(13)]
    objects = Objects.concatenate(follow(frames))
    steady, flash = pool_scores(objects, 2, 13)[objects.frames == 6]
    assert steady == pytest.approx(0.4)
    assert flash < steady


@pytest.mark.parametrize("after_cut", [False, True])
def test_a_cut_takes_a_closer_likeness_than_a_step_does(after_cut):
    tracker = recognising_tracker()
    tracker.follow(seen(0, [0.3]), 0)
    assert (tracker.follow(seen(1, [0.3], people=[1]), 0.5, after_cut=after_cut).ids[0] == 1) != after_cut


def test_a_person_is_not_hidden_by_their_shirt():
    objects = seen(0, [0.3, 0.3], scores=[0.6, 0.8])
    objects.classes, objects.ids = np.array([0, 1]), np.array([1, 2])
    assert distinct_objects(objects, np.array([True, False]))[1].tolist() == [True, False]
