"""Actions that have no object: "sits down", "picks something up", "claps her hands", "does pull-ups"."""

from collections.abc import Iterator

from vidsg_core.schemas.captions import Triplet
from vidsg_core.vocabulary.english.nouns import KNOWN_NOUNS, is_a, is_animate
from vidsg_core.vocabulary.english.predicates import inflect, place_of
from vidsg_segmenter.grammar.attachments import SOURCES, Deed
from vidsg_segmenter.grammar.lexicon import DEED_NOUNS, NOUNS, VERBS
from vidsg_segmenter.grammar.phrases import Noun, any_is, meant, present


def action_triplets(deed: Deed, stated: list[Triplet]) -> Iterator[Triplet]:
    """`stated` are the clause's triplets that have an object."""
    names = [_named_by_object(deed, noun) for noun in deed.objects] or [_named_by_verb(deed, stated)]
    for doer in present(deed.doers):
        if is_animate(doer.word) or deed.verb.word not in VERBS["posture"]:  # a vase that "stands" does nothing
            yield from (Triplet(doer.word, name, None) for name in names if name)


def is_part_of_action(deed: Deed, noun: Noun) -> bool:
    """Whether the verb's object is no thing of its own, as in "claps her hands" and "does yoga"."""
    if is_a(noun.word, "body"):
        return deed.verb.word in VERBS["gestures"]
    return deed.verb.word in VERBS["performing"] and noun.word not in KNOWN_NOUNS and not is_a(noun.word, "portable")


def _named_by_verb(deed: Deed, stated: list[Triplet]) -> str | None:
    verb, particle = deed.verb.word, deed.clause.particle
    places = [one for one in deed.clause.attachments if not one.before_verb]
    is_from = any(one.preposition in SOURCES and any_is(one.nouns, "seat") for one in places)
    if is_from and verb in ("stand", "get", "rise") and not deed.verb.negated:  # "gets out of bed"
        return f"{deed.action} up"
    if verb in VERBS["manner"]:
        return deed.action
    if particle and (verb in VERBS["changing"] or not stated):
        return f"{deed.action} {particle}"
    # Who "looks at a cup" or "sits on a chair" is described by that; who "eats in the kitchen" is eating.
    described = [one for one in stated if one.predicate.startswith(deed.action)]
    if verb not in VERBS["posture"]:  # who "drinks behind a door" is drinking
        described = [one for one in described if place_of(one.predicate) == one.predicate]
    things = [one.object for one in described if one.object]
    grounds = () if verb in VERBS["posture"] else ("floor", "grass", "sand", "mat")
    is_described = any(not is_a(thing, "abstract", "place", "body", *grounds) for thing in things)
    return None if is_described or verb in VERBS["empty"] else deed.action


def _named_by_object(deed: Deed, written: Noun) -> str | None:
    if written.word in ("nothing", "no one", "nobody") or deed.verb.negated:
        return None
    verb, action = deed.verb.word, f"{deed.action} {deed.clause.particle}".strip()
    noun = next(iter(meant([written])), None)
    if noun is None or noun.word in NOUNS["vague"]:
        return None if action == deed.action and verb in VERBS["empty"] else action
    if noun.absent:
        return None
    if verb in VERBS["light"] and noun.word in DEED_NOUNS and not deed.clause.particle:  # "takes a nap"
        return DEED_NOUNS[noun.word]
    if not is_a(noun.word, "abstract") and not is_part_of_action(deed, noun):
        return None
    if verb in VERBS["performing"] and noun.gerund:  # "does some skating"
        return noun.gerund
    if verb in VERBS["performing"] or verb == "play":
        return f"{'playing' if verb == 'play' else 'doing'} {_activity(noun)}"
    return None if verb in VERBS["empty"] or verb in VERBS["light"] else action


def _activity(noun: Noun) -> str:
    """One name for "a pull-up" and "pull-ups"."""
    if noun.word in NOUNS["repeated"]:
        return f"{noun.word}s"
    head = noun.word.rpartition(" ")[2]
    return noun.word.removesuffix(head) + inflect(head, "NNS") if noun.plural else noun.word
