"""Fills in what a clause leaves to its neighbours: its subject, its object, and what its pronouns mean."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from vidsg_core.vocabulary.english.nouns import KNOWN_NOUNS, PERSON, is_a, is_animate
from vidsg_segmenter.grammar.lexicon import NOUNS, PREFERRED_OBJECTS, VERBS
from vidsg_segmenter.grammar.phrases import Noun, any_is, anyone, meant
from vidsg_segmenter.grammar.structure import Attachment, Clause

_THING_PRONOUNS = ("it", "them", "this", "that", "some")
_INDEFINITE = ("something", "anything", "nothing", "everything", "no one", "nobody", "somewhere", "anywhere")
_OTHER_SEX = {"he": ("woman", "girl"), "she": ("man", "boy")}
_REMEMBERED_CLAUSES = 8


def fill_subjects(clauses: list[Clause]) -> None:
    """A clause with no subject takes its main clause's; an order, such as "Cut the onion", is a person's."""
    subjects = actors = [anyone()]
    for index, clause in enumerate(clauses):
        if clause.link == "start":
            subjects = actors
        if clause.verb and not clause.verb.passive and clause.verb.word in VERBS["actions"] - {"sit", "spin", "hang"}:
            for noun in clause.subjects:
                noun.word = PERSON if noun.word in NOUNS["actors"] and not noun.content else noun.word
        if not clause.subjects and clause.link == "meanwhile" and not clause.verb:  # "while on a bench"
            clause.subjects = subjects
        elif not clause.subjects and clause.verb:
            ahead = clauses[index + 1 : index + _REMEMBERED_CLAUSES] if clause.fronted else []
            main = next((later for later in ahead if later.has_own_subject or later.link == "start"), None)
            is_main = main and main.has_own_subject and main.link == "and"
            is_order = clause.verb.form == "base" and clause.verb.finite and index > 0 and clauses[index - 1].fronted
            clause.subjects = main.subjects if main and is_main else [anyone()] if is_order else subjects
        is_aside = clause.link == "describes" or (clause.verb and clause.verb.passive and not _acts(clause))
        if clause.subjects and not is_aside and (clause.verb or _acts(clause)):
            subjects = clause.subjects
            actors = subjects if _acts(clause) or clause is clauses[0] else actors


def share_objects(clauses: list[Clause]) -> None:
    """Who "opens and closes the door" opens the door too."""
    for clause, following in reversed(list(pairwise(clauses))):
        if not (clause.verb and following.verb) or following.has_own_subject or following.link != "and":
            continue
        is_bare = not clause.objects and not clause.attachments and clause.verb.form == following.verb.form
        if is_bare and clause.verb.word in VERBS["transitive"]:
            clause.objects = following.objects


def resolve_pronouns(clauses: list[Clause], *, coreference: bool) -> None:
    """Without coreference, only a pronoun that can mean nothing but a person is understood."""
    for index, clause in enumerate(clauses):
        earlier = clauses[max(0, index - _REMEMBERED_CLAUSES) : index] if coreference else []
        for noun in clause.subjects:
            if noun.tag == "pronoun" and not noun.referents:
                noun.referents = _subject_referents(noun, clause, earlier)
        for noun in clause.recipients + clause.objects:
            if noun.tag == "pronoun":
                noun.referents = _object_referents(noun, clause, earlier, preposition=None)
        for attachment in clause.attachments:
            for noun in attachment.nouns:
                if noun.tag == "pronoun":
                    owner = _owner(attachment, clause, noun) if noun.word in ("it", "them") else []
                    noun.referents = owner or _object_referents(noun, clause, earlier, attachment.preposition)
        if clause.verb and clause.verb.word in ("eat", "drink") and not clause.objects and not clause.attachments:
            kinds = PREFERRED_OBJECTS[clause.verb.word]  # "picks up a cup and drinks"
            before = [noun for one in earlier[-1:] for noun in meant(one.objects)]
            clause.objects = [noun for noun in before if is_a(noun.word, *kinds)][-1:]


def hide_viewpoint(clauses: list[Clause]) -> None:
    """The camera that someone smiles at is the one that films, unless the caption handles a camera too."""
    faced: list[Noun] = []
    handled: list[Noun] = []
    for clause in clauses:
        is_facing = clause.verb is not None and clause.verb.word in ("face", "approach")
        (faced if is_facing else handled).extend(clause.objects)
        for one in clause.attachments:
            (handled if one.preposition in ("with", "on") else faced).extend(one.nouns)
    if all(noun.word != "camera" for noun in handled):
        for noun in faced:
            noun.absent |= noun.word == "camera"


def _owner(attachment: Attachment, clause: Clause, pronoun: Noun) -> list[Noun]:
    """The box in "a box with shoes in it"."""
    for earlier in clause.attachments:
        if earlier.preposition == "with" and attachment.host in earlier.nouns:
            host = earlier.host
            return meant([host] if host and host.plural == (pronoun.word == "them") else clause.subjects)
    return []


def _acts(clause: Clause) -> bool:
    return any(noun.tag == "pronoun" or is_animate(noun.word) for noun in clause.subjects)


def _subject_referents(pronoun: Noun, clause: Clause, earlier: list[Clause]) -> list[Noun]:
    if pronoun.word in (*_INDEFINITE, "this", "that"):
        return []
    actors = [meant(one.subjects) for one in reversed(earlier) if one.subjects]
    if pronoun.word == "it":
        verb = clause.verb
        is_deed = verb is not None and not verb.passive and verb.word != "be"
        things = [group for group in actors if group and not is_a(group[0].word, PERSON)]
        animals = [group for group in _mentions(clause, earlier[-2:], pronoun) if is_a(group[0].word, "animal")]
        if is_deed and (things or animals):
            return (things or animals)[0]
        return _object_referents(pronoun, clause, earlier, preposition=None)
    if pronoun.word in ("he", "she", "they"):
        living = [group for group in actors if group and is_animate(group[0].word)]
        people = [group for group in living if is_a(group[0].word, PERSON)]
        is_other_sex = any(any_is(group, *_OTHER_SEX.get(pronoun.word, ())) for group in people)
        if living and len({group[0].word for group in people}) <= 1 and not is_other_sex:
            return (people or living)[0]
    return [anyone()]


def _object_referents(pronoun: Noun, clause: Clause, earlier: list[Clause], preposition: str | None) -> list[Noun]:
    word = pronoun.word
    if word == "something":
        return [Noun("noun", word, pronoun.start, pronoun.end)]
    if word in _INDEFINITE or word.endswith(("self", "selves")):
        return []
    if word in ("each other", "one another"):
        return [replace(noun) for noun in meant(clause.subjects)[-1:]]
    if word not in (*_THING_PRONOUNS, "one", "another"):
        return [anyone()]
    own = meant(clause.subjects + (clause.objects if preposition else []))
    taken = {noun.word for noun in own}
    groups = [group for group in _mentions(clause, earlier, pronoun) if taken.isdisjoint(noun.word for noun in group)]
    things = [group for group in groups if all(map(_may_be_it, group))]
    wants_many = word == "them"
    if wants_many:
        fitting = [group for group in things if len(group) > 1 or group[0].plural]
    else:
        fitting = [group[-1:] for group in things if not group[-1].plural or word != "it"]
    verb = clause.verb.word if clause.verb else ""
    kinds = PREFERRED_OBJECTS.get(verb, [])
    if preposition and clause.objects:  # "puts the cup on it"
        kinds = ["furniture", "container", "dish", "appliance"] if verb in VERBS["placing"] else []
    suited = [group for group in fitting[:3] if any_is(group, *kinds)]
    if fitting and fitting[0][0].word not in KNOWN_NOUNS:  # nothing speaks against it
        return fitting[0]
    if wants_many and preposition and not fitting:  # "the floor around them"
        return meant(clause.subjects)
    return next(iter(suited or fitting or things), [])


def _may_be_it(noun: Noun) -> bool:
    is_vague_thing = noun.word in ("something", "thing")
    return is_vague_thing or not is_a(noun.word, PERSON, "abstract", "place", "body", "wall")


def _mentions(clause: Clause, earlier: list[Clause], pronoun: Noun) -> Iterator[list[Noun]]:
    """What was named before the pronoun, the most prominent first."""
    for one in [clause, *reversed(earlier)]:
        # What the subject wears ("a man in a vest") is only there to tell who is meant.
        places = [each.nouns for each in one.attachments if not (each.before_verb and any_is(each.nouns, "wearable"))]
        groups = [one.objects, *places, one.subjects]
        for group in groups:
            if found := meant([noun for noun in group if noun.start < pronoun.start]):
                yield found
