import pytest

from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.activities import activities
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.actions.spelling import Spelling, verb_of


@pytest.mark.parametrize(
    "wordings",
    [
        ("picking up", "picks up", "grabbing", "taking from"),
        ("running", "running on", "jogging", "running towards"),
        ("standing up", "getting up", "standing up from"),
        ("fixing", "repairing"),
        ("kneading", "kneading with"),
    ],
)
def test_wordings_of_one_verb_share_a_name(wordings):
    assert {verb_of(wording) for wording in wordings} == {wordings[0]}


def test_verbs_that_differ_by_a_particle_stay_apart():
    verbs = ["putting on", "putting down", "sitting on", "sitting down", "turning on", "turning off", "taking off"]
    assert [verb_of(verb) for verb in verbs] == verbs


def test_a_vocabulary_says_it_in_its_own_spelling_or_in_wider_words():
    spelling = Spelling(Vocabulary(objects=["Person", "dish", "fridge"], predicates=["Cutting", "touch", "holding"]))
    assert [spelling.class_of.get(thing) for thing in ("bowl", "refrigerator", "guitar")] == [1, 2, None]
    assert [spelling.predicate(name) for name in ("cutting", "opening", "running", "picking up")] == [
        "Cutting",
        "touch",
        None,
        None,
    ]


def test_a_vocabulary_s_own_words_get_phrases():
    own = dict(
        Spelling(Vocabulary(objects=["person", "tofu"], predicates=["kneading", "cutting", "next to"])).own_doings(
            "people"
        )
    )
    assert "tofu" in own["kneading"].things and own["kneading"].alone == ["kneading"]
    assert own["cutting"].things == ["tofu"]
    assert "next to" not in own


def test_general_knowledge_names_only_things_that_it_knows_and_general_has_every_predicate():
    known = activities()
    tables = (known.people, known.animals, known.vehicles, known.resting)
    assert {thing for table in tables for each in table.values() for thing in each.things} <= set(knowledge().things)
    changes = (
        "picking up, putting down, opening, closing, putting on, taking off, sitting down, standing up, lying down"
    )
    wanted = f"{changes}, falling, entering, leaving, walking, running, jumping, climbing, waving"
    assert set(wanted.split(", ")) <= builtin_vocabulary("general").family_of.keys()
