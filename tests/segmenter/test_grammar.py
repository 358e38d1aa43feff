from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_segmenter.grammar.lexicon import CLOSED
from vidsg_segmenter.grammar.reader import read_caption

LINES = Path(__file__).with_name("grammar_cases.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" =>") for line in LINES if line and not line.startswith("#")]


@pytest.mark.parametrize(("caption", "expected"), CASES, ids=[caption for caption, _ in CASES])
def test_triplets(triplets, caption, expected):
    wanted = [one.strip().replace("P", "person") for one in expected.split(";") if one.strip()]
    assert sorted(triplets(caption)) == sorted(wanted)


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A person picks up a cup, then drinks from it.", "A person picks up a cup. A person drinks from the cup."),
        ("Before he sits, a man shuts the gate and waves.", "A man shuts the gate. A man waves. He sits."),
        ("He naps after eating a pear and washing a plate.", "He is eating a pear. He is washing a plate. He naps."),
        ("After she sneezes, she leaves.", "She sneezes. She leaves."),
        ("A man sits. Before that, he had sneezed.", "A man had sneezed. A man sits."),
        ("Having washed the cup, he dries it.", "He has washed the cup. He dries the cup."),
        ("A boy enters. They open a box to get a toy.", "A boy enters. A boy opens a box. A boy gets a toy."),
        ("She reads while eating, then leaves.", "She reads. ~She is eating. She leaves."),
        ("He shuts a box, but first he sneezes.", "He sneezes. He shuts a box."),
        ("A man, while humming, reads.", "A man is humming. ~A man reads."),
        ("While he cooks, a dog barks.", "He cooks. ~A dog barks."),
        ("He hums while walking, after he wakes.", "He wakes. He hums. ~He is walking."),
    ],
)
def test_sentences_stand_alone_in_the_order_of_events(parse, caption, expected):
    [parsed] = parse([caption]).captions
    assert " ".join("~" * one.simultaneous + one.text for one in parsed.sentences) == expected


def test_without_coreference_a_pronoun_names_no_thing(triplets):
    assert triplets("She lifts a cup and drinks from it.", coreference=False) == [
        "person/lifting/cup",
        "person/drinking",
    ]


def test_without_segmenting_the_caption_stays_whole(parse):
    caption = "He opens a box, then closes it."
    [whole] = parse([caption], segment=False).captions[0].sentences
    assert (whole.text, [one.predicate for one in whole.triplets]) == (caption, ["opening", "closing"])


@pytest.mark.parametrize(
    "caption",
    [
        "Un homme ouvre la porte.",
        "Eine Frau trinkt Kaffee.",
        "Una mujer come pizza en el sofa.",
        "Człowiek otwiera drzwi",
        "Женщина держит чашку",
        "一个人拿起杯子",
    ],
)
def test_another_language_is_reported_with_the_way_out(parse, caption):
    parsed = parse([caption, "A man eats a croissant in a café.", "", "42"])
    assert caption in parsed.captions[0].problem
    assert "VIDSG_LLM_URL" in parsed.captions[0].problem
    assert [one.unreadable for one in parsed.captions] == [True, False, False, False]
    assert parsed.counts["unreadable_captions"] == 1


def test_a_caption_that_gives_nothing_is_reported(parse):
    parsed = parse(["What a day!", "Hmm.", "He waves."])
    assert [bool(one.problem) and "gives no triplet" in one.problem for one in parsed.captions] == [True, True, False]
    assert parsed.counts["captions_without_triplets"] == 2
    [caption] = parse(["He paints a fence."], Vocabulary(objects=["person"], predicates=["sitting"])).captions
    assert "lacks its words (fence)" in caption.problem


WORDS = [*CLOSED, *{word for caption, _ in CASES for word in caption.split()}]


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(sorted(WORDS)), max_size=20).map(" ".join) | st.text(max_size=40))
def test_any_text_gives_well_formed_sentences(text):
    readings = read_caption(text)
    assert len({one.written_at for one in readings}) == len(readings)
    assert not readings or not readings[0].sentence.simultaneous
    for reading in readings:
        assert reading.sentence.text.endswith(".")
        assert all(triplet.subject for triplet in reading.sentence.triplets)


def test_a_question_is_one_sentence_with_no_triplet():
    [reading] = read_caption("Did he open the gate?")
    assert ("gate" in reading.sentence.text, reading.sentence.triplets) == (True, [])
