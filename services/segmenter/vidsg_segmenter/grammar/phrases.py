"""Tagged words into noun phrases and verb groups."""

from collections.abc import Set
from dataclasses import dataclass, field

from vidsg_core.vocabulary.english.nouns import KNOWN_NOUNS, PERSON, is_a, is_animate
from vidsg_core.vocabulary.english.predicates import inflect
from vidsg_segmenter.grammar.lexicon import NOUNS, VERBS, WORDS, VerbForm, is_proper_name
from vidsg_segmenter.grammar.tokens import Token

_IN_NOUN_PHRASE = ("determiner", "possessive", "number", "adjective", "noun")
_IN_VERB_GROUP = ("auxiliary", "negation", "infinitive", "adverb", "verb")
_ABOUT_TO = ("about", "ready", "able", "unable", "supposed")
_NEARLY = ("almost", "nearly")


@dataclass(eq=False, slots=True)
class Phrase:
    """Tokens `start` up to `end`. On its own it is one word, such as a preposition or a comma."""

    tag: str
    word: str
    start: int
    end: int


@dataclass(eq=False, slots=True)
class Noun(Phrase):
    """`word` is the singular name of the thing, or the pronoun."""

    plural: bool = False
    absent: bool = False  # "no hat"
    content: str | None = None  # the coffee in "a cup of coffee"
    measure: str = ""  # the slice in "a slice of pizza"
    gerund: str = ""  # the skating in "does some skating"
    referents: list["Noun"] = field(default_factory=list)


def meant(nouns: list[Noun]) -> list[Noun]:
    """The nouns, with each pronoun replaced by what it stands for."""
    return [one for noun in nouns for one in (noun.referents if noun.tag == "pronoun" else [noun])]


def present(nouns: list[Noun]) -> list[Noun]:
    return [noun for noun in meant(nouns) if not noun.absent]


def any_is(nouns: list[Noun], *kinds: str) -> bool:
    return any(is_a(noun.word, *kinds) for noun in meant(nouns))


def anyone() -> Noun:
    """A person whom the text does not name."""
    return Noun("noun", PERSON, 0, 0)


@dataclass(eq=False, slots=True)
class Verb(Phrase):
    """`word` is the plain form of the verb that carries the meaning: "eat" in "does not start to eat"."""

    form: VerbForm = "base"
    finite: bool = False
    infinitive: bool = False
    perfect: bool = False  # "having washed"
    may_be_participle: bool = False
    passive: bool = False
    negated: bool = False
    unreal: bool = False  # "almost drops", "will drop", "pretends to drop"
    attempted: bool = False  # "tries to open"


def find_phrases(tokens: list[Token], names: Set[str]) -> list[Phrase]:
    phrases: list[Phrase] = []
    start = 0
    while start < len(tokens):
        token = tokens[start]
        phrase: Phrase
        if token.tag == "pronoun":
            phrase = Noun("pronoun", token.word, start, start + 1)
        elif token.tag in _IN_NOUN_PHRASE:
            phrase = _noun_phrase(tokens, start, names)
        elif token.tag in _IN_VERB_GROUP and token.tag != "adverb":
            phrase = _verb_group(tokens, start)
        else:
            phrase = Phrase(token.tag, token.word, start, start + 1)
        start = phrase.end
        whole = phrases[-2] if len(phrases) > 1 and phrases[-1].word in ("of", "full of") else None
        if isinstance(whole, Noun) and isinstance(phrase, Noun):
            del phrases[-2:]
            opens_caption = all(earlier.word in ("this", "be", "there", "here") for earlier in phrases[:4])
            phrase = _join_of(whole, phrase, opens_caption)
        phrases.append(phrase)
    return phrases


def _noun_phrase(tokens: list[Token], start: int, names: Set[str]) -> Phrase:
    end = start + 1
    while end < len(tokens) and _continues_noun_phrase(tokens, end):
        end += 1
    words = tokens[start:end]
    heads = [index for index, token in enumerate(words) if token.tag == "noun"]
    if not heads:
        last = words[-1]
        if last.tag != "adjective":
            return Noun("noun", "one", start, end)
        if len(words) == 1 or not last.entry.noun:
            return Phrase("adjective", last.word, start, end)
        heads = [len(words) - 1]
    head = words[heads[-1]]
    name = head.entry.noun or head.word
    if heads[-1] - 1 in heads and " " not in name:
        name = _compound(words[heads[-1] - 1], name, names)
    is_gerund = head.entry.form == "ing" and head.entry.usually_verb and head.word not in NOUNS["ing"]
    if is_gerund and name not in names:
        name = "activity"
    is_name = head.text.istitle() and (is_proper_name(head.word) or len(head.word) == 1)
    if words[0].word in NOUNS["titles"] or (words[0].tag == "noun" and is_name and name not in names):
        name = PERSON
    gerund = head.word if is_gerund else ""
    return Noun("noun", name, start, end, plural=head.entry.plural, absent=words[0].word == "no", gerund=gerund)


def _compound(modifier: Token, head: str, names: Set[str]) -> str:
    """The name of a thing that is written as two nouns."""
    first = modifier.entry.noun or modifier.word
    is_portion = head in ("slice", "piece", "pile", "stack", "edge") and first in KNOWN_NOUNS
    if is_portion or _is_own_door(first, head):
        return first
    if first == "toy":
        return f"toy {head}"
    if head in KNOWN_NOUNS or head in names or is_a(first, "place") or " " in first:  # "kitchen table"
        return head
    return f"{modifier.word} {head}"  # "pallet jack"


def _is_own_door(whole: str, part: str) -> bool:
    """To open the door of a cabinet is to open the cabinet."""
    return part == "door" and is_a(whole, "furniture", "appliance")


def _continues_noun_phrase(tokens: list[Token], index: int) -> bool:
    previous, token = tokens[index - 1], tokens[index]
    following = tokens[index + 1].tag if index + 1 < len(tokens) else "stop"
    if token.word == "'s":
        return token.tag == "possessive"
    if previous.tag == "noun":
        return token.tag == "noun" or (token.tag == "adjective" and following == "noun")
    if token.tag in ("comma", "conjunction"):  # "a red and white bus"
        return previous.tag == "adjective" and following in ("adjective", "noun")
    if token.tag in ("determiner", "possessive"):
        return previous.word in ("all", "both")
    return token.tag in _IN_NOUN_PHRASE or (token.tag == "adverb" and following == "adjective")


def _join_of(first: Noun, second: Noun, opens_caption: bool) -> Noun:
    """The one thing that "first of second" names."""
    head = first.word.rpartition(" ")[2]
    if opens_caption and head in NOUNS["framing"]:
        return second
    if second.tag == "pronoun" and head == "one":
        return Noun("pronoun", "one", first.start, second.end)
    if head in NOUNS["partitive"] or first.tag == "pronoun":
        second.measure, second.plural = head, second.plural and head != "one"
        second.start = first.start if second.tag == "noun" else second.start
        return second
    first.end, first.content = second.end, second.word
    if _is_own_door(second.word, head):
        first.word = second.word
    if first.word in ("glass", "glasses") and not is_animate(second.word):
        first.word = "wine glass" if second.word == "wine" else "glass"
    return first


def _verb_group(tokens: list[Token], start: int) -> Phrase:
    group = Verb("verb", "", start, start, infinitive=tokens[start].tag == "infinitive")
    group.unreal = start > 0 and tokens[start - 1].word in _NEARLY
    after_be = False
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.word in _ABOUT_TO or token.tag == "adverb" or token.word == "then":
            continue
        if token.tag not in _IN_VERB_GROUP or (group.word and not _introduces(group, token)):
            break
        group.end = index + 1
        group.unreal |= _makes_unreal(group, tokens, index)
        group.attempted |= group.word in ("try", "attempt", "struggle")
        if token.tag == "negation":
            group.negated = True
        elif token.tag == "auxiliary":
            group.finite |= not group.infinitive and token.word not in ("being", "having")
            group.perfect |= token.word == "having"
            after_be = token.entry.verb is None and token.word not in ("can", "will", "could", "would")
            group.word = ""
        elif token.tag == "verb":
            group.negated |= group.word in VERBS["denying"]
            is_first = index == start or (not group.word and tokens[start].tag == "negation")
            group.finite |= is_first and token.entry.form != "ing"
            verb = token.entry.verb or token.word
            group.may_be_participle = token.word.endswith("ed") or token.word == inflect(verb, "VBN")
            is_helped = after_be or (group.word == "get" and tokens[index - 1].tag == "verb")
            group.passive = is_helped and group.may_be_participle and verb not in ("come", "run", "become")
            group.word, group.form, after_be = verb, token.entry.form or "base", False
    if group.word or after_be:
        group.word = group.word or "be"
        return group
    return Phrase("adverb", tokens[start].word, start, max(group.end, start + 1))


def _makes_unreal(group: Verb, tokens: list[Token], index: int) -> bool:
    """Whether the group's next token, or what led up to it, says that the deed is not done now."""
    token, previous = tokens[index], tokens[index - 1].word if index > group.start else ""
    if token.word in WORDS["modals"] or previous in (*_NEARLY, "about", "ready", "unable", "supposed"):
        return True
    if token.tag == "infinitive" and previous == "going":
        return True
    return group.word in VERBS["intending"] or (group.word in ("stop", "quit") and token.entry.form == "ing")


def _introduces(group: Verb, token: Token) -> bool:
    if not any(group.word in VERBS[kind] for kind in ("introducing", "denying", "intending")):
        return False
    return token.tag in ("infinitive", "verb") or token.word == "be"
