"""What each English word can be, and what a misspelt one was meant to be."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from string import ascii_lowercase
from typing import Literal

from lemminflect import getAllLemmas, getAllLemmasOOV

from vidsg_core.vocabulary.english.nouns import KNOWN_NOUNS, is_a, singular
from vidsg_core.vocabulary.english.predicates import inflect
from vidsg_core.vocabulary.english.word_lists import phrase_lists, phrases, read_table
from vidsg_core.vocabulary.knowledge import knowledge

VerbForm = Literal["base", "s", "ing", "past"]

LINKS = ("then", "meanwhile", "before", "after", "earlier")

_TABLE = read_table(__package__, "words.toml")
CLOSED = {word: tag for tag, words in _TABLE["closed"].items() for word in phrases(words)}
VERBS = {group: frozenset(phrases(words)) for group, words in _TABLE["verbs"].items()}
NOUNS = {group: frozenset(phrases(words)) for group, words in _TABLE["nouns"].items()}
WORDS = {group: frozenset(phrases(words)) for group, words in _TABLE["words"].items()}
USUAL_PREPOSITIONS = {word: usual for word, [usual] in phrase_lists(_TABLE["usual_prepositions"]).items()}
REWRITES = [(re.compile(pattern, re.I), replacement) for pattern, replacement in _TABLE["rewrites"]]
PREFERRED_OBJECTS = phrase_lists(_TABLE["prefers"])
DEED_NOUNS = {noun: action for noun, [action] in phrase_lists(_TABLE["deed_nouns"]).items()}
COMPOUNDS = NOUNS["compounds"] | {name for name in (*KNOWN_NOUNS, *knowledge().group_of) if " " in name}

_SHORTEST_CORRECTED = 4


@dataclass(frozen=True, slots=True)
class Entry:
    """The parts of speech that a word can have."""

    noun: str | None = None
    verb: str | None = None
    form: VerbForm | None = None
    adjective: bool = False
    adverb: bool = False
    plural: bool = False
    thing: bool = False  # a visible thing that the word tables know
    usually_verb: bool = False
    usually_adjective: bool = False


@cache
def _usual_tags() -> dict[str, str]:
    """Brill's lexicon, read as a file: importing textblob would load NLTK and SciPy too."""
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt")))
    text = path.read_text(encoding="utf-8")
    rows = (line.split() for line in text.splitlines() if not line.startswith(";;;"))
    return {row[0]: row[1] for row in rows if row}


@lru_cache(maxsize=1 << 16)
def is_english(word: str) -> bool:
    if word in CLOSED or _usual_tags().get(word, "FW") not in ("FW", "NNP"):
        return True
    return word in _everyday_words() or bool(getAllLemmas(word))


def is_proper_name(word: str) -> bool:
    is_common = word in KNOWN_NOUNS or (word in _usual_tags() and bool(getAllLemmas(word)))
    return _usual_tags().get(word.capitalize()) == "NNP" and not is_common


@lru_cache(maxsize=1 << 16)
def look_up(word: str) -> Entry:
    lemmas, usual = getAllLemmas(word), _usual_tags().get(word, "")
    verbs = lemmas.get("VERB", ())
    if not verbs and word.endswith(("ing", "ed")) and "NOUN" not in lemmas and len(word) > 5 and "-" not in word:
        verbs = getAllLemmasOOV(word, "VERB")["VERB"]
    if not verbs and word.removesuffix("s") in VERBS["actions"]:  # newer than the dictionary: "texts"
        verbs = (word.removesuffix("s"),)
    verb = (word if word == "lay" else verbs[0]) if verbs else None
    name = singular(word)
    is_thing = name in KNOWN_NOUNS
    adjective = "ADJ" in lemmas or usual.startswith("JJ")
    adverb = usual.startswith("RB") or (word.endswith("ly") and not usual and not is_thing)
    is_noun = is_thing or "NOUN" in lemmas or usual.startswith("NN") or not (verb or adjective or adverb)
    return Entry(
        noun=name if is_noun else None,
        verb=verb,
        form=_verb_form(word, verb) if verb else None,
        thing=is_thing and not is_a(name, "abstract"),
        adjective=adjective,
        adverb=adverb,
        plural=name != word or word in NOUNS["plural"] or (is_thing and word.endswith("s") and word[-2] not in "sui"),
        usually_verb=verb is not None and (verb in VERBS["actions"] or (usual.startswith("VB") and not is_thing)),
        usually_adjective=(usual.startswith("JJ") or word in NOUNS["colours"]) and not is_thing,
    )


def _verb_form(word: str, verb: str) -> VerbForm:
    if word == verb:
        return "base"
    return "ing" if word.endswith("ing") else "s" if word.endswith("s") else "past"


@cache
def _everyday_words() -> dict[str, int]:
    """The words that a typo may be corrected to, each with its rank."""
    verbs = [inflect(verb, tag) for tag in ("VBG", "VBZ", "VB") for verb in sorted(VERBS["actions"])]
    nouns = [noun + ending for ending in ("", "s") for noun in sorted(KNOWN_NOUNS)]
    words = dict.fromkeys(["person", *CLOSED, *verbs, *nouns])
    return {word: rank for rank, word in enumerate(words)}


@lru_cache(maxsize=1 << 16)
def respell(word: str) -> tuple[str, ...]:
    """The word, or the one or two everyday words that it is a slip for.

    Only everyday words are candidates, so that a trade's own terms are not turned into rare English ones.
    """
    if not _SHORTEST_CORRECTED <= len(word) <= 24 or not word.isalpha():
        return (word,)
    everyday = _everyday_words()
    # Brill's lexicon comes from newspapers and has their typos, so a long word needs the dictionary too.
    is_doubtful = len(word) > 7 and word not in everyday and not getAllLemmas(word)
    if not is_doubtful and (is_english(word) or is_english(singular(word))):
        return (word,)
    cuts = [(word[:index], word[index:]) for index in range(1, len(word) + 1)]
    slips = (
        [left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1],
        [left + letter + right for left, right in cuts for letter in ascii_lowercase],
        [left + right[1:] for left, right in cuts],
        [left + letter + right[1:] for left, right in cuts for letter in ascii_lowercase if len(word) > 5],
    )
    for candidates in slips:
        if known := [candidate for candidate in candidates if candidate in everyday]:
            return (min(known, key=everyday.__getitem__),)
    for candidate in slips[0] + slips[2] if len(word) > 6 and not getAllLemmas(word[:-3] + "e") else []:
        if candidate.endswith("ing") and getAllLemmas(candidate):
            return (candidate,)
    for left, right in cuts:
        if left in everyday and right in everyday and (left in ("a", "the", "is") or left.endswith("ing")):
            return (left, right)
    return (word,)
