"""Pydantic's complaints, in the words of the person who typed the value."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

Fault = Mapping[str, Any]

_TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "list": "a list",
    "array": "a list",
    "tuple": "a list",
    "dictionary": "an object in braces",
    "object": "an object in braces",
}
_BOUND_WORDS = {
    "greater than or equal to": "at least",
    "less than or equal to": "at most",
    "greater than": "more than",
    " after validation": "",
}


def field_names(location: Sequence[str | int]) -> list[str | int]:
    """Pydantic puts each alternative that it tried, such as `list[str]` or `Vocabulary`, among the names of fields."""
    alternative = r".*\[.*|str|int|float|bool|constrained-\w+|Vocabulary"
    return [part for part in location if isinstance(part, int) or not re.fullmatch(alternative, part)]


def deepest_faults(faults: Sequence[Fault]) -> list[Fault]:
    """Of a union's faults, the deepest belong to the alternative that was meant."""
    places = [field_names(fault["loc"]) for fault in faults]
    return [
        fault
        for fault, place in zip(faults, places, strict=True)
        if not any(len(other) > len(place) and other[: len(place)] == place for other in places)
    ]


def describe_fault(fault: Fault, location: Sequence[str | int], whole: str = "it") -> str:
    """A clause without its full stop. `whole` names the value when `location` is empty."""
    parts = field_names(location)
    place = _describe_place(parts) or whole
    kind, given, message = fault["type"], fault.get("input"), fault["msg"]
    if kind == "missing":
        return f"{place} is missing"
    if kind == "extra_forbidden":
        return f"there is no field {place}"
    if kind == "json_invalid":
        cause = fault["ctx"]["error"]
        return f"{place} is nested too deeply" if "recursion" in cause else f"{place} is not valid JSON ({cause})"
    if kind in ("value_error", "assertion_error"):
        own_words = message.partition(", ")[2]
        return f"in {place}, {own_words}" if parts else own_words
    if kind == "union_tag_invalid":
        return f"{fault['ctx']['discriminator']} must be one of {fault['ctx']['expected_tags']}"
    if kind == "union_tag_not_found":
        return f"{fault['ctx']['discriminator']} is missing"
    rule = "has the wrong form" if kind == "string_pattern_mismatch" else _describe_rule(message)
    if isinstance(given, str | int | float) and rule.startswith("must"):
        return f"{place} is {given!r:.80}, but {rule}"
    return f"{place} {rule}"


def _describe_place(parts: Sequence[str | int]) -> str:
    """`("captions", 1, "text")` is "`text` of item 2 of `captions`"."""
    return " of ".join(f"item {part + 1}" if isinstance(part, int) else f"`{part}`" for part in reversed(parts))


def _describe_rule(message: str) -> str:
    if typed := re.match(rf"Input should be an? (?:valid )?({'|'.join(_TYPE_WORDS)})\b", message):
        return f"must be {_TYPE_WORDS[typed[1]]}"
    for theirs, ours in _BOUND_WORDS.items():
        message = message.replace(theirs, ours)
    _, should, rule = message.partition(" should ")
    return f"must {rule}" if should else f"is wrong: {message[:1].lower()}{message[1:]}"
