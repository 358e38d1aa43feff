"""The word tables: TOML files whose values are words apart by spaces, with `_` inside a phrase."""

import tomllib
from importlib.resources import files
from typing import Any


def read_table(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / name).read_text(encoding="utf-8"))


def phrases(text: str) -> list[str]:
    return [word.replace("_", " ") for word in text.split()]


def phrase_lists(table: dict[str, str]) -> dict[str, list[str]]:
    """Each phrase of each key, with the phrases of every value that it has."""
    lists: dict[str, list[str]] = {}
    for keys, text in table.items():
        for key in phrases(keys):
            lists.setdefault(key, []).extend(phrases(text))
    return lists


def synonym_lists(groups: list[str]) -> dict[str, list[str]]:
    return phrase_lists({group: group for group in groups})
