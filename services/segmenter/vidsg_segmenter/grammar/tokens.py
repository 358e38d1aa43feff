"""Text into words, with typos mended and fixed phrases joined."""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import pairwise

from vidsg_core.vocabulary.english.nouns import singular
from vidsg_segmenter.grammar.lexicon import CLOSED, COMPOUNDS, REWRITES, WORDS, Entry, is_proper_name, look_up, respell

NOUN_STARTS = ("determiner", "possessive", "number")

_TOKEN = re.compile(
    r"\d+(?:[.,:]\d+)+|\w+?(?=n't\b)|n't\b|(?<=\w)'(?:s|re|m|ll|ve|d)\b|\w+(?:-\w+)*|--|[.,;:!?()&\u2013\u2014-]", re.I
)
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)+")
_BEFORE_NOT = {"ca": "can", "wo": "will"}
_LONGEST_PHRASE = 4
_PHRASE_STARTS = frozenset(phrase.split()[0] for phrase in (*CLOSED, *COMPOUNDS) if " " in phrase)


@dataclass(slots=True)
class Token:
    text: str
    word: str
    entry: Entry
    tag: str = ""  # a function word has one from the start

    @property
    def is_action(self) -> bool:
        return self.entry.usually_verb and not self.entry.thing

    @property
    def may_be_nominal(self) -> bool:
        if self.tag:
            return self.tag in ("noun", "number")
        return (self.entry.noun is not None or self.entry.adjective) and not self.entry.adverb

    @property
    def starts_object(self) -> bool:
        return self.tag in NOUN_STARTS or (self.tag == "pronoun" and self.word not in WORDS["subject_pronouns"])


def tokenize(text: str, names: Set[str] = frozenset()) -> list[Token]:
    """`names` are a vocabulary's own nouns, which are never respelt or split."""
    text = plain_text(text)
    own_words = {word for name in names for word in name.split()}
    texts: list[str] = []
    for written in _TOKEN.findall(text.lower() if text.isupper() else text):
        word = written.lower()
        is_kept = singular(word) in own_words or (written.istitle() and is_proper_name(word))
        mended = (word,) if is_kept else respell(word)
        texts.extend([written] if mended == (word,) else mended)
    words = [_BEFORE_NOT.get(written.lower(), written.lower()) for written in texts]

    tokens, start = [], 0
    while start < len(words):
        may_join = words[start] in _PHRASE_STARTS or words[start] in own_words
        end = start + (_phrase_length(words, start, names) if may_join else 1)
        tokens.append(_token(" ".join(texts[start:end]), " ".join(words[start:end])))
        start = end
    return tokens


def plain_text(text: str) -> str:
    """Without filler, and with labels and common slips written as ordinary words."""
    if _CAMEL_CASE.fullmatch(text.strip()):  # a class name: "OpeningFridge"
        text = re.sub(r"(?=[A-Z])", " ", text).strip().lower()
    text = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return text


def sentence_ranges(tokens: list[Token]) -> Iterator[range]:
    """The positions of each sentence's tokens, its full stop included."""
    ends = [index + 1 for index, token in enumerate(tokens[:-1]) if token.tag == "stop"]
    return (range(start, end) for start, end in pairwise([0, *ends, len(tokens)]))


def _phrase_length(words: list[str], start: int, names: Set[str]) -> int:
    for length in range(min(_LONGEST_PHRASE, len(words) - start), 1, -1):
        phrase = " ".join(words[start : start + length])
        following = words[start + length] if start + length < len(words) else "."
        if phrase.endswith((" that", " this")) and not _ends_link(following):
            continue
        if phrase in CLOSED or singular(phrase) in COMPOUNDS or singular(phrase) in names:
            return length
    return 1


def _ends_link(following: str) -> bool:
    """The link is "after that" in "after that she sits", but not in "after that person sits"."""
    return following in CLOSED or look_up(following).usually_verb


def _token(text: str, word: str) -> Token:
    if word in CLOSED:
        return Token(text, word, Entry(), CLOSED[word])
    if word[0].isdigit():
        return Token(text, word, Entry(), "number")
    if " " in word:
        return Token(text, word, Entry(noun=singular(word), plural=singular(word) != word, thing=True), "noun")
    return Token(text, word, look_up(word))
