"""A query's words, and what part each plays."""

import re
from enum import Enum, auto

from lemminflect import getAllLemmas

from vidsg_core.vocabulary.english import nouns, predicates
from vidsg_core.vocabulary.english.word_lists import phrases, read_table

_LISTS = {name: frozenset(phrases(words)) for name, words in read_table(__package__, "words.toml").items()}
ARTICLES, PARTICLES, WILDCARDS, VAGUE = (_LISTS[name] for name in ("articles", "particles", "wildcards", "vague"))
ADULTS = _LISTS["adults"]
_GRAMMAR = ARTICLES | PARTICLES | WILDCARDS | _LISTS["prepositions"]
# "show me all the clips of ...", "find when ..."
_REQUEST = re.compile(
    r"^(please )?((can|could) you )?((show|find|give|get|list) (me|us) |(show|find|search for|look for) )?"
    r"((all|any|every) )?((the|a) )?"
    r"(((video|clip|moment|scene|time|shot)s?|footage) (of|with|where|when|in which) |(where|when) )?"
)


class Role(Enum):
    VERB = auto()
    NOUN = auto()
    DETAIL = auto()  # an adjective or an adverb


def without_request(query: str) -> str:
    """In lower case, with no opening that only asks for a search."""
    query = " ".join(query.lower().split())
    opening = _REQUEST.match(query)
    return query[opening.end() :] if opening and opening[0].strip() not in ARTICLES else query


def words_of(text: str) -> list[str]:
    words = re.findall(r"[*?](?<!\w\?)|[^\W_]+(?:['\u2019-][^\W_]+)*", text.lower())
    plain = (re.sub(r"['\u2019]s$", "", word) for word in words)
    return [nouns.PERSON if word in _LISTS["people"] else word for word in plain if word not in _LISTS["ignored"]]


def phrase_of(words: list[str]) -> str:
    return " ".join(word for word in words if word not in ARTICLES)


def is_grammar(word: str) -> bool:
    return word in _GRAMMAR


def role_of(word: str, *, after_subject: bool = False, as_object: bool = False, before_noun: bool = False) -> Role:
    """Of a word that matches no label, by the dictionary and by its neighbours."""
    kinds = getAllLemmas(word)
    if predicates.plain_verb(word) and (after_subject or word.endswith("ing")):
        return Role.VERB
    is_adjective = "ADJ" in kinds and not (as_object and "NOUN" in kinds)  # "chopping wood"
    is_adverb = "ADV" in kinds or (not kinds and word.endswith("ly"))
    return Role.DETAIL if before_noun or is_adjective or is_adverb else Role.NOUN
