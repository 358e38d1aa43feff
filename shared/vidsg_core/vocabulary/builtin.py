"""The vocabularies that are known by name."""

from functools import cache
from importlib.resources import files

from vidsg_core.errors import NotFound
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.activities import activities
from vidsg_core.vocabulary.knowledge import knowledge

BUILTIN_VOCABULARIES = ("general", "action-genome")
GENERAL_SPATIAL_PREDICATES = ["in front of", "behind", "next to", "above", "beneath", "on", "in", "under"]


@cache
def builtin_vocabulary(name: str) -> Vocabulary:
    if name not in BUILTIN_VOCABULARIES:
        known = ", ".join(BUILTIN_VOCABULARIES)
        raise NotFound(f"There is no vocabulary named {name!r}; the built-in ones are {known}.")
    if name == "general":
        return _general_vocabulary()
    return Vocabulary.model_validate_json((files(__package__) / "data" / f"{name}.json").read_bytes())


def _general_vocabulary() -> Vocabulary:
    known = knowledge()
    things, actions = (
        [label for label in labels if label not in known.not_general] for labels in (known.things, known.layout_of)
    )
    actions = list(dict.fromkeys(actions + activities().predicates))
    return Vocabulary(objects=things, predicates={"action": actions, "spatial": GENERAL_SPATIAL_PREDICATES})
