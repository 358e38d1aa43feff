"""Parts of speech, left to right: a word's neighbours decide, and whether its clause has a verb yet."""

from vidsg_core.vocabulary.english.nouns import is_animate
from vidsg_segmenter.grammar.imperatives import missed_verbs
from vidsg_segmenter.grammar.lexicon import LINKS, NOUNS, VERBS, WORDS, Entry
from vidsg_segmenter.grammar.tokens import NOUN_STARTS, Token
from vidsg_segmenter.grammar.verb_or_noun import Context, is_verb

_STOP = Token(".", ".", Entry(), "stop")


def tag_tokens(tokens: list[Token]) -> None:
    fixed = [token.tag for token in tokens]
    _tag_in_turn(tokens)
    if verbs := set(missed_verbs(tokens)):
        for index, token in enumerate(tokens):
            token.tag = "verb" if index in verbs else fixed[index]
        _tag_in_turn(tokens)


def _tag_in_turn(tokens: list[Token]) -> None:
    context = Context(_STOP)
    padded = [*tokens, _STOP, _STOP]
    for index, token in enumerate(tokens):
        choose = _closed_tag if token.tag else _open_tag
        token.tag = choose(token, padded[index + 1], padded[index + 2], context)
        _advance(context, token)


def _advance(context: Context, token: Token) -> None:
    if token.tag in ("adverb", "negation"):
        return
    is_plural = token.tag == "noun" and token.entry.plural
    if token.tag in ("verb", "auxiliary"):
        context.has_verb = True
    elif token.tag == "stop":
        context.has_verb, context.forms, context.plural_subject = False, set(), False
    elif token.tag in LINKS or token.tag == "relative":
        context.has_verb = False
    elif not context.has_verb and (is_plural or token.tag == "conjunction"):
        context.plural_subject = True
    if token.tag == "verb":
        context.forms.add(token.entry.form)
    if token.tag not in ("noun", "adjective"):
        context.determiner = token.word if token.tag in NOUN_STARTS else ""
    if token.tag in ("noun", "verb"):
        context.after_plural = is_plural
    context.previous = token


def _closed_tag(token: Token, following: Token, beyond: Token, context: Context) -> str:
    """Most function words have one use; these are the ones that have several."""
    word, previous = token.word, context.previous
    is_determined = previous.tag in ("determiner", "possessive") and previous.word not in ("this", "both", "all")
    at_break = previous.tag in ("stop", "pronoun", "conjunction", "comma")
    may_own = following.may_be_nominal or following.word == "back" or following.entry.form == "past"
    if word == "the" and at_break and _starts_predicate(following, beyond):  # "The pick up a cup"
        token.text = token.word = "they" if previous.tag == "stop" else "then"
        return "pronoun" if previous.tag == "stop" else "then"
    if word == "to":
        return "infinitive" if _is_infinitive(following, beyond, previous) else "preposition"
    if (word in ("can", "back", "home", "well") and is_determined) or (word, following.word) == ("can", "of"):
        token.entry = Entry(noun=word)
        return "noun"
    if word in ("next", "outside", "inside", "nearby", "very") and is_determined:
        return "adjective"
    if word == "her" and not may_own:
        return "pronoun"
    if word == "'s" and previous.tag != "noun":
        return "auxiliary"
    may_be_relative = previous.tag in ("noun", "pronoun") or (previous.tag == "comma" and following.is_action)
    if word == "that" and not may_be_relative:
        return "determiner" if following.may_be_nominal else "pronoun"
    if word in WORDS["may_stand_alone"] and previous.tag != "determiner" and _stands_alone(token, following, beyond):
        return "pronoun"
    if word in ("all", "both", "each") and previous.tag in ("auxiliary", "pronoun", "noun"):
        return "adverb"
    if word == "after" and previous.entry.verb in ("run", "chase", "look") and following.starts_object:
        return "preposition"
    return token.tag


def _starts_predicate(token: Token, following: Token) -> bool:
    if not token.is_action or token.entry.form not in ("base", "s") or token.entry.usually_adjective:
        return False
    if token.word in ("stop", "start", "begin") and (following.word == "and" or following.entry.form == "ing"):
        return True
    return following.starts_object or following.word in ("up", "down")


def _stands_alone(token: Token, following: Token, beyond: Token) -> bool:
    """Whether "one" or "another" is a whole noun phrase."""
    if following.tag:
        return following.tag not in (*NOUN_STARTS, "noun") and following.word != "of"
    if (
        following.entry.form == "s"
        and following.entry.usually_verb
        and token.word in ("one", "another", "each", "other")
    ):
        return True  # "another watches television": neither word goes with a plural noun
    return following.is_action and following.entry.form in ("s", "ing") and not beyond.may_be_nominal


def _is_infinitive(following: Token, beyond: Token, previous: Token) -> bool:
    is_split = (following.entry.adverb or following.tag == "adverb") and beyond.entry.form == "base"
    if following.word == "be" or is_split:
        return True
    if following.entry.form != "base":
        return False
    if following.entry.noun is None or beyond.starts_object:
        return True
    if previous.tag == "verb" and previous.entry.verb in VERBS["introducing"] - {"go", "come", "get"}:
        return True
    return following.entry.usually_verb and following.word not in NOUNS["bare"]


def _open_tag(token: Token, following: Token, beyond: Token, context: Context) -> str:
    entry, previous = token.entry, context.previous
    if entry.verb in ("do", "have") and _is_auxiliary(token, following, beyond):
        return "auxiliary"
    if (
        previous.word == "the"
        and token.word in ("other", "first", "second")
        and _stands_alone(token, following, beyond)
    ):
        return "pronoun"
    # A verb that no dictionary has: "a chemist pipettes the acid".
    needs_verb = previous.tag == "noun" and not context.has_verb and following.word in ("a", "an", "the")
    is_one_actor = context.determiner in WORDS["singular_determiners"] and is_animate(previous.entry.noun or "")
    needs_verb |= previous.tag == "noun" and not context.has_verb and is_one_actor  # "a man vapes on a bench"
    if needs_verb and not entry.verb and entry.plural and not entry.thing:
        entry = token.entry = Entry(verb=entry.noun, form="s")
    if entry.verb and is_verb(token, following, context):
        return "verb"
    if entry.thing:
        return "noun"
    if (entry.adverb or token.word == "first") and previous.tag not in (*NOUN_STARTS, "adjective"):
        return "adverb"
    if entry.usually_adjective or (entry.form in ("ing", "past") and following.may_be_nominal):
        return "adjective"
    return "noun" if entry.noun or entry.form == "ing" else "adjective"


def _is_auxiliary(token: Token, following: Token, beyond: Token) -> bool:
    is_question = token.word in ("did", "does") and (
        following.word in WORDS["subject_pronouns"] or following.word == "you"
    )
    if following.tag == "negation" or is_question:
        return True
    participle = beyond if following.tag == "adverb" else following
    is_participle = participle.entry.form == "past" or participle.word in ("been", "put", "set", "come", "cut")
    is_adjective = participle is following and beyond.entry.thing  # "has sliced bread"
    return token.entry.verb == "have" and is_participle and not is_adjective
