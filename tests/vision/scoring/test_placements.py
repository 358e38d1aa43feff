import numpy as np
import pytest

from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.scoring.placement_layouts import LAYOUTS
from vidsg_vision.scoring.placements import Placements, rules
from vidsg_vision.tracking.objects import Objects

PREDICATES = ["on", "in", "under", "next to", "above"]
TABLE, SOFA = ("table", (0.1, 0.5, 0.9, 0.9)), ("sofa", (0.1, 0.5, 0.9, 0.9))


def stated(things, predicates=PREDICATES, score=0.8):
    labels, count = [label for label, _ in things], len(things)
    rows, embeddings = np.arange(count), np.eye(count)
    found = np.array([box for _, box in things]).reshape(-1, 4)
    objects = Objects(0 * rows, rows + 1, rows, np.full(count, score), found, embeddings, embeddings)
    links = Placements(labels or ["cup"], predicates).links(objects, np.ones(count, bool))
    return {
        f"{labels[thing]} {predicate} {labels[place]}"
        for thing, place, predicate, score in zip(*links.columns().values(), strict=True)
        if score > 0.5
    }


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([], set()),
        ([("cup", (0.4, 0.45, 0.5, 0.58)), TABLE], {"cup on table"}),
        ([("cup", (0.4, 0.2, 0.5, 0.33)), TABLE], set()),
        ([("cup", (0.4, 0.4, 0.5, 0.53)), ("person", (0.3, 0.0, 0.7, 0.6)), TABLE], set()),
        ([("bag", (0.4, 0.7, 0.6, 0.9)), TABLE], {"bag under table"}),
        ([("picture", (0.4, 0.1, 0.6, 0.35)), SOFA], {"picture above sofa"}),
        ([("Kitten", (0.4, 0.5, 0.6, 0.7)), ("couch/settee", SOFA[1])], {"Kitten on couch/settee"}),
        (
            [("rice", (0.42, 0.52, 0.58, 0.56)), ("bowl", (0.4, 0.5, 0.6, 0.62)), TABLE],
            {"rice in bowl", "bowl on table"},
        ),
    ],
)
def test_where_things_are(things, expected):
    assert stated(things) == expected


def test_only_the_vocabularys_predicates_are_used_in_its_spelling():
    things = [("bag", (0.4, 0.7, 0.6, 0.9)), ("cup", (0.4, 0.45, 0.5, 0.58)), TABLE]
    assert stated(things, ["holding", "beneath"]) == {"bag beneath table"}


def test_doubtful_things_are_in_no_relation():
    assert stated([("cup", (0.4, 0.45, 0.5, 0.58)), TABLE], score=0.3) == set()


def test_the_rules_name_known_things_and_layouts():
    assert {name for rule in rules() for name in rule.things + rule.places} - {"saucer"} <= set(knowledge().group_of)
    assert {rule.layout for rule in rules()} == set(LAYOUTS)
