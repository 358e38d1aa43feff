"""Model-labelled general knowledge of what subjects do. The fields are explained in data/activities.toml."""

from functools import cache, cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from vidsg_core.vocabulary.english.word_lists import phrases, read_table

Pace = Literal["still", "travelling", "fast", "leaping"]
SubjectKind = Literal["people", "animals", "vehicles"]

# These are stated from how other statements, or a subject's track, begin and end.
HOLDING, PICKING_UP, PUTTING_DOWN = "holding", "picking up", "putting down"
SITTING_DOWN, STANDING_UP, LYING_DOWN, FALLING = "sitting down", "standing up", "lying down", "falling"
ENTERING, LEAVING = "entering", "leaving"
CHANGES = (PICKING_UP, PUTTING_DOWN, SITTING_DOWN, STANDING_UP, LYING_DOWN, FALLING, ENTERING, LEAVING)


@cache
def _table() -> dict:
    return read_table(__package__, "data/activities.toml")


def _names(text: str | list[str]) -> list[str]:
    if not isinstance(text, str):
        return text
    kin = _table()["kin"]
    return phrases(" ".join(kin[word[1:]] if word.startswith("@") else word for word in text.split()))


Names = Annotated[list[str], BeforeValidator(_names)]


class Doing(BaseModel):
    things: Names = []
    alone: list[str] = []
    phrase: str | None = None
    also: dict[str, Names] = {}
    held: bool = False
    weight: float = 1
    pace: Pace | None = None


class Resting(BaseModel):
    posture: str
    things: Names
    rivals: bool = True
    usual: Names = []


class Contrary(BaseModel):
    contrary: str
    before: str
    after: str
    least_change: float


class Activities(BaseModel):
    kin: dict[str, Names]
    postures: dict[str, list[str]]
    resting: dict[str, Resting]
    idle: dict[SubjectKind, list[str]]
    people: dict[str, Doing]
    animals: dict[str, Doing]
    vehicles: dict[str, Doing]
    contraries: dict[str, Contrary]
    exclusive: list[tuple[str, str]]
    incidental: Names
    vehicle_names: Names
    wordings: dict[str, Names]

    @cached_property
    def kin_of(self) -> dict[str, str]:
        return {thing: kin for kin, things in self.kin.items() for thing in things}

    @property
    def predicates(self) -> list[str]:
        contraries = [each.contrary for each in self.contraries.values()]
        return list(dict.fromkeys([*self.people, *self.resting, *self.animals, *self.vehicles, *contraries, *CHANGES]))

    @property
    def contrary_pairs(self) -> list[tuple[str, str]]:
        """Predicates that never hold at once of the same subject and thing."""
        postures = [(STANDING_UP, other) for other in (SITTING_DOWN, LYING_DOWN, FALLING)]
        listed = [(predicate, each.contrary) for predicate, each in self.contraries.items()]
        return [*listed, *postures, (PICKING_UP, PUTTING_DOWN), (ENTERING, LEAVING), *self.exclusive]


@cache
def activities() -> Activities:
    return Activities.model_validate(_table())
