import os

import numpy as np
import pytest

from vidsg_core.errors import Unavailable
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_segmenter.mapping.wordnet import WordNetSettings
from vidsg_vision.backbones.words import embed_words


def vocabulary(objects, predicates, **more):
    return Vocabulary(objects=objects.split(", "), predicates=predicates.split(", "), **more)


@pytest.mark.parametrize(
    ("caption", "objects", "predicates", "expected"),
    [
        ("A man grabs a mug.", "Person, Cups", "Hold", ["Person/Hold/Cups"]),
        ("She sits on a couch.", "human, sofa/settee", "sit_on", ["human/sit_on/sofa/settee"]),
        ("She holds a racquet.", "person, tennis racket", "holding", ["person/holding/tennis racket"]),
        ("A boy holds a pear.", "person, child, food, fruit", "holding", ["child/holding/fruit"]),
        ("He lifts the red bin.", "worker, red bin, blue bin", "lifting", ["worker/lifting/red bin"]),
        ("She stands beside a car.", "person, car", "next to", ["person/next to/car"]),
        ("He isn't watching the TV.", "person, tv", "looking at, not looking at", ["person/not looking at/tv"]),
        ("She holds the stent.", "person, stent, tent", "holding", ["person/holding/stent"]),
        ("He gets up.", "person", "standing up", ["person/standing up"]),
        ("She jogs on the pier.", "person", "run, on", ["person/run"]),
        ("A man drinks.", "person, cup", "drinking from", ["person/drinking from"]),
        ("He is near a stool.", "person", "near", []),
        # Better no class than a wrong one.
        ("He lifts a bin.", "person, red bin, blue bin", "lifting", ["person/lifting"]),
        ("He holds a hot dog.", "person, dog", "holding", ["person/holding"]),
        ("He holds a dog.", "person, hot dog", "holding", ["person/holding"]),
        ("He holds a light.", "person, traffic light", "holding", ["person/holding"]),
        ("He closes the door.", "person, door", "opening", []),
        ("He sits at the table.", "person, table", "sitting on", []),
        ("He catches the bus.", "person, bus", "holding", []),
        ("He takes a picture.", "person, picture", "holding", []),
    ],
)
def test_classes(triplets, caption, objects, predicates, expected):
    assert triplets(caption, vocabulary(objects, predicates)) == expected


OUTDOORS = vocabulary(
    "person, cup, bat, bicycle, skateboard, skis, surfboard, knife, umbrella, book, backpack",
    "holding, carrying, drinking from, riding, sitting on, standing on, skiing on, looking at",
)


@pytest.mark.parametrize(
    ("caption", "thing", "predicates"),
    [
        ("He drinks from a cup.", "cup", {"drinking from", "holding"}),
        ("He swings a bat.", "bat", {"holding"}),
        ("A girl on a bike.", "bicycle", {"riding", "sitting on"}),
        ("He rides a skateboard.", "skateboard", {"riding", "standing on"}),
        ("A man skiing.", "skis", {"skiing on", "riding", "standing on"}),
        ("A surfer in the sea.", "surfboard", {"riding", "standing on"}),
        ("A surfer carries a surfboard.", "surfboard", {"carrying", "holding"}),
        ("She cuts a rope with a knife.", "knife", {"holding"}),
        ("A woman with an umbrella.", "umbrella", {"holding"}),
        ("She reads a novel.", "book", {"looking at", "holding"}),
        ("He wears a backpack.", "backpack", {"carrying"}),
    ],
)
def test_implied_relations(triplets, caption, thing, predicates):
    assert set(triplets(caption, OUTDOORS)) == {f"person/{one}/{thing}" for one in predicates}


def test_implied_relations_can_be_switched_off(triplets):
    assert triplets("He drinks from a cup.", OUTDOORS, implied=False) == ["person/drinking from/cup"]


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("She stands in front of a mirror.", ["mirror/in front of/person"]),
        ("She stands in front of a box.", ["box/behind/person"]),
        ("A box in front of a woman.", ["box/in front of/person"]),
        ("She waits next to the desk.", ["table/on the side of/person"]),
        ("He lies on the bed.", ["person/lying on/bed", "bed/beneath/person"]),
        ("She waits in the doorway.", ["person/in/doorway"]),
        ("He leans on the door.", ["person/leaning on/door"]),
        ("A book next to a box.", []),
    ],
)
def test_spatial_relations_run_from_the_object_to_the_person(triplets, caption, expected):
    assert triplets(caption, builtin_vocabulary("action-genome")) == expected


def test_only_listed_subjects_act(triplets):
    known = vocabulary("person, forklift, pallet", "lifting", subjects=["forklift"])
    assert triplets("A man lifts a pallet. A forklift lifts it.", known) == ["forklift/lifting/pallet"]


def test_words_with_no_class_are_listed(parse):
    [caption] = parse(["He holds a kettle and paints a cup."], OUTDOORS).captions
    assert [one.unmapped for one in caption.sentences] == [["kettle"], ["painting"]]


def test_embeddings_place_a_near_word_but_not_a_neighbour(triplets):
    caption, known = (
        "He holds a pillowcase. He looks at a bus stop.",
        vocabulary("person, pillow, bus", "holding, watch"),
    )
    assert triplets(caption, known) == ["person/holding", "person/watch"]
    assert triplets(caption, known, mapping="embeddings") == ["person/holding/pillow", "person/watch"]


def test_word_embeddings_do_not_depend_on_their_batch():
    alone, batched = embed_words(["Mug"]), embed_words(["mug", "a much longer sentence about a horse"])
    assert np.allclose(alone[0], batched[0], atol=1e-5)
    assert np.allclose(np.linalg.norm(batched, axis=1), 1, atol=1e-5)


@pytest.mark.skipif(
    not WordNetSettings().wordnet_path.is_dir() and os.environ.get("CI") != "true", reason="needs wordnet-base"
)
def test_wordnet_places_words_by_their_hypernyms(triplets):
    known = vocabulary("person, dog, boat", "pulling")
    caption = "A stevedore yanks a dinghy. She pulls a spaniel. She pulls a trailer."
    assert triplets(caption, known) == ["person/pulling"] * 2
    found = triplets(caption, known, mapping="wordnet")
    assert found == ["person/pulling/boat", "person/pulling/dog"]


def test_missing_wordnet_is_named(triplets, monkeypatch, tmp_path):
    monkeypatch.setenv("VIDSG_WORDNET_PATH", str(tmp_path))
    with pytest.raises(Unavailable, match="apt install wordnet-base"):
        triplets("He pulls a dinghy.", OUTDOORS, mapping="wordnet")
