"""The classes that a graph may use."""

from collections import Counter
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from vidsg_core.schemas.base import Options

UNNAMED_FAMILY = "all"
SPATIAL_FAMILY = "spatial"  # Its predicates are read from the thing to whoever acts: "cup in front of person".


def names_of(label: str) -> list[str]:
    """The lower-case names of a class: "Cup/wine_glass" is "cup" and "wine glass"."""
    return [" ".join(name.replace("_", " ").lower().split()) for name in label.split("/")]


def _check_label(label: str) -> str:
    if not all(names_of(label)):
        raise ValueError(f"{label!r} has an empty name")
    return label.strip()


Label = Annotated[str, Field(max_length=200), AfterValidator(_check_label)]


class Vocabulary(Options):
    objects: list[Label] = Field(min_length=1, description="`a/b` is one class with several names.")
    predicates: list[Label] | dict[str, list[Label]] = Field(description="A list, or lists by family.")
    subjects: list[Label] | None = Field(None, description="What can act; by default, people and animals.")

    @property
    def family_of(self) -> dict[str, str]:
        """Every predicate, in order, with its family."""
        return {predicate: family for family, members in self._families.items() for predicate in members}

    @property
    def _families(self) -> dict[str, list[str]]:
        return self.predicates if isinstance(self.predicates, dict) else {UNNAMED_FAMILY: self.predicates}

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        predicates = [predicate for members in self._families.values() for predicate in members]
        if not predicates:
            raise ValueError("there must be at least one predicate")
        for kind, labels in (("object", self.objects), ("predicate", predicates)):
            label, count = Counter(label.lower() for label in labels).most_common(1)[0]
            if count > 1:
                raise ValueError(f"the {kind} {label!r} is listed {count} times")
        for subject in self.subjects or []:
            if subject not in self.objects:
                raise ValueError(f"the subject {subject!r} is not among the objects")
        return self
