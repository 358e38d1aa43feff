import numpy as np
import pytest

from vidsg_vision.tracking.naming import Objects
from vidsg_vision.tracking.tracks import Tracker, fill_gaps, pool_scores


def seen(frame, lefts, scores=None, looks=None):
    """Objects of one class, 0.2 wide; `looks` numbers their appearances."""
    count = len(lefts)
    embeddings = (np.eye(4)[looks or [0] * count] + 0.5) / np.sqrt(3)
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
    frames = follow([seen(step, [0.1 * step, 0.75 - 0.1 * step], looks=[0, 1]) for step in range(8)])
    assert {tuple(frame.ids) for frame in frames} == {(1, 2)}


def test_a_faint_double_does_not_take_the_id():
    frames = follow([seen(0, [0.3]), seen(1, [0.3, 0.36], scores=[0.05, 0.9]), seen(2, [0.4])])
    assert frames[1].ids[1] == frames[2].ids[0] == 1


@pytest.mark.parametrize(("missed", "same"), [(6, True), (40, False)])
def test_an_id_outlasts_a_short_absence(missed, same):
    frames = follow([seen(0, [0.3]), *(seen(0, []) for _ in range(missed)), seen(0, [0.3])])
    assert (frames[-1].ids[0] == 1) == same


def test_nobody_is_followed_across_a_cut():
    tracker = Tracker(fps=2)
    tracker.follow(seen(0, [0.3]), 0)
    assert tracker.follow(seen(1, [0.3]), 0.5, after_cut=True).ids[0] == 2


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
