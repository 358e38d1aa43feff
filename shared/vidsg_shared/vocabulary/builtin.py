"""The vocabularies that are known by name."""

from functools import cache
from importlib.resources import files

from vidsg_shared.errors import NotFound
from vidsg_shared.schemas.vocabulary import Vocabulary

BUILTIN_VOCABULARIES = ("general", "action-genome")


@cache
def builtin_vocabulary(name: str) -> Vocabulary:
    if name not in BUILTIN_VOCABULARIES:
        known = ", ".join(BUILTIN_VOCABULARIES)
        raise NotFound(f"There is no vocabulary named {name!r}; the built-in ones are {known}.")
    return Vocabulary.model_validate_json((files(__package__) / "data" / f"{name}.json").read_bytes())
