"""Nouns: their singular, their other names, and what they are a kind of."""

from functools import lru_cache

from lemminflect import getAllLemmas

from vidsg_core.vocabulary.english.word_lists import phrase_lists, phrases, read_table, synonym_lists

PERSON = "person"
ANIMATE = (PERSON, "animal")

_TABLE = read_table(__package__, "nouns.toml")
_SYNONYMS = synonym_lists(_TABLE["synonyms"])
_INVARIANT = frozenset(phrases(_TABLE["invariant"]))
_TRAITS = {trait: frozenset(kinds) for trait, kinds in phrase_lists(_TABLE["traits"]).items()}
_BROADER = phrase_lists({narrower: kind for kind, narrower in _TABLE["kinds"].items()})

OPAQUE_COMPOUNDS = frozenset(phrases(_TABLE["opaque"]))
KNOWN_NOUNS = frozenset().union(
    _SYNONYMS, _BROADER, *_BROADER.values(), *_TRAITS.values(), _INVARIANT, OPAQUE_COMPOUNDS
)


@lru_cache(maxsize=1 << 16)
def singular(name: str) -> str:
    """Of a lower-case noun or compound: "tennis rackets" is "tennis racket"."""
    modifiers, space, head = name.rpartition(" ")
    if name == "wine glasses":
        return "wine glass"
    if name in KNOWN_NOUNS or head in _INVARIANT:
        return name
    lemmas = getAllLemmas(head, "NOUN").get("NOUN")
    if lemmas:
        head = "leaf" if head == "leaves" else next((one for one in lemmas if one in KNOWN_NOUNS), lemmas[0])
    elif head.endswith("men"):
        head = head[:-3] + "man"
    elif head.endswith(("ches", "shes", "sses", "xes")):
        head = head[:-2]
    elif len(head) > 2 and head.endswith("s") and not head.endswith(("ss", "us", "is")):
        head = head[:-1]
    return modifiers + space + head


@lru_cache(maxsize=1 << 16)
def names_for(name: str) -> tuple[str, ...]:
    """Every name that is true of the thing, nearest first: "mug", "cup", "container"."""
    names = [name]
    for known in names:
        wider = [*_SYNONYMS.get(known, ()), *_BROADER.get(known, ())]
        if known == name and name not in KNOWN_NOUNS:
            wider += _guess_kinds(name)
        elif known == name and name not in OPAQUE_COMPOUNDS and name not in _BROADER:
            wider += name.split()[1:][-1:]
        names.extend(other for other in dict.fromkeys(wider) if other not in names)
    return tuple(names)


def _guess_kinds(name: str) -> list[str]:
    """A "steel fire truck" is a "fire truck", and a "craftsman" is a person."""
    if name.startswith("toy "):
        return ["toy"]
    if " " in name:
        return list(names_for(name.partition(" ")[2]))
    is_human = (
        name.endswith(("man", "person", "ist", "ician"))
        and len(name) > 6
        and name not in ("snowman", "ottoman", "checklist", "playlist")
    )
    return [PERSON] if is_human else []


def synonyms_of(name: str) -> list[str]:
    return _SYNONYMS.get(name, [name])


@lru_cache(maxsize=1 << 17)
def is_a(name: str, *kinds: str) -> bool:
    """Whether a singular noun is of one of these kinds ("food") or has one of these traits ("wearable")."""
    return any(not _TRAITS.get(kind, {kind}).isdisjoint(names_for(name)) for kind in kinds)


def is_animate(name: str) -> bool:
    return is_a(name, *ANIMATE)
