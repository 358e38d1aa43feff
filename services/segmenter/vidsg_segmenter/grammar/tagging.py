"""Parts of speech, left to right: a word's neighbours and whether its clause has a verb yet decide."""

from dataclasses import dataclass, field

from vidsg_segmenter.grammar.lexicon import NOUNS, VERBS, Entry, VerbForm
from vidsg_segmenter.grammar.tokens import Token
from vidsg_shared.vocabulary.english.nouns import KNOWN_NOUNS, PERSON, is_a, is_animate

LINKS = ("then", "meanwhile", "before", "after", "earlier")
SUBJECT_PRONOUNS = frozenset({"he", "she", "they", "i", "we"})

_STOP = Token(".", ".", Entry(), "stop")
_NOUN_STARTS = ("determiner", "possessive", "number")
_OBJECT_STARTS = (*_NOUN_STARTS, "pronoun")
_SINGULAR_DETERMINERS = ("a", "an", "one", "another", "each", "this")
_MAY_STAND_ALONE = (
    "one",
    "another",
    "other",
    "both",
    "each",
    "some",
    "two",
    "three",
    "first",
    "second",
    "this",
)


@dataclass
class _Context:
    """What has been read of the current clause."""

    previous: Token
    has_verb: bool = False
    forms: set[VerbForm | None] = field(default_factory=set)  # of the sentence's verbs so far
    last_verb: str | None = None
    determiner: str = ""
    after_plural: bool = False
    plural_subject: bool = False


def tag_tokens(tokens: list[Token]) -> None:
    context = _Context(_STOP)
    padded = [*tokens, _STOP, _STOP]
    for index, token in enumerate(tokens):
        following, beyond = padded[index + 1], padded[index + 2]
        choose = _closed_tag if token.tag else _open_tag
        token.tag = choose(token, following, beyond, context)
        _advance(context, token)


def _advance(context: _Context, token: Token) -> None:
    if token.tag in ("adverb", "negation"):
        return
    if token.tag == "verb":
        context.has_verb, context.last_verb = True, token.entry.verb
        context.forms.add(token.entry.form)
    elif token.tag == "auxiliary":
        context.has_verb = True
    elif token.tag == "stop":
        context.has_verb, context.forms, context.plural_subject = False, set(), False
    elif token.tag in LINKS or token.tag == "relative":
        context.has_verb = False
    elif not context.has_verb and (
        token.tag == "conjunction" or (token.tag == "noun" and token.entry.plural)
    ):
        context.plural_subject = True
    if token.tag in _NOUN_STARTS:
        context.determiner = token.word
    elif token.tag not in ("noun", "adjective"):
        context.determiner = ""
    if token.tag in ("noun", "verb"):
        context.after_plural = token.tag == "noun" and token.entry.plural
    context.previous = token


def _may_be_nominal(token: Token) -> bool:
    if token.tag:
        return token.tag in ("noun", "number")
    return (token.entry.noun is not None or token.entry.adjective) and not token.entry.adverb


def _is_thing(token: Token) -> bool:
    return token.entry.noun in KNOWN_NOUNS and not is_a(token.entry.noun or "", "abstract")


def _starts_object(token: Token) -> bool:
    return token.tag in _OBJECT_STARTS and token.word not in SUBJECT_PRONOUNS


def _closed_tag(token: Token, following: Token, beyond: Token, context: _Context) -> str:
    word, previous = token.word, context.previous
    after_determiner = previous.tag in ("determiner", "possessive") and previous.word not in (
        "this",
        "both",
        "all",
    )
    if (
        word == "the"
        and previous.tag in ("stop", "pronoun", "conjunction", "comma")
        and _is_slip(following, beyond)
    ):
        token.text = token.word = "they" if previous.tag == "stop" else "then"
        return "pronoun" if previous.tag == "stop" else "then"
    if word == "to":
        return "infinitive" if _is_infinitive(following, beyond, context) else "preposition"
    if word in ("can", "back", "home", "well") and (
        after_determiner or (word == "can" and following.word == "of")
    ):
        token.entry = Entry(noun=word)
        return "noun"
    if word in ("next", "outside", "inside", "nearby", "very") and after_determiner:
        return "adjective"
    if word == "her" and not (
        _may_be_nominal(following) or following.word == "back" or following.entry.form == "past"
    ):
        return "pronoun"
    if word == "'s" and previous.tag != "noun":
        return "auxiliary"
    if word == "that" and previous.tag not in ("noun", "pronoun", "comma"):
        return "determiner" if _may_be_nominal(following) else "pronoun"
    if word in _MAY_STAND_ALONE and previous.tag != "determiner" and _stands_alone(following, beyond):
        return "pronoun"
    if word in ("all", "both", "each") and previous.tag in ("auxiliary", "pronoun", "noun"):
        return "adverb"
    if (
        word == "after"
        and previous.entry.verb in ("run", "chase", "look")
        and previous.tag == "verb"
        and _starts_object(following)
    ):
        return "preposition"
    return token.tag


def _is_slip(following: Token, beyond: Token) -> bool:
    """Whether "the" was typed for "they" or "then": "The pick up a cup"."""
    entry = following.entry
    if (
        not entry.usually_verb
        or entry.form not in ("base", "s")
        or _is_thing(following)
        or entry.usually_adjective
    ):
        return False
    is_doubled = following.word in ("stop", "start", "begin") and (
        beyond.word == "and" or beyond.entry.form == "ing"
    )
    return _starts_object(beyond) or beyond.word in ("up", "down") or is_doubled


def _stands_alone(following: Token, beyond: Token) -> bool:
    """Whether "one" or "another" is a whole noun phrase."""
    if following.tag:
        return following.tag not in (*_NOUN_STARTS, "noun") and following.word != "of"
    entry = following.entry
    return (
        entry.usually_verb
        and entry.form in ("s", "ing")
        and not _may_be_nominal(beyond)
        and not _is_thing(following)
    )


def _is_infinitive(following: Token, beyond: Token, context: _Context) -> bool:
    if following.word == "be" or (
        (following.entry.adverb or following.tag == "adverb") and beyond.entry.form == "base"
    ):
        return True
    if following.entry.form != "base":
        return False
    if following.entry.noun is None or _starts_object(beyond):
        return True
    if context.previous.tag == "verb" and context.last_verb in VERBS["introducing"] - {"go", "come", "get"}:
        return True
    return following.entry.usually_verb and following.word not in NOUNS["bare"]


def _open_tag(token: Token, following: Token, beyond: Token, context: _Context) -> str:
    entry = token.entry
    if entry.verb in ("do", "have") and _is_helper(token, following, beyond):
        return "auxiliary"
    if (
        token.word in ("other", "first", "second")
        and context.previous.word == "the"
        and _stands_alone(following, beyond)
    ):
        return "pronoun"
    is_between_nouns = (
        context.previous.tag == "noun" and not context.has_verb and following.word in ("a", "an", "the")
    )
    if (
        not entry.verb and entry.plural and is_between_nouns and not _is_thing(token)
    ):  # "a chemist pipettes the acid"
        entry = token.entry = Entry(verb=entry.noun, form="s")
    if entry.verb and _is_verb(token, following, context):
        return "verb"
    inside_phrase = context.previous.tag in (*_NOUN_STARTS, "adjective")
    if (entry.adverb or token.word == "first") and not inside_phrase and not _is_thing(token):
        return "adverb"
    if entry.form in ("ing", "past") and not _is_thing(token) and _may_be_nominal(following):
        return "adjective"
    if entry.usually_adjective or (entry.noun is None and entry.form != "ing"):
        return "adjective"
    return "noun"


def _is_helper(token: Token, following: Token, beyond: Token) -> bool:
    if following.tag == "negation" or following.word == "been":
        return True
    participle = beyond if following.tag == "adverb" else following
    is_participle = participle.entry.form == "past" or participle.word in ("put", "set", "come", "cut")
    return (
        token.entry.verb == "have" and is_participle and not (participle is following and _is_thing(beyond))
    )


def _is_verb(token: Token, following: Token, context: _Context) -> bool:
    entry, previous = token.entry, context.previous
    match previous.tag:
        case "infinitive":
            return True
        case "determiner" | "possessive" | "number":
            # "He's holding a cup", and "a" or "the" typed for "and" or "then".
            is_slip = (
                previous.word in ("a", "the")
                and entry.form == "s"
                and entry.usually_verb
                and not _is_thing(token)
            )
            return (is_slip or (entry.form == "ing" and previous.word == "'s")) and _starts_object(following)
        case "adjective":  # "a man in red rides a horse"
            ends_phrase = not context.determiner or previous.entry.noun is not None
            takes_more = _starts_object(following) or (
                following.tag == "preposition" and following.word != "of"
            )
            is_inflected = entry.form == "ing" or (entry.form == "s" and not context.has_verb)
            return ends_phrase and takes_more and is_inflected and entry.usually_verb and not _is_thing(token)
        case "auxiliary":
            if entry.form in ("ing", "past"):
                return True
            return (
                not entry.usually_adjective
                and (entry.usually_verb or _starts_object(following))
                and (token.word != "open" or _starts_object(following))
            )
        case "relative":
            return True
        case "pronoun":
            if previous.word in SUBJECT_PRONOUNS or not context.has_verb:
                return True
            return entry.usually_verb and entry.form in ("s", "ing")
        case "preposition":
            return _is_verb_after_preposition(token, following, previous)
        case "verb":
            if entry.form == "ing":
                return (
                    token.word not in NOUNS["ing"]
                    or _starts_object(following)
                    or previous.entry.verb in VERBS["introducing"]
                )
            if entry.form == "past":
                return not _may_be_nominal(following)
            return entry.usually_verb and _starts_object(following) and not _is_thing(token)
        case "noun":
            return _is_verb_after_noun(token, following, context)
    return _is_verb_after_break(token, following, context)


def _is_verb_after_preposition(token: Token, following: Token, previous: Token) -> bool:
    entry = token.entry
    may_be_particle = previous.word in VERBS["particles"] or previous.word in (
        "in",
        "by",
        "inside",
        "outside",
    )
    if entry.form == "ing":
        if _starts_object(following) or following.word in ("up", "down"):
            return True
        if token.word in NOUNS["ing"]:
            return False
        return not _may_be_nominal(following) or (
            entry.usually_verb and (may_be_particle or previous.word == "without")
        )
    is_finite = entry.form == "s" or _starts_object(following)
    return (
        may_be_particle
        and is_finite
        and entry.usually_verb
        and not _is_thing(token)
        and following.tag != "stop"
    )


def _is_verb_after_noun(token: Token, following: Token, context: _Context) -> bool:
    entry, noun = token.entry, context.previous.entry
    can_act = is_animate(noun.noun or "")
    if entry.form == "ing":
        return token.word not in NOUNS["ing"] or can_act or _starts_object(following)
    if entry.form == "past":
        if context.determiner in _SINGULAR_DETERMINERS or context.has_verb:  # "a snow covered slope"
            return (
                is_a(noun.noun or "", PERSON)
                or (can_act and not context.has_verb and token.word != "drawn")
                or not _may_be_nominal(following)
            )
        return entry.noun is None or entry.usually_verb
    if entry.noun is None:
        return (can_act and entry.usually_verb) or not (
            entry.usually_adjective and _may_be_nominal(following)
        )
    if following.word == "of" or following.tag == "auxiliary":
        return False
    if entry.form == "s":
        if context.determiner in _SINGULAR_DETERMINERS and (entry.usually_verb or not context.has_verb):
            return True
        if _starts_object(following):
            return entry.usually_verb or not context.has_verb
        if context.has_verb:
            return entry.usually_verb and not _is_thing(token)
        return can_act or (entry.usually_verb and not _is_thing(token)) or _may_be_nominal(following)
    if entry.usually_verb and not _is_thing(token) and _starts_object(following):
        return True
    if token.word in ("go", "sit", "lie", "put", "pick", "take") or (
        token.word in ("look", "walk", "turn") and following.word in VERBS["particles"]
    ):
        return True
    if context.has_verb:
        return (
            entry.usually_verb
            and (noun.plural or can_act)
            and not _is_thing(token)
            and not entry.usually_adjective
        )
    if noun.plural or (can_act and (context.plural_subject or entry.usually_verb)):
        return entry.usually_verb or not _is_thing(token)
    return entry.usually_verb and (
        _starts_object(following) or (context.plural_subject and not _is_thing(token))
    )


def _is_verb_after_break(token: Token, following: Token, context: _Context) -> bool:
    """After a comma, "and", a link or a full stop."""
    entry = token.entry
    if _starts_object(following):
        return entry.usually_verb or not _is_thing(token)
    if entry.form == "ing":
        return token.word not in NOUNS["ing"] or ("ing" in context.forms and not _is_thing(token))
    if following.word == "of" or following.tag == "auxiliary":
        return False
    if not context.forms:
        if entry.form == "past":
            return not _may_be_nominal(following)
        return (
            entry.usually_verb
            and not _is_thing(token)
            and not (entry.adjective and _may_be_nominal(following))
        )
    if entry.form == "past":
        return "past" in context.forms or not _may_be_nominal(following)
    if context.previous.tag in LINKS:
        return not is_animate(entry.noun or "")
    agrees = entry.form in context.forms
    if _is_thing(token):
        return entry.usually_verb and agrees and (following.tag != "stop" or entry.verb in ("drink", "cook"))
    if agrees and entry.form == "s" and following.tag == "preposition" and not context.after_plural:
        return True
    return entry.noun is None or (
        entry.usually_verb and (agrees or not (entry.adjective and _may_be_nominal(following)))
    )
