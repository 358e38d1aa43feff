"""Relations that a sentence leaves to general knowledge."""

from collections.abc import Iterator
from typing import NamedTuple

from vidsg_core.schemas.captions import Triplet
from vidsg_core.vocabulary.english.nouns import PERSON, is_a, names_for
from vidsg_core.vocabulary.english.predicates import EQUIPMENT, ROLES, implied_by, place_of

_OFF_DUTY = ("walking", "sitting", "lying", "carrying", "holding", "running", "waiting")
_NOT_RIDING = ("sitting", "lying", "leaning", "kneeling", "resting", "walking")
_ALOFT = ("air", "midair", "mid-air", "jump")


class _Fact(NamedTuple):
    subject: str
    predicate: str  # empty for a subject alone, such as "a surfer"
    object: str  # empty for an action


def implied_triplets(stated: list[Triplet]) -> list[Triplet]:
    deeds = [
        _Fact(subject, predicate, thing or "")
        for subject, predicate, thing in stated
        if is_a(subject, PERSON) and not predicate.startswith("not ")
    ]
    found = list(_equipment(deeds))
    for subject, predicate, thing in [one for one in deeds if one.object] + found:
        found += [_Fact(subject, effect, thing) for effect in implied_by(predicate, thing)]
        if is_a(thing, "board", "straddled") and not predicate.startswith(_NOT_RIDING):
            found += [_Fact(subject, effect, thing) for effect in implied_by(place_of(predicate), thing)]
    jumpers = {one.subject for one in deeds if one.predicate.startswith("jumping") or one.object in _ALOFT}
    found += [
        one._replace(predicate="jumping with")
        for one in deeds + found
        if one.subject in jumpers and one.predicate == "riding" and is_a(one.object, "board", "straddled")
    ]
    found += [one._replace(predicate=place_of(one.predicate)) for one in deeds + found if one.object]
    return [Triplet(*one) for one in found]


def _equipment(deeds: list[_Fact]) -> Iterator[_Fact]:
    """Skiing needs skis, unless the sentence itself says what is done with them."""
    named = {name for one in deeds if one.predicate != "with" for name in names_for(one.object)}
    at_hand = {name for one in deeds for name in names_for(one.object)}
    off_duty = {one.subject for one in deeds if one.predicate.partition(" ")[0] in _OFF_DUTY}
    for subject, predicate, thing in deeds:
        roles = [activity for name in names_for(subject) for activity in ROLES.get(name, [])]
        for activity in (f"{predicate} {thing}".strip(), predicate.partition(" ")[0], *roles):
            if activity not in EQUIPMENT:
                continue
            use, equipment = EQUIPMENT[activity]
            is_idle = activity in roles and (subject in off_duty or equipment in at_hand) and use != "holding"
            has_other_tool = any(one.predicate == f"{predicate} with" for one in deeds)
            if equipment not in named and not is_idle and not has_other_tool:
                yield _Fact(subject, use, equipment)
