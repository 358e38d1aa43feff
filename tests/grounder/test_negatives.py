import pytest

from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.graphs import FrameGraph, SceneObject
from vidsg_core.schemas.training import GroundingOptions
from vidsg_grounder.negatives import negative_labels, tracked_cues, uncovered_stretches
from vidsg_testing.rendered import VOCABULARY

CUP = SceneObject(id=3, label="cup", box=(0.1, 0.4, 0.2, 0.5))


def person(number, left, score):
    return SceneObject(id=number, label="person", score=score, box=(left, 0.1, left + 0.2, 0.9))


def negatives(first, last):
    labelled = [FrameGraph(time_s=0, objects=[person(1, 0.1, 1), CUP], relations=[])]
    cues = list(tracked_cues([(2, 6)], {2: [*first, CUP], 6: [*last, CUP]}, labelled, VOCABULARY, fps=2))
    frames = negative_labels({"a": cues}, VOCABULARY, GroundingOptions(negative_percent=100)).get("a", [])
    return {(frame.time_s, each.subject) for frame in frames for each in frame.relations}


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        # Nobody moves, but the far person becomes the more confident one.
        ([person(1, 0.1, 0.9), person(2, 0.7, 0.5)], [person(1, 0.1, 0.5), person(2, 0.7, 0.9)], set()),
        ([person(1, 0.1, 0.9)], [person(2, 0.7, 0.9)], set()),
        ([person(1, 0.1, 0.5), person(2, 0.7, 0.9)], [person(1, 0.5, 0.5), person(2, 0.2, 0.9)], {(1, 1), (3, 1)}),
    ],
)
def test_a_negative_follows_one_pair_of_tracks(first, last, expected):
    assert negatives(first, last) == expected


def test_uncovered_stretches():
    sentences = [PlacedSentence(text="", triplets=[], start_s=start_s, end_s=start_s + 1) for start_s in (2, 4)]
    assert list(uncovered_stretches(sentences, 8, fps=1)) == [(0, 1), (5, 7)]
