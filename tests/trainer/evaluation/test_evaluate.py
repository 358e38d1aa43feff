"""Every expected figure is derived in a comment."""

import io
import json

import pytest

from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_trainer.evaluation.evaluate import evaluate

VOCABULARY = Vocabulary(
    objects=["person", "cup"],
    predicates={"attention": ["looking at", "unsure"], "spatial": ["in"], "contact": ["holding", "touching"]},
)
PERSON = {"id": 0, "label": "person", "box": [0, 0, 0.5, 1]}
CUP = {"id": 1, "label": "cup", "box": [0.6, 0.6, 0.7, 0.7]}
ELSEWHERE = [{"id": 2 + n, "label": "cup", "box": [n / 20, 0, (n + 1) / 20, 0.1]} for n in range(12)]


def frame(*relations, time_s=0, objects=(PERSON, CUP, *ELSEWHERE)):
    keys = "subject", "predicate", "object", "score"
    return {
        "time_s": time_s,
        "objects": objects,
        "relations": [dict(zip(keys, r, strict=False)) for r in relations],
    }


def true(*relations, video="in/a.mp4", **fields):
    return {"video": video, **frame(*relations, **fields)}


def result(*frames, path="in/a.mp4"):
    return {
        "video": {"name": path.split("/")[-1], "path": path},
        "frames": frames,
    }


def score(truth, results, vocabulary=VOCABULARY, **options):
    files = [io.BytesIO("\n".join(map(json.dumps, lines)).encode()) for lines in (truth, results)]
    return evaluate(files[0], "truth", files[1], "results", vocabulary, EvaluationOptions(**options))


def test_the_three_protocols():
    truth = true((0, "looking at", 1), (1, "in", 0), (0, "holding", 1), (0, "touching", 1))
    guesses = (
        (0, "holding", 1, 0.99),
        (0, "touching", 1, 0.95),
        (0, "unsure", 1, 0.94),
        (0, "looking at", 1, 0.93),
    )
    scores = score([truth], [result(frame(*guesses, (1, "in", 0, 0.2)))])
    assert scores.no_constraint.recall[10] == 100
    assert scores.with_constraint.recall[10] == 50  # holding, unsure and in are kept: 2 of 4
    assert scores.semi_constraint.recall[10] == 50  # holding, touching and unsure: 2 of 4
    assert (
        score([truth], [result(frame(*guesses, (1, "in", 0, 0.2)))], semi_threshold=0.1).semi_constraint.recall[10]
        == 75
    )
    assert score([truth], [result(frame(*guesses))], vocabulary=None).with_constraint.recall[10] == 25  # holding


def test_the_semi_threshold_applies_to_the_predicates_own_score():
    guess = frame((0, "holding", 1, 0.38), objects=[PERSON | {"score": 0.8}, CUP | {"score": 0.5}])  # 0.95 of 0.4
    assert score([true((0, "holding", 1))], [result(guess)]).semi_constraint.recall[10] == 100


def test_only_the_best_k_count_and_the_constraint_frees_places():
    wrong = [(0, predicate, 2 + n, 0.9) for n in range(5) for predicate in ("holding", "touching")]
    scores = score([true((0, "holding", 1))], [result(frame((0, "holding", 1, 0.1), *wrong))])
    assert scores.no_constraint.recall == {10: 0, 20: 100, 50: 100, 100: 100}  # it is 11th
    assert scores.with_constraint.recall[10] == 100  # it is 6th


def test_frames_are_averaged_not_videos_or_triplets():
    truth = [
        true((0, "holding", 1), (0, "holding", 2), (1, "in", 0)),  # 2 of 3; holding 1 of 2, in 1 of 1
        true((0, "holding", 1), time_s=0.7),  # 1 of 1, against the frame at 0.5
        true((0, "holding", 1), time_s=3),  # no frame is near
        true((1, "in", 0), video="b.mp4"),  # it failed
        true(time_s=9),  # nothing to recall
    ]
    guesses = (0, "holding", 1, 1), (1, "in", 0, 1), (0, "in", 1, 1)
    failure = {"video": {"name": "b.mp4", "path": "b.mp4"}, "error": {}}
    scores = score(truth, [result(frame(*guesses), frame(*guesses, time_s=0.5)), failure])
    assert (scores.frames, scores.frames_without_prediction) == (4, 2)
    assert scores.no_constraint.recall[10] == 41.67  # (2/3 + 1 + 0 + 0) / 4
    assert scores.no_constraint.by_predicate["holding"][10] == 50  # (1/2 + 1 + 0) / 3; in: (1 + 0) / 2
    assert scores.no_constraint.mean_recall_of_present[10] == 50
    assert scores.no_constraint.mean_recall[10] == 20  # (50 + 50) / 5 predicates


@pytest.mark.parametrize(
    ("cup", "inclusive_pixels", "recall"),
    [
        ({"box": [0.6, 0.6, 0.7, 0.65]}, False, 100),  # 10 x 5 of 10 x 10
        ({"box": [0.6, 0.6, 0.7, 0.646]}, False, 0),  # 4.6 of 10
        ({"box": [0.6, 0.6, 0.7, 0.646]}, True, 100),  # 5.6 of 11
        ({"box": [0.6, 0.6, 0.7, 0.644]}, True, 0),  # 5.4 of 11
        ({"label": "person"}, True, 0),
    ],
)
def test_a_match_needs_equal_labels_and_half_the_box(cup, inclusive_pixels, recall):
    guess = frame((0, "holding", 1, 1), objects=[PERSON, CUP | cup])
    size = {"width": 100, "height": 100} if inclusive_pixels else {}
    scores = score([true((0, "holding", 1)) | size], [result(guess)])
    assert scores.no_constraint.recall[10] == recall


def test_one_prediction_may_match_two_truths_but_a_copied_box_gets_no_second_guess():
    twins = [PERSON, CUP, CUP | {"id": 2}]
    truth = true((0, "holding", 1), (0, "holding", 2), (0, "touching", 1), objects=twins)
    scores = score([truth], [result(frame((0, "holding", 1, 0.9), (0, "touching", 2, 0.8), objects=twins))])
    assert (scores.with_constraint.recall[10], scores.no_constraint.recall[10]) == (66.67, 100)


def test_namesakes_are_told_apart_by_their_folders():
    truth = [true((0, "holding", 1), video="cam1/a.mp4"), true((1, "in", 0), video="cam2/a.mp4")]
    results = [
        result(frame((1, "in", 0, 1)), path="/x/cam2/a.mp4"),
        result(frame((0, "holding", 1, 1)), path="cam1/a.mp4"),
    ]
    assert score(truth, results).no_constraint.recall[10] == 100
    with pytest.raises(InvalidInput, match="tell them apart"):
        score(truth, [result(frame(), path="a.mp4")])


def test_truth_scores_100_against_itself():
    graphs = [
        true((0, "holding", 1), (1, "in", 0)),
        true((0, "touching", 2), time_s=3),
        true((1, "in", 0), video="b.mp4"),
    ]
    scores = score(graphs, graphs)
    assert [one.recall[10] for one in (scores.with_constraint, scores.semi_constraint, scores.no_constraint)] == [
        100
    ] * 3
    moments = [
        {"video": "in/a.mp4", "sentence": "he sits", "start_s": start_s, "end_s": start_s + 2} for start_s in (0, 5)
    ]
    assert score(moments, moments).all.mean_iou == 100


def test_moments():
    def moment(sentence, start_s, end_s, kind="short"):
        return {"video": "in/a.mp4", "sentence": sentence, "start_s": start_s, "end_s": end_s, "kind": kind}

    def found(sentence, *spans):
        return {
            "video": {"name": "a.mp4"},
            "sentence": sentence,
            "spans": [{"start_s": a, "end_s": b} for a, b in spans],
        }

    truth = [
        moment("he sits", 0, 4),
        moment("he sits", 10, 14),
        moment("he eats", 0, 10),
        moment("he naps", 0, 99, "long"),
    ]
    scores = score(truth, [found("he sits", (10, 12)), found("he eats", (6, 10), (0, 10))])  # IoUs 0.5, 0.4 and 0
    assert (scores.all.queries, scores.queries_without_prediction, scores.all.mean_iou) == (3, 1, 30)
    assert scores.all.recall_at_iou == {"0.1": 66.67, "0.3": 66.67, "0.5": 33.33, "0.7": 0}
    assert (scores.by_kind["short"].mean_iou, scores.by_kind["short"].mean_iou_standard_error) == (45, 3.54)


@pytest.mark.parametrize(
    ("truth", "results", "cause"),
    [
        ([], [], "truth is empty"),
        ([true()], [], "no relations"),
        ([true((0, "eating", 1))], [], "'eating', which the vocabulary lacks"),
        ([true((0, "in", 1), objects=[PERSON, CUP | {"label": "Cup"}])], [], "'Cup', which the vocabulary lacks"),
        ([true((0, "in", 99))], [], "truth, line 1: .*id 99"),
        ([true((0, "in", 1))], [frame()], "results, line 1: `video`"),
        ([true((0, "in", 1))], [result(frame(), path="b.mp4")], "No result is for"),
        ([true((0, "in", 1))], [result(frame()), result(frame((0, "in", 1, 1)))], "two different results"),
    ],
)
def test_faults_are_named(truth, results, cause):
    with pytest.raises(InvalidInput, match=cause):
        score(truth, results)
