"""Predicates: their standard form, their other names, and what follows from them."""

from functools import lru_cache

from lemminflect import getAllLemmas, getInflection

from vidsg_core.vocabulary.english.nouns import is_a
from vidsg_core.vocabulary.english.word_lists import phrase_lists, phrases, read_table, synonym_lists

_TABLE = read_table(__package__, "predicates.toml")
_SYNONYMS = synonym_lists(_TABLE["synonyms"])
_BROADER = phrase_lists({narrower: plain for plain, narrower in _TABLE["broader"].items()})
_RULES = [tuple(phrases(part) for part in rule) for rule in _TABLE["implied"]["rules"]]
_LOCATING, _BESIDE, _AIMING, _THOROUGH = (
    frozenset(phrases(_TABLE[group])) for group in ("locating", "beside", "aiming", "thorough")
)
_CHANGES, _CHANGES_WITH_PARTICLE = (frozenset(phrases(_TABLE[group])) for group in ("changes", "changes_with_particle"))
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
    verb = plain_verb(first)
    is_passive = rest and first.endswith(("ed", "en")) and first != verb
    if not verb or is_passive or name in KNOWN_PREDICATES or (first in _NOT_VERBS and name != "close"):
        return name
    return f"{inflect(verb)} {rest}".strip()


def synonyms_of(predicate: str) -> list[str]:
    return _SYNONYMS.get(predicate, [predicate])


@lru_cache(maxsize=1 << 14)
def names_for(predicate: str) -> tuple[str, ...]:
    """Every way to say it, nearest first: "slicing", "cutting"."""
    verb, _, particle = predicate.partition(" ")
    names = [predicate, verb] if verb in _THOROUGH and particle in ("up", "out", "off", "down") else [predicate]
    for known in names:
        wider = dict.fromkeys([*_SYNONYMS.get(known, ()), *_BROADER.get(known, ())])
        names.extend(other for other in wider if other not in names)
    return tuple(names)


@lru_cache(maxsize=1 << 16)
def implied_by(predicate: str, thing: str) -> tuple[str, ...]:
    """What else a person who does this to the thing is doing to it: riding a bicycle is sitting on it."""
    found = [predicate, "with"] if predicate.endswith(" with") else [predicate]
    for known in found:
        for causes, kinds, effects in _RULES:
            if not set(causes).isdisjoint(names_for(known)) and _fits(thing, kinds):
                found.extend(effect for effect in effects if effect not in found)
    return tuple(effect for effect in found[1:] if effect != "with")


def _fits(thing: str, kinds: list[str]) -> bool:
    exceptions = [kind[1:] for kind in kinds if kind.startswith("-")]
    return ("*" in kinds or is_a(thing, *kinds)) and not is_a(thing, *exceptions)


def place_of(predicate: str) -> str:
    """The preposition in "standing behind"; any other predicate is left as it is."""
    verb, _, preposition = predicate.partition(" ")
    is_place = verb in _LOCATING or (preposition in _BESIDE and verb not in _AIMING and verb != "not")
    return preposition if preposition and is_place else predicate


def converse_of(place: str, thing: str) -> str | None:
    """Where the thing is, seen from a person who is at that place: a person on a bed has the bed beneath."""
    if place in ("in front of", "at") and is_a(thing, "faced"):
        return "in front of"
    if "on" in names_for(place) and is_a(thing, "handheld", "wearable", "device"):  # "on the phone"
        return None
    return next((_CONVERSE[name][0] for name in names_for(place) if name in _CONVERSE), None)


def is_verbal(predicate: str) -> bool:
    """Whether it says what is done ("sitting on"), not just where something is ("on", "covered by")."""
    return predicate.partition(" ")[0].endswith("ing") and predicate != "during"


def is_change(predicate: str) -> bool:
    """As "sitting down" and "opening" are, and "sitting on" and "walking down" are not."""
    verb, _, rest = predicate.partition(" ")
    if verb in _CHANGES or predicate in ("turning on", "switching on"):
        return True
    return verb in _CHANGES_WITH_PARTICLE and rest.partition(" ")[0] in ("up", "down", "off", "out", "away")


def plain_verb(word: str) -> str | None:
    """For "sitting" it is "sit"; for a word that is no verb, None."""
    verbs = getAllLemmas(word, "VERB").get("VERB", ())
    return word if word in verbs else next(iter(verbs), None)
