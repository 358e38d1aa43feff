"""Relations between things: a cup on a table, food in a bowl, a picture above a sofa."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from vidsg_core import boxes
from vidsg_core.arrays import Table, best_of_each
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_vision.scoring.placement_layouts import LAYOUTS
from vidsg_vision.tracking.duplicates import INSIDE, RADIUS_FRAMES
from vidsg_vision.tracking.objects import Objects
from vidsg_vision.tracking.overlaps import DUPLICATE_IOU, PART_COVERED, SAME_THING_IOU
from vidsg_vision.tracking.tracks import mean_along_tracks

MOST_PER_FRAME = 3
LEAST_OBJECT_SCORE = 0.2
# Two things that lie as such things usually do bear each other out: each one's logit is scaled and raised.
SHARPNESS, SUPPORT_LOGITS = 1.8, 0.5
# A thing within a person's box may be in their hand. What it keeps of its score, by its share on the place:
IN_HAND_SHARES = {0.3: 0.55, 1.0: 0.7}
# The product of the chances is too high, since both names may be wrong. With this, half are true at about 0.5.
CALIBRATION_POWER = 1.35
# Of two places that a thing is on, the smaller is nearer to it: a cake is on the plate, and that on the table.
SMALLER_PLACE_POWER = 0.2
OTHER_NAMES = {"under": ("beneath", "below"), "in": ("inside",), "on": ("on top of",), "next to": ("beside",)}


class Rule(BaseModel):
    predicate: str
    layout: str
    things: list[str]
    places: list[str]
    chance: float


@cache
def rules() -> list[Rule]:
    known = tomllib.loads((files(__package__) / "placements.toml").read_text(encoding="utf-8"))

    def spelt_out(names: list[str]) -> list[str]:
        return [each for name in names for each in (spelt_out(known["sets"][name[1:]]) if name[0] == "@" else [name])]

    return [Rule(**rule | {role: spelt_out(rule[role]) for role in ("things", "places")}) for rule in known["rules"]]


@dataclass
class Placed(Table):
    subjects: np.ndarray  # [L], rows of the objects
    objects: np.ndarray  # [L]
    predicates: np.ndarray  # [L], text
    scores: np.ndarray  # [L], about the chance that it is true


class Placements:
    def __init__(self, labels: Sequence[str], predicates: Iterable[str]) -> None:
        """It states only those of a vocabulary's `predicates` that it has rules for."""
        known, spelling = knowledge(), {name: label for label in predicates for name in names_of(label)}
        names = [{*own, *(known.first_name_of.get(name) for name in own)} for own in map(names_of, labels)]
        self._people = np.array([known.actors_of(label) == "people" for label in labels])
        self._rules = []
        for rule in rules():
            spelt = [
                spelling[name] for name in (rule.predicate, *OTHER_NAMES.get(rule.predicate, ())) if name in spelling
            ]
            things, places = (
                np.array([not own.isdisjoint(role) for own in names]) for role in (rule.things, rule.places)
            )
            if spelt:
                self._rules.append((rule.model_copy(update={"predicate": spelt[0]}), things, places))

    def links(self, objects: Objects, distinct: np.ndarray, most_per_frame: int = MOST_PER_FRAME) -> Placed:
        """One place for each thing, and a frame's best few. `distinct` [N] is as `distinct_objects` gives it."""
        found = self._candidates(objects, distinct)
        frames, frame_count = objects.frames[found.subjects], objects.frames.max(initial=0) + 1
        pairs = np.unique(objects.ids[found.subjects] << 32 | objects.ids[found.objects], return_inverse=True)[1]
        mean, present = mean_along_tracks(pairs, frames, found.scores[:, None], RADIUS_FRAMES, frame_count)
        found.scores = mean[:, 0] ** CALIBRATION_POWER * np.cbrt(present)
        nearness = (boxes.area(objects.boxes[found.objects]) + boxes.TINY) ** -SMALLER_PLACE_POWER
        resting = np.isin(found.predicates, [rule.predicate for rule, *_ in self._rules if rule.layout != "beside"])
        found = found[best_of_each(found.subjects, found.scores * np.where(resting, nearness, 0.5), 1)]
        return found[best_of_each(objects.frames[found.subjects], found.scores, most_per_frame)]

    def _candidates(self, objects: Objects, distinct: np.ndarray) -> Placed:
        """Each pair's best rule."""
        a, b = _pairs_in_frames(objects, np.flatnonzero(objects.given | (objects.scores >= LEAST_OBJECT_SCORE)))
        overlap, inside = (test(objects.boxes[a], objects.boxes[b]) for test in (boxes.iou, boxes.covered))
        # A cup passes for a part of its saucer, so what is not distinct counts too, unless it is a second name.
        same_class = objects.classes[a] == objects.classes[b]
        second = (overlap > DUPLICATE_IOU) | (same_class & (boxes.intersection(objects.boxes[a], objects.boxes[b]) > 0))
        usable, with_person = np.ones(len(objects), bool), np.zeros(len(objects), bool)
        usable[a[second & ~distinct[a] & (distinct[b] | (objects.scores[b] > objects.scores[a]))]] = False
        with_person[a[self._people[objects.classes[b]] & distinct[b] & (inside > PART_COVERED)]] = True
        # Such a part is on the smallest thing around it, and not on the table under that.
        around = np.flatnonzero(distinct[b] & (inside > INSIDE))
        innermost = np.zeros(len(a), bool)
        innermost[around[best_of_each(a[around], -boxes.area(objects.boxes[b[around]]), 1)]] = True
        pairs = usable[a] & (distinct[a] | innermost) & distinct[b] & (overlap < SAME_THING_IOU) & ~same_class
        a, b, inside = a[pairs], b[pairs], inside[pairs]

        best, predicates = np.zeros(len(a)), np.zeros(len(a), object)
        for rule, things, places in self._rules:
            rows = np.flatnonzero(things[objects.classes[a]] & places[objects.classes[b]])
            fit = rule.chance * LAYOUTS[rule.layout](objects.boxes[a[rows]], objects.boxes[b[rows]])
            better = fit > best[rows]
            best[rows[better]], predicates[rows[better]] = fit[better], rule.predicate
        right = np.where(objects.given, 1, expit(SHARPNESS * logit(objects.scores) + SUPPORT_LOGITS))
        in_hand = np.interp(inside, list(IN_HAND_SHARES), list(IN_HAND_SHARES.values()))
        scores = best * right[a] * right[b] * np.where(with_person[a] & ~with_person[b], in_hand, 1)
        return Placed(a, b, predicates, scores)[scores > 0]


def _pairs_in_frames(objects: Objects, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of those rows that share a frame."""
    rows = rows[np.argsort(objects.frames[rows], kind="stable")]
    frames = np.split(rows, np.flatnonzero(np.diff(objects.frames[rows])) + 1)
    a = np.concatenate([np.repeat(own, len(own)) for own in frames])
    b = np.concatenate([np.tile(own, len(own)) for own in frames])
    return a[a != b], b[a != b]
