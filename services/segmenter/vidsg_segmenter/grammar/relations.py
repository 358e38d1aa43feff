"""The triplets that a clause states."""

from collections.abc import Iterator
from itertools import product

from vidsg_segmenter.grammar.clauses import Attachment, Clause
from vidsg_segmenter.grammar.lexicon import VERBS
from vidsg_segmenter.grammar.phrases import Noun, Verb, meant
from vidsg_shared.schemas.captions import Triplet
from vidsg_shared.vocabulary.english.nouns import is_a, is_animate
from vidsg_shared.vocabulary.english.predicates import inflect

_SAME_AS = {
    "in to": "into",
    "on to": "onto",
    "off of": "off",
    "thru": "through",
    "infront of": "in front of",
    "towards": "toward",
    "along with": "with",
    "together with": "with",
    "full of": "with",
}
_NOT_SPATIAL = ("of", "for", "about", "during", "like", "without", "via", "to", "from")
_RESTING = {"into": "in", "onto": "on", "to": "in"}
_WITH_OBJECT = {"sit": "set", "lie": "lay"}
_WITHOUT_OBJECT = {"seat": "sit", "lay": "lie"}
_MOUTHFULS = {"sip": "drinking", "drink": "drinking", "swig": "drinking", "bite": "eating"}
_STATES = ("cover", "wrap", "surround", "dress", "attach", "fill", "top", "park", "load", "tie")
_WHERE_ON_BODY = {
    "hand": "holding",
    "arm": "holding",
    "lap": "holding",
    "mouth": "holding",
    "ear": "holding",
    "back": "carrying on back",
    "shoulder": "carrying",
}


def clause_triplets(clause: Clause, previous: Clause | None) -> Iterator[Triplet]:
    """An activity that has no object, such as skiing, comes with an empty one; a denied one starts with "not"."""
    verb = clause.verb
    doers, done_to, attachments = clause.subjects, clause.objects, list(clause.attachments)
    if verb is None or verb.word == "be":
        if not (verb and verb.negated):
            for attachment in attachments:
                yield from _placed(_holders(attachment, doers), attachment, clause)
        return
    if verb.passive and verb.word != "seat" and not done_to:
        agent = next((one for one in attachments if one.preposition == "by" and not one.before_verb), None)
        if verb.word in _STATES and (
            verb.word == "park" or not (agent and all(map(is_animate, _names(agent.nouns))))
        ):
            yield from _state_triplets(clause, verb)
            return
        doers, done_to = agent.nouns if agent else [_implied_doer(verb)], clause.subjects
        attachments = [one for one in attachments if one is not agent]

    # In "a train and a man riding a bicycle", the train is only there.
    doers = [noun for noun in doers if any(map(is_animate, _names([noun])))] or doers
    action = _action(verb, done_to)
    if (
        verb.word in ("take", "have")
        and not verb.negated
        and len(done_to) == 1
        and done_to[0].word in _MOUTHFULS
        and any(
            one.preposition in ("from", "out of")
            and not any(is_a(name, "appliance", "furniture") for name in _names(one.nouns))
            for one in attachments
        )
    ):
        action, done_to = _MOUTHFULS[done_to[0].word], []  # "takes a sip from a cup"
    predicate = f"{action} {clause.particle}".strip()
    if verb.word == "have" and not verb.negated:
        yield from _had(clause, doers)
    elif done_to:
        yield from _object_triplets(doers, predicate, done_to, clause, verb)
    else:
        yield from (Triplet(name, action, "") for name in _names(doers))
    yield from _pairs(doers, f"{action} to" if verb.word != "feed" else action, clause.recipients)
    if clause.link == "purpose" and previous and previous.verb and previous.verb.word == "use":
        yield from _pairs(doers, f"{action} with", previous.objects)

    # "Takes a bite of" and "does a trick on" have no real object: what follows belongs to the verb.
    has_object = any(not is_a(name, "abstract") for name in _names(done_to)) or (
        bool(done_to)
        and verb.word in VERBS["placing"] | VERBS["taking"] | VERBS["tooled"] | {"cook", "reach"}
    )
    for attachment in attachments:
        if attachment.before_verb:
            yield from _placed(_holders(attachment, clause.subjects), attachment, clause)
        elif verb.negated and done_to:
            continue
        elif has_object:
            yield from _after_object(clause, verb, action, doers, done_to, attachment)
        elif (
            verb.word in ("watch", "look", "see", "play", "read", "type", "write")
            and attachment.preposition in ("on", "in")
            and any(is_a(name, "device", "mirror", "screen", "readable") for name in _names(attachment.nouns))
        ):
            yield from _pairs(doers, f"{action} {attachment.preposition}", attachment.nouns)
        elif (done_to and verb.word not in ("eat", "drink", "sip")) or (
            attachment.host and attachment.host not in clause.objects and not _is_verbs_own(verb, attachment)
        ):
            yield from _placed(_holders(attachment, doers), attachment, clause)
        elif attachment.preposition == "with" and (
            carried := list(_on_body(doers, attachment.nouns, clause))
        ):
            yield from carried
        elif attachment.preposition == "in" and all(
            is_a(name, "wearable") for name in _names(attachment.nouns)
        ):
            yield from _pairs(doers, "wearing", attachment.nouns)
        else:
            yield from _pairs(doers, f"{action} {_preposition(attachment)}", attachment.nouns)


def _present(nouns: list[Noun]) -> list[Noun]:
    return [noun for noun in meant(nouns) if not noun.absent]


def _names(nouns: list[Noun]) -> list[str]:
    return [noun.word for noun in _present(nouns)]


def _pairs(subjects: list[Noun], predicate: str, objects: list[Noun]) -> Iterator[Triplet]:
    for subject, thing in product(_present(subjects), _present(objects)):
        if subject is not thing:
            yield Triplet(subject.word, predicate, thing.word)


def _preposition(attachment: Attachment) -> str:
    return _SAME_AS.get(attachment.preposition, attachment.preposition)


def _implied_doer(verb: Verb) -> Noun:
    """ "The onion is sliced" needs a person; "a bag left on a bench" shows none."""
    return Noun(
        "noun", "person", 0, 0, absent=verb.infinitive or not (verb.finite or verb.end - verb.start > 1)
    )


def _action(verb: Verb, objects: list[Noun]) -> str:
    word = (_WITH_OBJECT if objects else _WITHOUT_OBJECT).get(verb.word, verb.word)
    return f"not {inflect(word)}" if verb.negated else inflect(word)


def _object_triplets(
    doers: list[Noun], predicate: str, objects: list[Noun], clause: Clause, verb: Verb
) -> Iterator[Triplet]:
    for noun in _present(objects):
        name, relation = noun.word, predicate
        if verb.word in ("drink", "sip") and is_a(name, "vessel"):
            relation = f"{predicate} from"
        elif verb.word == "eat" and noun.content and is_a(name, "container", "dish"):
            name = noun.content
        elif verb.word in ("take", "snap") and is_a(name, "picture") and _is_snapshot(noun, clause):
            name, relation = noun.content or "", "photographing"
        elif verb.word in ("take", "have") and noun.measure in _MOUTHFULS:
            relation = "drinking from" if is_a(name, "vessel") else _MOUTHFULS[noun.measure]
        elif verb.word == "wear" and name == "glass":
            name = "glasses"
        yield from (Triplet(doer, relation, name) for doer in _names(doers))


def _is_snapshot(picture: Noun, clause: Clause) -> bool:
    """ "Takes a picture" makes one; "takes a picture off the wall" moves one."""
    is_moved = any(one.preposition in ("from", "off", "off of", "out of") for one in clause.attachments)
    return picture in clause.objects and not clause.particle and not is_moved


def _state_triplets(clause: Clause, verb: Verb) -> Iterator[Triplet]:
    """ "Covered with a blanket", "dressed in a suit"."""
    for attachment in clause.attachments:
        if attachment.before_verb or attachment.host:
            yield from _placed(_holders(attachment, clause.subjects), attachment, clause)
        elif not verb.negated:
            state = f"{inflect(verb.word, 'VBN')} {_preposition(attachment)}"
            yield from _pairs(
                clause.subjects, "wearing" if state == "dressed in" else state, attachment.nouns
            )


def _had(clause: Clause, owners: list[Noun]) -> Iterator[Triplet]:
    if clause.particle == "on" and any(map(is_animate, _names(owners))):
        yield from _pairs(owners, "wearing", clause.objects)
    else:
        yield from list(_on_body(owners, clause.objects, clause)) or _pairs(owners, "having", clause.objects)


def _on_body(owners: list[Noun], things: list[Noun], clause: Clause) -> Iterator[Triplet]:
    """ "With a bat in his hand" is holding it, and "with a hat" is wearing it."""
    if not any(map(is_animate, _names(owners))):
        return
    places = [name for one in clause.attachments if one.host in things for name in _names(one.nouns)]
    held = next((_WHERE_ON_BODY[name] for name in places if name in _WHERE_ON_BODY), None)
    for thing in things:
        is_worn = is_a(thing.word, "wearable") and held != "holding"
        if is_worn or held:
            yield from _pairs(owners, "wearing" if is_worn else held or "", [thing])


def _holders(attachment: Attachment, subjects: list[Noun]) -> list[Noun]:
    """Whom a prepositional phrase is about: the noun before it, or the subject."""
    host = attachment.host
    if host is None or host.tag == "pronoun":
        return subjects
    if host in subjects:  # "a man and a dog on a boat", but "a dog and a man in a hat"
        is_own = attachment.preposition == "with" or any(
            is_a(name, "wearable") for name in _names(attachment.nouns)
        )
        return [host] if is_own else subjects
    if is_animate(host.word) and not is_a(host.word, "straddled"):
        return [host]
    if not any(map(is_animate, _names(subjects))):
        return [host]
    names = _names(attachment.nouns)
    is_about_subject = attachment.preposition == "with" and any(
        is_animate(name) or not is_a(host.word, "food", "container", "dish", "table") for name in names
    )
    is_about_subject |= attachment.preposition == "on" and any(
        is_a(name, "phone", "computer", "board", "straddled") for name in names
    )
    if (
        is_about_subject
        or is_a(host.word, "wearable", "place", "abstract", "body", "board", "straddled")
        or any(is_a(name, "place") for name in names)
    ):
        return subjects
    return [host]


def _placed(holders: list[Noun], attachment: Attachment, clause: Clause) -> Iterator[Triplet]:
    """A bare preposition between two things."""
    preposition = _preposition(attachment)
    if preposition in _NOT_SPATIAL:
        return
    for noun in attachment.nouns:
        if is_a(noun.word, "body"):
            continue
        on_body = list(_on_body(holders, [noun], clause)) if preposition in ("with", "in") else []
        yield from on_body or _pairs(holders, preposition, [noun])


def _is_verbs_own(verb: Verb, attachment: Attachment) -> bool:
    """ "Sits on a chair at a table" sits at the table; "looks at a cup on a table" does not look on it."""
    host = attachment.host
    if host is None or is_a(host.word, "place", "abstract"):
        return attachment.preposition != "with" or host is None
    if attachment.preposition in ("to", "into", "toward", "towards", "through", "from"):
        return True
    names = _names(attachment.nouns)
    if attachment.preposition in ("on", "in"):
        return (
            verb.word in VERBS["posture"]
            and is_a(host.word, "table", "blanket")
            and any(is_a(name, "chair", "sofa", "bed") for name in names)
        )
    return verb.word in VERBS["posture"] and attachment.preposition != "with" and is_a(host.word, "seat")


def _holds_people(name: str, verb: Verb) -> bool:
    """In "does something to a thing on X", whether it is the doer who is on X."""
    if is_a(name, "chair", "sofa", "bench", "bed", "toilet", "floor"):
        return verb.word in VERBS["seated"]
    return is_a(name, "place", "board", "straddled", "vehicle", "stairs", "doorway", "wearable")


def _after_object(
    clause: Clause, verb: Verb, action: str, doers: list[Noun], objects: list[Noun], attachment: Attachment
) -> Iterator[Triplet]:
    preposition, names = _preposition(attachment), _names(attachment.nouns)
    follows_object = attachment.host is None or attachment.host in objects
    if not names or all(is_a(name, "body") for name in names):
        return
    if (
        preposition == "with"
        and verb.word in VERBS["tooled"]
        and not any(is_a(name, "food", "person", "animal", "wearable", "bag", "box") for name in names)
    ):
        yield from _pairs(doers, f"{action} with", attachment.nouns)
    elif preposition in ("from", "off", "out of", "out"):
        yield from _pairs(
            doers,
            "taking from" if verb.word in VERBS["taking"] else f"{action} {preposition}",
            attachment.nouns,
        )
    elif preposition in ("to", "at", "toward") and verb.word in VERBS["aiming"]:
        yield from _pairs(doers, f"{action} {preposition}", attachment.nouns)
    elif (
        follows_object
        and (
            verb.word in VERBS["placing"]
            or (preposition in ("into", "onto") and not _holds_people(names[0], verb))
        )
        and preposition != "with"
    ):
        if preposition not in ("to", "across") or verb.word == "add":
            yield from _pairs(objects, _RESTING.get(preposition, preposition), attachment.nouns)
    elif (
        follows_object
        and preposition in ("in", "on")
        and not any(_holds_people(name, verb) for name in names)
    ):
        yield from _pairs(objects, preposition, attachment.nouns)
    elif follows_object and preposition != "with" and not any(is_a(name, "wearable") for name in names):
        yield from _placed(doers, attachment, clause)
    else:
        yield from _placed(_holders(attachment, doers), attachment, clause)
