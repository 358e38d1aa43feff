"""Predicates: their standard form, their other names, and what follows from them."""

from functools import lru_cache

from lemminflect import getAllLemmas, getInflection

from vidsg_shared.vocabulary.english.nouns import is_a
from vidsg_shared.vocabulary.english.tables import phrase_lists, phrases, read_table, synonym_lists

_TABLE = read_table(__package__, "predicates.toml")
_SYNONYMS = synonym_lists(_TABLE["synonyms"])
_BROADER = phrase_lists({narrower: plain for plain, narrower in _TABLE["broader"].items()})
_RULES = [tuple(phrases(part) for part in rule) for rule in _TABLE["implied"]["rules"]]
_LOCATING = frozenset(phrases(_TABLE["locating"]))
_CONVERSE = phrase_lists(_TABLE["converse"])

EQUIPMENT = phrase_lists(_TABLE["equipment"])
ROLES = phrase_lists(_TABLE["roles"])
KNOWN_PREDICATES = frozenset().union(
    _SYNONYMS, _BROADER, *_BROADER.values(), *(rule[0] + rule[2] for rule in _RULES), EQUIPMENT
)
# These begin prepositions although the dictionary has them as verbs too.
_NOT_VERBS = frozenset(phrases("near close next up down out off back round like past left right inside"))


@lru_cache(maxsize=1 << 14)
def inflect(verb: str, tag: str = "VBG") -> str:
    """A verb's form by its Penn tag; by default the -ing form."""
    return next(iter(getInflection(verb, tag)), verb)


@lru_cache(maxsize=1 << 14)
def standard_predicate(name: str) -> str:
    """The form that the parser writes: "sit on", "sits on" and "is sitting on" are all "sitting on"."""
    first, _, rest = name.partition(" ")
    if rest and first in ("is", "are", "be"):
        return standard_predicate(rest)
    if rest and first == "not":
        return f"not {standard_predicate(rest)}"
    verbs = getAllLemmas(first, "VERB").get("VERB", ())
    is_passive = rest and first.endswith(("ed", "en")) and first not in verbs
    if not verbs or is_passive or name in KNOWN_PREDICATES or (first in _NOT_VERBS and name != "close"):
        return name
    return f"{inflect(first if first in verbs else verbs[0])} {rest}".strip()


def synonyms_of(predicate: str) -> list[str]:
    return _SYNONYMS.get(predicate, [predicate])


@lru_cache(maxsize=1 << 14)
def names_for(predicate: str) -> tuple[str, ...]:
    """Every way to say it, nearest first: "slicing", "cutting"."""
    names = [predicate]
    for known in names:
        wider = dict.fromkeys([*_SYNONYMS.get(known, ()), *_BROADER.get(known, ())])
        names.extend(other for other in wider if other not in names)
    return tuple(names)


@lru_cache(maxsize=1 << 16)
def implied_by(predicate: str, thing: str) -> tuple[str, ...]:
    """What else a person who does this to the thing is doing to it: riding a bicycle is sitting on it."""
    found = [predicate]
    for known in found:
        for causes, kinds, effects in _RULES:
            if not set(causes).isdisjoint(names_for(known)) and (kinds == ["*"] or is_a(thing, *kinds)):
                found.extend(effect for effect in effects if effect not in found)
    return tuple(found[1:])


def place_of(predicate: str) -> str:
    """The preposition in "standing behind"; any other predicate is left as it is."""
    verb, _, preposition = predicate.partition(" ")
    return preposition if preposition and verb in _LOCATING else predicate


def converse_of(place: str, thing: str) -> str | None:
    """Where the thing is, seen from a person who is at that place: a person on a bed has the bed beneath."""
    if place in ("in front of", "at") and is_a(thing, "faced"):
        return "in front of"
    return next((_CONVERSE[name][0] for name in names_for(place) if name in _CONVERSE), None)
