"""Model-labelled general knowledge: which things exist, which can act, and what is usually done with each."""

import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

from vidsg_core.schemas.vocabulary import names_of

Actors = Literal["people", "animals"]


class Group(BaseModel):
    """Things that are treated alike. The fields are explained in data/knowledge.toml."""

    things: list[str]
    acts: Actors | None = None
    engaged: float
    people: dict[str, float]
    animals: dict[str, float] = {"looking at": 0.2}


class Knowledge(BaseModel):
    distractors: list[str]
    not_general: list[str]
    scenery: list[str]
    rare: list[str]
    layouts: dict[str, list[str]]
    kinds: dict[str, list[str]]
    groups: list[Group]

    @cached_property
    def things(self) -> list[str]:
        """The first name of each thing."""
        return [names_of(thing)[0] for group in self.groups for thing in group.things]

    @cached_property
    def group_of(self) -> dict[str, Group]:
        return {name: group for group in self.groups for thing in group.things for name in names_of(thing)}

    @cached_property
    def layout_of(self) -> dict[str, str]:
        """By the first name of each predicate."""
        return {names_of(label)[0]: layout for layout, labels in self.layouts.items() for label in labels}

    @cached_property
    def first_name_of(self) -> dict[str, str]:
        """From any name of a thing or a predicate."""
        labels = [label for group in self.groups for label in group.things]
        labels += [label for members in self.layouts.values() for label in members]
        return {name: names_of(label)[0] for label in labels for name in names_of(label)}

    def actors_of(self, label: str) -> Actors | None:
        groups = [self.group_of[name] for name in names_of(label) if name in self.group_of]
        return next((group.acts for group in groups if group.acts), None)

    def detector_names_of(self, label: str) -> list[str]:
        """The names to show the detector for a class."""
        names = names_of(label)
        names += [self.first_name_of[name] for name in names if name in self.group_of]
        return list(dict.fromkeys(names + [kind for name in names for kind in self.kinds.get(name, [])]))


@cache
def knowledge() -> Knowledge:
    text = (files(__package__) / "data" / "knowledge.toml").read_text(encoding="utf-8")
    return Knowledge.model_validate(tomllib.loads(text))
