"""Perception and the untrained model, with the real networks."""

import numpy as np
import pytest

from vidsg_core import boxes
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_testing import samples
from vidsg_testing.scenes import perceived, predicted, triplets

PERSON, CUP = (0.05, 0.05, 0.65, 1.0), (0.25, 0.45, 0.55, 0.85)
SMALL = Vocabulary(objects=["Person", "cup/mug", "cat"], predicates=["holding", "petting"])


def write_scene(path, *steps):
    return samples.write_video(path, (samples.compose(places, (480, 270)) for places in steps), fps=2)


def ids_of(frame, label):
    return [thing.id for thing in frame.objects if thing.label == label]


@pytest.fixture(scope="module")
def person_with_cup(tmp_path_factory):
    return perceived(write_scene(tmp_path_factory.mktemp("cup") / "a.mp4", {"person": PERSON, "cup": CUP}))


def test_a_walking_person_keeps_one_id(tmp_path):
    frames = predicted(perceived(samples.write_walk(tmp_path / "walk.mp4", duration_s=5)))
    assert [ids_of(frame, "person") for frame in frames] == [ids_of(frames[0], "person")] * 10
    for index, frame in enumerate(frames):
        [person] = (thing for thing in frame.objects if thing.label == "person")
        assert boxes.covered(np.array(person.box), np.array(samples.walking_box(index / 10))) > 0.85


def test_two_people_are_both_subjects(tmp_path):
    places = {"person": (0, 0, 0.45, 1), "photographer": (0.5, 0, 1, 1), "cup": (0.3, 0.5, 0.6, 0.9)}
    [frame] = predicted(perceived(write_scene(tmp_path / "two.mp4", places)), SMALL, 0)
    holders = {relation.subject for relation in frame.relations}
    centres = [thing.box[0] for thing in frame.objects if thing.id in holders and thing.score > 0.4]
    assert min(centres) < 0.3 < 0.45 < max(centres)


def test_people_either_side_of_a_cut_are_different(tmp_path):
    steps = [{name: (0, 0, 1, 1)} for name in ("photographer", "photographer", "person", "person")]
    before, _, _, after = (
        ids_of(frame, "person") for frame in predicted(perceived(write_scene(tmp_path / "cut.mp4", *steps)))
    )
    assert before and after and before != after


def test_labels_are_spelled_as_in_the_vocabulary(person_with_cup):
    assert set(triplets(predicted(person_with_cup, SMALL)[0])) == {("Person", "holding", "cup/mug")}


def test_the_ranked_list_is_long_sorted_and_reads_places_from_the_thing(person_with_cup):
    [frame] = predicted(person_with_cup, builtin_vocabulary("action-genome"), 0)
    scores = [relation.score for relation in frame.relations]
    assert len(scores) >= 50
    assert scores == sorted(scores, reverse=True)
    assert ("cup/glass/bottle", "in front of", "person") in triplets(frame)[:10]


@pytest.mark.parametrize("min_score", [None, 0])
def test_a_vocabulary_in_which_nothing_acts_gives_no_relation(person_with_cup, min_score):
    vocabulary = Vocabulary(objects=["cup"], predicates=["holding"])
    assert predicted(person_with_cup, vocabulary, min_score)[0].relations == []


def test_a_bare_wall_is_an_empty_graph(tmp_path):
    frames = predicted(perceived(write_scene(tmp_path / "wall.mp4", {}, {})))
    assert [(frame.objects, frame.relations) for frame in frames] == [([], [])] * 2


def test_a_thing_that_shows_for_one_second_of_a_still_video_is_ranked_then(tmp_path):
    steps = [{"person": PERSON, **({"cup": CUP} if index in (20, 21) else {})} for index in range(40)]
    frames = predicted(perceived(write_scene(tmp_path / "brief.mp4", *steps)), SMALL, 0)
    best = [max((each.score for each in frame.relations), default=0) for frame in frames]
    assert [frame.time_s for frame, score in zip(frames, best, strict=True) if score > max(best) / 2] == [10, 10.5]
    assert triplets(frames[20])[0] == ("Person", "holding", "cup/mug")
