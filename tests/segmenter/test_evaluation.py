"""Every expected figure is derived in a comment."""

import io
import json

import pytest

from vidsg_core.errors import InvalidInput
from vidsg_segmenter.evaluation import EventFile, evaluate_events, is_about_events


def file(lines, name="lines.jsonl"):
    text = lines if isinstance(lines, str) else "\n".join(map(json.dumps, lines))
    return EventFile(io.BytesIO(text.encode()), name)


def result(name, *events, duration_s=20):
    keys = "predicate", "object_label", "start_s", "end_s"
    events = [{"subject_label": "person", **dict(zip(keys, event, strict=True))} for event in events]
    return {"video": {"name": name, "path": f"in/{name}", "duration_s": duration_s}, "frames": [], "events": events}


@pytest.fixture
def score(parse):
    return lambda truth, results, name="truth.jsonl": evaluate_events(
        file(truth, name), file(results), lambda texts: parse(texts).captions
    )


CAPTIONS = [
    {"video": "a.mp4", "captions": [{"text": "A man holds a mug.", "start_s": 0, "end_s": 9}, "He sits down."]},
    {"video": "b.mp4", "captions": [{"text": "She runs on the street.", "start_s": 0, "end_s": 6}, "What a day!"]},
]
LABELS = [
    {"video": "a.mp4", "events": [{"class": "holding mug", "start_s": 0, "end_s": 9}, {"label": "sit down"}]},
    {"video": "b.mp4", "events": [{"predicate": "running", "start_s": 0, "end_s": 6}]},
]
ROWS = [{"video": line["video"], **event} for line in LABELS for event in line["events"]]
TABLE = "video,caption,start_s,end_s\na.mp4,holding mug,0,9\na.mp4,sit down,,\nb.mp4,running,0,6\n"
RESULTS = [
    result("a.mp4", ("holding", "cup/glass", 0, 3), ("holding", "cup", 10, 19), ("sitting down", None, 4, 5)),
    result("b.mp4", ("jogging", None, 0, 1), ("sitting down", None, 4, 5), ("wearing", "hat", 0, 20)),
]


@pytest.mark.parametrize(("truth", "name"), [(CAPTIONS, "t.jsonl"), (LABELS, "t.jsonl"), (ROWS, "t"), (TABLE, "t.csv")])
def test_every_form_of_truth_gives_the_same_figures(score, truth, name):
    scores = score(truth, RESULTS, name)
    # Precision: holding 3 s of 12, sitting down 1 in a and 0 in b, running 1. Running is found for a sixth only.
    assert (scores.all.precision, scores.all.recall, scores.all.f1) == (56.25, 66.67, 61.02)
    assert {name: one.precision for name, one in scores.by_predicate.items()} == {
        "holding": 25,
        "running": 100,
        "sitting down": 50,
    }
    assert (scores.by_kind["change"].true, scores.events_not_judged) == (1, 1)


@pytest.mark.parametrize("truth", [CAPTIONS, LABELS, ROWS, RESULTS])
def test_truth_scores_100_against_itself(score, truth):
    assert is_about_events(file(truth), file(truth))
    assert score(truth, truth).all.f1 == 100


@pytest.mark.parametrize("truth", [[CAPTIONS[0], LABELS[1]], [LABELS[1], CAPTIONS[0]]])
def test_captions_and_labels_may_be_mixed(score, truth):
    assert score(truth, RESULTS).all.f1 == 61.02


def test_what_was_left_out_is_reported(score):
    failure = {"video": {"name": "b.mp4", "path": "b.mp4"}, "error": {"title": "unreadable"}}
    scores = score(CAPTIONS, [failure, RESULTS[0]])
    assert (scores.videos_without_prediction, scores.first_texts_not_read) == (1, ["What a day!"])
    assert scores.by_predicate["running"].recall == 0


def test_absent_and_unjudged(score):
    truth = [LABELS[0] | {"unjudged": [{"label": "holding mug", "start_s": 9, "end_s": 20}], "absent": ["waving"]}]
    scores = score(
        truth, [result("a.mp4", ("holding", "cup", 0, 3), ("holding", "cup", 10, 19), ("waving", None, 0, 1))]
    )
    assert (scores.by_predicate["holding"].precision, scores.by_predicate["waving"].stated) == (100, 1)


def test_sentences_are_moments_unless_the_results_have_events():
    moments = [{"video": "a.mp4", "sentence": "he waves", "start_s": 0, "end_s": 1}]
    assert is_about_events(file(moments), file(RESULTS))
    assert not is_about_events(file(moments), file(moments))
    assert not is_about_events(file([{"video": "a.mp4", "objects": [], "relations": []}]), file(RESULTS))


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ([{"video": "a.mp4", "captions": ["Hello!"]}], "no caption, label or event"),
        ([{"video": "a.mp4", "events": [{"start_s": 1}]}], "line 1.*needs a `label`"),
        ([{"video": "a.mp4", "events": [{"label": "waving", "start_s": 2, "end_s": 1}]}], "ends before"),
        ('# labels\n{"video": "a.mp4", "events": [{"label": "waving"}]}', "line 1"),
        ([{"video": "c.mp4", "label": "waving"}], "No result is for"),
    ],
)
def test_faults_are_named(score, truth, cause):
    with pytest.raises(InvalidInput, match=cause):
        score(truth, RESULTS)
