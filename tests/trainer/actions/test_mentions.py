from types import SimpleNamespace

import pytest

from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_trainer.actions.mentions import denials_of, mentions_of, verbs_of
from vidsg_trainer.graph.videos import TrainingVideo


def video(*said, duration_s=5, is_timed=False, **more):
    triplets = [Triplet("man", *each) for each in said]
    sentences = [PlacedSentence(text="", triplets=triplets, start_s=1, end_s=2, is_timed=is_timed)]
    return TrainingVideo("", SimpleNamespace(summary=SimpleNamespace(duration_s=duration_s)), sentences, list, **more)


@pytest.mark.parametrize(
    ("duration_s", "is_timed", "span_s"), [(5, False, (0, 5)), (5, True, (1, 2)), (30, False, (1, 2))]
)
def test_only_an_untimed_caption_of_a_short_clip_is_about_all_of_it(duration_s, is_timed, span_s):
    [mention] = mentions_of(video(("waving", None), duration_s=duration_s, is_timed=is_timed))
    assert (mention.subject, (mention.start_s, mention.end_s), mention.is_placed) == ("person", span_s, not is_timed)


def test_a_place_is_no_object_and_what_is_worn_is_no_action():
    videos = [
        video(("running", None), ("running on", "road"), ("wearing", "hat")),
        video(("jogging", None)),
        video(("riding", "bike")),
    ]
    verbs, wordings = verbs_of([mentions_of(each) for each in videos])
    assert [(verb.label, verb.videos, verb.things) for verb in verbs] == [
        ("running", 2, {}),
        ("riding", 1, {"bicycle": 1}),
    ]
    assert set(wordings["running"]) == {"running", "running on", "jogging"}


def test_absent_is_read_as_people_write_it():
    absent = ["Stirring", "picks up the cup", "a person kneading dough", "nothing known"]
    denials = denials_of(video(absent=absent), ["kneading"])
    assert [(each.verb, each.thing) for each in denials] == [
        ("stirring", None),
        ("picking up", "cup"),
        ("kneading", "dough"),
    ]
