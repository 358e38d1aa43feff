"""Whether a word that can be a verb is one here: "she drinks water" against "she holds two drinks"."""

from dataclasses import dataclass, field

from vidsg_core.vocabulary.english.nouns import PERSON, is_a, is_animate
from vidsg_segmenter.grammar.lexicon import LINKS, NOUNS, VERBS, WORDS, VerbForm
from vidsg_segmenter.grammar.tokens import Token


@dataclass
class Context:
    """What has been read of the current clause."""

    previous: Token
    has_verb: bool = False
    forms: set[VerbForm | None] = field(default_factory=set)  # of the sentence's verbs so far
    determiner: str = ""  # of the noun phrase that is being read
    after_plural: bool = False
    plural_subject: bool = False


def is_verb(token: Token, following: Token, context: Context) -> bool:
    entry, previous = token.entry, context.previous
    match previous.tag:
        case "infinitive" | "relative":
            return True
        case "determiner" | "possessive" | "number":
            is_slip = previous.word in ("a", "the") and entry.form == "s" and token.is_action  # "a" for "and"
            return following.starts_object and (is_slip or (entry.form == "ing" and previous.word == "'s"))
        case "adjective":  # "a man in red rides a horse"
            ends_phrase = not context.determiner or previous.entry.noun is not None
            takes_more = following.starts_object or (following.tag == "preposition" and following.word != "of")
            is_inflected = entry.form == "ing" or (entry.form == "s" and not context.has_verb)
            takes_more |= not context.determiner and not context.has_verb and previous.word in NOUNS["colours"]
            return ends_phrase and takes_more and is_inflected and token.is_action
        case "auxiliary":  # "is play the guitar", but "is open"
            is_plain_verb = entry.usually_verb and not entry.usually_adjective
            return entry.form in ("ing", "past") or is_plain_verb or following.starts_object
        case "pronoun":
            is_subject = previous.word in WORDS["subject_pronouns"] or not context.has_verb
            return is_subject or (entry.usually_verb and entry.form in ("s", "ing"))
        case "preposition":
            return _after_preposition(token, following, previous)
        case "verb":
            return _after_verb(token, following, previous)
        case "noun":
            return _after_noun(token, following, context)
    return _after_break(token, following, context)


def _after_preposition(token: Token, following: Token, previous: Token) -> bool:
    may_end_clause = previous.word in VERBS["particles"] or previous.word in ("in", "by", "inside", "outside")
    if token.entry.form != "ing":
        is_finite = token.entry.form == "s" or following.starts_object
        return (
            (may_end_clause or previous.word == "without") and is_finite and token.is_action and following.tag != "stop"
        )
    if following.starts_object or following.word in ("up", "down"):
        return True
    leads_to_verb = token.entry.usually_verb and (may_end_clause or previous.word in ("without", "about"))
    return token.word not in NOUNS["ing"] and (leads_to_verb or not following.may_be_nominal)


def _after_verb(token: Token, following: Token, previous: Token) -> bool:
    if token.entry.form == "ing":
        is_introduced = previous.entry.verb in VERBS["introducing"]
        return token.word not in NOUNS["ing"] or following.starts_object or is_introduced
    if token.entry.form == "past":
        return not following.may_be_nominal
    return token.is_action and following.starts_object


def _after_noun(token: Token, following: Token, context: Context) -> bool:
    entry, noun = token.entry, context.previous.entry
    can_act = is_animate(noun.noun or "")
    is_singular = context.determiner in WORDS["singular_determiners"]
    if entry.form == "ing":
        return token.word not in NOUNS["ing"] or can_act or following.starts_object
    if entry.form == "past":
        if not is_singular and not context.has_verb:
            return entry.noun is None or entry.usually_verb
        is_subject = is_a(noun.noun or "", PERSON) or (can_act and not context.has_verb and token.word != "drawn")
        return is_subject or not following.may_be_nominal  # but "a snow covered slope"
    if entry.noun is None:
        is_adjective = entry.usually_adjective and (following.may_be_nominal or following.tag == "stop")
        return (can_act and entry.usually_verb) or not is_adjective
    if following.word == "of" or following.tag == "auxiliary":
        return False
    if entry.form == "s":
        if (not entry.thing and following.word in ("a", "an", "the")) or following.word.startswith("away"):
            return True
        if is_singular or following.starts_object:  # "a" allows no plural noun
            return entry.usually_verb or not context.has_verb
        return token.is_action or (not context.has_verb and (can_act or following.may_be_nominal))

    is_phrasal = token.word in ("look", "walk", "turn") and following.word in VERBS["particles"]
    if is_phrasal or token.word in VERBS["never_nouns"] or (token.is_action and following.starts_object):
        return True
    if context.has_verb:
        return token.is_action and (noun.plural or can_act) and not entry.usually_adjective
    if noun.plural or (can_act and (context.plural_subject or entry.usually_verb)):
        return entry.usually_verb or not entry.thing
    return (entry.usually_verb and following.starts_object) or (token.is_action and context.plural_subject)


def _after_break(token: Token, following: Token, context: Context) -> bool:
    """After a comma, "and", a link or a full stop."""
    entry = token.entry
    agrees = entry.form in context.forms
    is_adjective = entry.adjective and following.may_be_nominal
    if following.starts_object:
        return entry.usually_verb or not entry.thing or following.word in ("it", "them")
    if entry.form == "ing":
        is_intransitive = entry.verb in VERBS["posture"] or entry.verb in ("run", "jump", "smile", "laugh", "dance")
        if is_intransitive and is_animate(following.entry.noun or ""):  # "sleeping cat on a bed"
            return False
        return token.word not in NOUNS["ing"] or (agrees and not entry.thing)
    if following.word == "of" or following.tag == "auxiliary":
        return False
    if entry.form == "past":
        return agrees or not following.may_be_nominal
    if not context.forms:
        return token.is_action and not is_adjective
    if context.previous.tag in LINKS:
        return not is_animate(entry.noun or "")
    if entry.thing:  # "shuts the gate and waves", but "takes combs and brushes"
        ends_list = following.tag == "stop" and context.after_plural and entry.verb not in ("drink", "watch")
        return entry.usually_verb and agrees and not ends_list
    if agrees and entry.form == "s" and following.tag == "preposition" and not context.after_plural:
        return True
    return entry.noun is None or (entry.usually_verb and (agrees or not is_adjective))
