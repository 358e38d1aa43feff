"""The parts of a clause, and the choices between two readings of them."""

from dataclasses import dataclass, field

from vidsg_core.vocabulary.english.nouns import PERSON, is_a, is_animate
from vidsg_segmenter.grammar.lexicon import VERBS, WORDS
from vidsg_segmenter.grammar.phrases import Noun, Phrase, Verb


@dataclass(eq=False)
class Attachment:
    """A prepositional phrase. `host` is the noun right before it, if there is one."""

    preposition: str
    nouns: list[Noun]
    host: Noun | None
    before_verb: bool


@dataclass(eq=False)
class Clause:
    # One of LINKS, or "and", "purpose", "start" (of a sentence) or "describes" (a noun of an earlier clause).
    link: str
    start: int
    end: int = 0
    fronted: bool = False  # it comes before its main clause: "Before she sits, ..."
    subjects: list[Noun] = field(default_factory=list)
    has_own_subject: bool = False
    verb: Verb | None = None
    particle: str = ""
    objects: list[Noun] = field(default_factory=list)
    recipients: list[Noun] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    unreal: bool = False  # it is only asked, supposed or planned
    awaits_main_verb: bool = False  # "a man holding a cup ..."
    host: "Clause | None" = None  # the clause whose noun it describes


def can_act(noun: Noun) -> bool:
    return noun.word not in ("it", "them", "something") if noun.tag == "pronoun" else is_animate(noun.word)


def is_object(phrase: Phrase) -> bool:
    return isinstance(phrase, Noun) and phrase.word not in WORDS["subject_pronouns"]


def is_particle(clause: Clause, phrase: Phrase, following: Phrase) -> bool:
    """A particle in "puts on a hat", a preposition in "sits on a bed"."""
    if not clause.verb or phrase.word not in VERBS["particles"]:
        return False
    if any(not one.before_verb for one in clause.attachments):
        return False
    if not is_object(following) or phrase.tag != "preposition":
        return True
    verb = clause.verb.word
    if clause.objects or clause.particle or verb in VERBS["moving"] or verb == "be":
        return False
    if phrase.word == "on":
        is_worn = not is_a(following.word, "furniture", "place", "fixture")
        return verb in ("turn", "switch", "flip") or (verb in ("put", "try", "have", "slip") and is_worn)
    return phrase.word not in ("over", "around")


def is_bare_participle(verb: Verb, previous: Phrase, following: Phrase) -> bool:
    """A participle in "a kite tied to a pole", a past tense in "a man walked to a pole"."""
    is_lone_past = verb.form == "past" and verb.may_be_participle and verb.end - verb.start == 1
    if not is_lone_past or isinstance(following, Noun) or verb.word in VERBS["moving"]:
        return False
    if verb.word in ("dress", "seat", "cover", "wrap", "surround"):
        return following.tag == "preposition"
    if verb.word in VERBS["happening"]:
        return False
    return following.word == "by" or (isinstance(previous, Noun) and not can_act(previous))


def relative_subject(clause: Clause, noun: Noun, relative: str, verb: Verb) -> Noun | None:
    """What "who" or "that" after `noun` stands for; None for the clause's own subject."""
    actor = next(filter(can_act, clause.subjects), None)
    if can_act(noun) or actor is None:
        return noun
    if relative == "who":
        return actor
    is_deed = verb.word != "be" and not verb.passive and not clause.verb  # "a man in a hat that is smiling"
    return None if is_deed else noun


def describes_noun(clause: Clause, noun: Noun, verb: Verb) -> bool:
    """Whether a verb right after `noun` is about it ("sees a dog running"), not about the subject."""
    governing = clause.verb.word if clause.verb else ""
    is_seen = governing in VERBS["perceiving"]
    if verb.finite:
        return is_seen and can_act(noun) and verb.form == "base"
    if is_a(noun.word, PERSON):
        return governing not in ("hold", "carry")
    if clause.subjects and not any(map(can_act, clause.subjects)):
        return verb.passive or can_act(noun)
    is_tucked_in = verb.word in ("cover", "wrap") and is_a(noun.word, "bed", "sofa", "chair")
    if verb.word in ("dress", "seat", "wear", "hold", "carry") or (is_tucked_in and governing in VERBS["posture"]):
        return False
    if verb.passive:
        return True
    if can_act(noun) or is_a(noun.word, "vehicle", "kite"):
        return is_seen
    is_found = is_seen or governing in VERBS["taking"] or governing == "find"
    return verb.word in ("hang", "contain") or (is_found and verb.word in ("sit", "lie", "lay", "rest"))
