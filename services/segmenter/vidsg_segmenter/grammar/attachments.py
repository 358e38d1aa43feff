"""What a prepositional phrase is about, and the triplets that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from vidsg_core.schemas.captions import Triplet
from vidsg_core.vocabulary.english.nouns import ANIMATE, is_a
from vidsg_segmenter.grammar.lexicon import VERBS, WORDS
from vidsg_segmenter.grammar.phrases import Noun, Verb, any_is, present
from vidsg_segmenter.grammar.structure import Attachment, Clause

SOURCES = ("from", "off", "out of")

_RESTING = {"into": "in", "onto": "on", "to": "in"}
_BY_BODY_PART = {"back": "carrying on back", "shoulder": "carrying"}
_BY_BODY_PART |= dict.fromkeys(("hand", "arm", "lap", "mouth", "ear"), "holding")


@dataclass
class Deed:
    """A clause in the active voice."""

    clause: Clause
    verb: Verb
    action: str  # the verb's -ing form
    doers: list[Noun]
    objects: list[Noun]


def pairs(subjects: list[Noun], predicate: str, objects: list[Noun]) -> list[Triplet]:
    nouns = product(present(subjects), present(objects))
    return [Triplet(subject.word, predicate, thing.word) for subject, thing in nouns if subject is not thing]


def on_body(owners: list[Noun], things: list[Noun], clause: Clause) -> list[Triplet]:
    """With "a bat in his hand" he is holding it, and with "a hat" he is wearing it."""
    spots = [one for one in clause.attachments if one.host in things and one.preposition != "with"]
    places = [noun.word for one in spots for noun in one.nouns]
    held = next((_BY_BODY_PART[name] for name in places if name in _BY_BODY_PART), None)
    triplets = []
    for thing in things if any_is(owners, *ANIMATE) else []:
        if predicate := "wearing" if is_a(thing.word, "wearable") and held != "holding" else held:
            triplets += pairs(owners, predicate, [thing])
    return triplets


def placed(subjects: list[Noun], attachment: Attachment, clause: Clause) -> Iterator[Triplet]:
    """The bare preposition, from whichever noun it is about."""
    return _placed(_holders(attachment, subjects), attachment, clause)


def _placed(holders: list[Noun], attachment: Attachment, clause: Clause) -> Iterator[Triplet]:
    preposition = attachment.preposition
    for noun in attachment.nouns:
        if preposition not in WORDS["not_spatial"] and not is_a(noun.word, "body"):
            worn = on_body(holders, [noun], clause) if preposition in ("with", "in") else []
            yield from worn or pairs(holders, preposition, [noun])


def _holders(attachment: Attachment, subjects: list[Noun]) -> list[Noun]:
    """The noun before the preposition, or the subject."""
    host, preposition, nouns = attachment.host, attachment.preposition, attachment.nouns
    if host is None or host.tag == "pronoun":
        return subjects
    if host in subjects:  # "a man and a dog on a boat", but "a dog and a man in a hat"
        return [host] if preposition == "with" or any_is(nouns, "wearable") else subjects
    if not any_is(subjects, *ANIMATE) or (is_a(host.word, *ANIMATE) and not is_a(host.word, "straddled")):
        return [host]
    if any_is(nouns, "place") or is_a(host.word, "wearable", "place", "abstract", "body", "board", "straddled"):
        return subjects
    if preposition == "with":  # "a pizza with olives"
        has_parts = is_a(host.word, "food", "container", "dish", "table") and not any_is(nouns, *ANIMATE)
        return [host] if has_parts else subjects
    return subjects if preposition == "on" and any_is(nouns, "phone", "computer", "board", "straddled") else [host]


def attachment_triplets(deed: Deed, attachment: Attachment) -> list[Triplet]:
    if attachment.before_verb:
        return list(placed(deed.clause.subjects, attachment, deed.clause))
    if deed.verb.negated and deed.objects:
        return []
    # "Does a trick on a bicycle" has no real object; "puts something on a shelf" has.
    is_handling = any(deed.verb.word in VERBS[group] for group in ("placing", "taking", "tooled"))
    no_things = ("abstract", "body") if deed.verb.word in VERBS["gestures"] else ("abstract",)
    is_concrete = any(not is_a(noun.word, *no_things) for noun in present(deed.objects))
    read = _after_object if is_concrete or (deed.objects and is_handling) else _after_verb
    return list(read(deed, attachment))


def _after_verb(deed: Deed, attachment: Attachment) -> Iterator[Triplet]:
    verb, preposition, nouns = deed.verb.word, attachment.preposition, attachment.nouns
    has_object = bool(deed.objects) and verb not in ("eat", "drink", "sip") and verb not in VERBS["gestures"]
    follows_noun = attachment.host is not None and attachment.host not in deed.clause.objects
    is_medium = preposition in ("on", "in") and any_is(nouns, "device", "mirror", "screen", "readable")
    if is_medium and verb in VERBS["attending"]:  # "watches a film on a laptop"
        yield from pairs(deed.doers, f"{deed.action} {preposition}", nouns)
    elif has_object and preposition in ("on", "in") and any_is(nouns, "furniture") and not _holds_doer(nouns, verb):
        return  # "arranges things on a shelf"
    elif has_object or (follows_noun and not _goes_with_verb(verb, attachment)):
        yield from placed(deed.doers, attachment, deed.clause)
    else:
        worn = on_body(deed.doers, nouns, deed.clause) if preposition in ("with", "in") else []
        is_rising = preposition == "from" and verb in ("stand", "get", "rise")
        is_rising &= deed.clause.particle == "up" or any_is(nouns, "seat")
        yield from worn or pairs(deed.doers, f"{deed.action} {'up from' if is_rising else preposition}", nouns)


def _goes_with_verb(verb: str, attachment: Attachment) -> bool:
    """Who "sits on a chair at a table" sits at it; who "looks at a cup on a table" does not look on it."""
    host, preposition = attachment.host.word if attachment.host else "", attachment.preposition
    if preposition == "with":
        return False
    if is_a(host, "place", "abstract") or preposition in ("to", "into", "toward", "through", "from"):
        return True
    if preposition in ("on", "in"):
        is_on_seat = is_a(host, "table", "blanket") and any_is(attachment.nouns, "chair", "sofa", "bed")
        return verb in VERBS["posture"] and is_on_seat
    return verb in VERBS["posture"] and is_a(host, "seat")


def _after_object(deed: Deed, attachment: Attachment) -> Iterator[Triplet]:
    verb, preposition, nouns = deed.verb.word, attachment.preposition, attachment.nouns
    if all(is_a(noun.word, "body") for noun in present(nouns)):
        return
    is_tool = verb in VERBS["tooled"] and not any_is(nouns, "food", "wearable", "bag", "box", *ANIMATE)
    is_tool |= any_is(nouns, "tool") and verb not in VERBS["lasting"]
    is_source = preposition in ("from", "off", "out of", "out")
    is_target = preposition in ("to", "at", "toward") and verb in VERBS["aiming"]
    follows_object = attachment.host is None or attachment.host in deed.objects
    holds_object = preposition in ("in", "on", "into", "onto") and not _holds_doer(nouns, verb)
    holds_object |= preposition in ("under", "beneath", "above") and any_is(nouns, "furniture", "sink")
    if is_source and verb in VERBS["taking"]:
        yield from pairs(deed.doers, "taking from", nouns)
    elif is_source or is_target or (preposition == "with" and is_tool):
        yield from pairs(deed.doers, f"{deed.action} {preposition}", nouns)
    elif preposition == "with" or not follows_object:
        yield from placed(deed.doers, attachment, deed.clause)
    elif holds_object or verb in VERBS["placing"]:
        if preposition not in ("to", "across", "for") or verb == "add":
            yield from pairs(deed.objects, _RESTING.get(preposition, preposition), nouns)
    elif any_is(nouns, "wearable"):
        yield from placed(deed.doers, attachment, deed.clause)
    else:
        yield from _placed(deed.doers, attachment, deed.clause)


def _holds_doer(places: list[Noun], verb: str) -> bool:
    """In "does something to a thing on X", whether it is the doer who is on X."""
    if any_is(places, "chair", "sofa", "bench", "bed", "toilet", "floor"):
        return verb in VERBS["seated"]
    return any_is(places, "place", "board", "straddled", "vehicle", "stairs", "doorway", "wearable")
