"""The triplets that a clause states."""

from collections.abc import Iterator

from vidsg_core.schemas.captions import Triplet
from vidsg_core.vocabulary.english.nouns import ANIMATE, PERSON, is_a
from vidsg_core.vocabulary.english.predicates import inflect
from vidsg_segmenter.grammar.actions import action_triplets, is_part_of_action
from vidsg_segmenter.grammar.attachments import SOURCES, Deed, attachment_triplets, on_body, pairs, placed
from vidsg_segmenter.grammar.lexicon import VERBS
from vidsg_segmenter.grammar.phrases import Noun, Verb, any_is, anyone, present
from vidsg_segmenter.grammar.structure import Clause

_WITH_OBJECT = {"sit": "set", "lie": "lay"}
_WITHOUT_OBJECT = {"seat": "sit", "lay": "lie"}
_MOUTHFULS = {"sip": "drinking", "drink": "drinking", "swig": "drinking", "bite": "eating"}


def clause_triplets(clause: Clause, previous: Clause | None) -> Iterator[Triplet]:
    """A denied predicate starts with "not"."""
    verb = clause.verb
    if verb is None or verb.word == "be":
        for attachment in [] if verb and verb.negated else clause.attachments:
            yield from placed(clause.subjects, attachment, clause)
        return
    doers, objects, agent = clause.subjects, clause.objects, None
    if verb.passive and verb.word != "seat" and not objects:
        agent = next((one for one in clause.attachments if one.preposition == "by" and not one.before_verb), None)
        is_done_by_someone = agent and any_is(agent.nouns, *ANIMATE) and verb.word != "park"
        if verb.word in VERBS["states"] and not is_done_by_someone:
            yield from _state_triplets(clause, verb)
            return
        # "The onion is sliced" needs a person; "a bag left on a bench" shows none.
        is_happening = not verb.infinitive and (verb.finite or verb.end - verb.start > 1)
        is_happening &= not any_is(clause.subjects, PERSON)
        doers, objects = agent.nouns if agent else [anyone()] if is_happening else [], clause.subjects

    deed = _deed(clause, verb, doers, objects)
    stated = list(_object_triplets(deed))
    stated += pairs(deed.doers, deed.action if verb.word == "feed" else f"{deed.action} to", clause.recipients)
    if clause.link == "purpose" and previous and previous.verb and previous.verb.word == "use":
        stated += pairs(deed.doers, f"{deed.action} with", previous.objects)
    for attachment in clause.attachments:
        if attachment is not agent:
            stated += attachment_triplets(deed, attachment)
    yield from action_triplets(deed, stated)
    yield from stated


def _deed(clause: Clause, verb: Verb, doers: list[Noun], objects: list[Noun]) -> Deed:
    # In "a train and a man riding a bicycle", the train is only there.
    doers = [noun for noun in doers if any_is([noun], *ANIMATE)] or doers
    action = inflect((_WITH_OBJECT if objects else _WITHOUT_OBJECT).get(verb.word, verb.word))
    sources = [noun for one in clause.attachments if one.preposition in SOURCES for noun in one.nouns]
    is_mouthful = verb.word in ("take", "have") and len(objects) == 1 and objects[0].word in _MOUTHFULS
    if is_mouthful and sources and not any_is(sources, "appliance", "furniture"):  # "takes a sip from a cup"
        action, objects = _MOUTHFULS[objects[0].word], []
    return Deed(clause, verb, f"not {action}" if verb.negated else action, doers, objects)


def _object_triplets(deed: Deed) -> Iterator[Triplet]:
    doers, clause = deed.doers, deed.clause
    if deed.action == "having" and clause.particle == "on" and any_is(doers, *ANIMATE):
        yield from pairs(doers, "wearing", deed.objects)
    elif deed.action == "having" and (carried := on_body(doers, deed.objects, clause)):
        yield from carried
    else:
        for noun in present(deed.objects):
            if not is_part_of_action(deed, noun):
                yield from (Triplet(doer.word, *_what_is_done(deed, noun)) for doer in present(doers))


def _what_is_done(deed: Deed, noun: Noun) -> tuple[str, str | None]:
    """The predicate and the object; idioms are put literally."""
    action, name, particle = deed.action, noun.word, deed.clause.particle
    if action in ("taking", "having") and noun.measure in _MOUTHFULS:
        action = _MOUTHFULS[noun.measure]
    if action == "having":
        return action, name
    if action in ("drinking", "sipping") and is_a(name, "vessel"):
        return f"{action} from", name
    if action == "eating" and noun.content and is_a(name, "container", "dish"):
        return action, noun.content
    if action in ("taking", "snapping") and is_a(name, "picture") and noun in deed.clause.objects:
        is_moved = particle or any(one.preposition in SOURCES for one in deed.clause.attachments)
        if not is_moved:
            return "photographing", noun.content
    if action in ("taking", "having") and name == "seat":
        return "sitting down", None
    if action == "doing" and is_a(name, "dish", "clothes"):
        return "washing", name
    return f"{action} {particle}".strip(), "glasses" if (action, name) == ("wearing", "glass") else name


def _state_triplets(clause: Clause, verb: Verb) -> Iterator[Triplet]:
    """As in "covered with a blanket" and "dressed in a suit"."""
    for attachment in clause.attachments:
        if attachment.before_verb or attachment.host:
            yield from placed(clause.subjects, attachment, clause)
        elif not verb.negated:
            state = f"{inflect(verb.word, 'VBN')} {attachment.preposition}"
            yield from pairs(clause.subjects, "wearing" if state == "dressed in" else state, attachment.nouns)
