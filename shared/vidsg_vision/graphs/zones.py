"""Who is in, enters and leaves the zones that the user has named."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from vidsg_core.renumbering import renumber
from vidsg_core.schemas.given import Zone
from vidsg_core.schemas.graphs import FrameGraph, Relation, SceneObject
from vidsg_core.schemas.vocabulary import names_of
from vidsg_core.vocabulary.english.nouns import is_a
from vidsg_vision.tracking.objects import FIRST_GIVEN_ID

MASK_SIDE = 512
# A box is in a zone by the share of its feet, or of its whole, that is. Staying takes less than entering, so that
# someone who stands on the line does not keep crossing it.
ENTERING_SHARES, STAYING_SHARES = (0.5, 0.7), (0.2, 0.55)
FEET_WIDTH, FEET_HEIGHT = 0.6, 0.06  # of the box
EDGE = 0.1  # of the frame: whoever vanishes this near its edge has gone out of the picture
MEMORY_S = 10.0


@dataclass
class _Visit:
    seen_s: float
    is_inside: bool


class ZoneWatcher:
    """Gives each frame its final ids and its zones. With zones, a frame comes back when the next is added."""

    def __init__(self, zones: Sequence[Zone], last_given_id: int = 0) -> None:
        """The user's ids are kept. Then come the zones', and then those of what was detected."""
        self._zones = [_as_object(zone, number) for number, zone in enumerate(zones, last_given_id + 1)]
        self._masks = [_mask(zone) for zone in zones]
        self._id_offset = last_given_id + len(zones)
        self._last_given_id = last_given_id
        self._visits: dict[tuple[int, int], _Visit] = {}  # by object and zone
        self._held: FrameGraph | None = None
        self._first_s: float | None = None

    def add(self, frame: FrameGraph) -> list[FrameGraph]:
        renumber(frame, lambda old: old - FIRST_GIVEN_ID if old >= FIRST_GIVEN_ID else old + self._id_offset)
        if not self._zones:
            return [frame]
        held, self._held = self._held, frame
        return [self._with_zones(held, {thing.id for thing in frame.objects})] if held else []

    def finish(self) -> list[FrameGraph]:
        held, self._held = self._held, None
        return [self._with_zones(held, {thing.id for thing in held.objects})] if held else []

    def _with_zones(self, frame: FrameGraph, next_ids: set[int]) -> FrameGraph:
        self._first_s = frame.time_s if self._first_s is None else self._first_s
        for thing in filter(self._can_move, frame.objects):
            goes_out = thing.id not in next_ids and min(*thing.box[:2], 1 - max(thing.box[2:])) < EDGE
            for zone, mask in zip(self._zones, self._masks, strict=True):
                visit = self._visits.get((thing.id, zone.id))
                was_inside = bool(visit and visit.is_inside)
                least_feet, least_whole = STAYING_SHARES if was_inside else ENTERING_SHARES
                feet, whole = _shares(thing, mask)
                is_inside = feet >= least_feet or whole >= least_whole
                holds = {
                    "in": is_inside,
                    "entering": is_inside and not was_inside and frame.time_s > self._first_s,
                    "leaving": (was_inside and not is_inside) or (is_inside and goes_out),
                }
                frame.relations += [
                    Relation(subject=thing.id, predicate=predicate, object=zone.id, score=thing.score)
                    for predicate in holds
                    if holds[predicate]
                ]
                self._visits[thing.id, zone.id] = _Visit(frame.time_s, is_inside and not goes_out)
        self._visits = {key: visit for key, visit in self._visits.items() if frame.time_s - visit.seen_s < MEMORY_S}
        frame.objects += [zone.model_copy() for zone in self._zones]
        return frame

    def _can_move(self, thing: SceneObject) -> bool:
        is_given = thing.id <= self._last_given_id
        return is_given or any(is_a(name, "person", "animal", "vehicle") for name in names_of(thing.label))


def _as_object(zone: Zone, number: int) -> SceneObject:
    xs, ys = zip(*zone.outline, strict=True)
    return SceneObject(id=number, label=zone.name, box=(min(xs), min(ys), max(xs), max(ys)))


def _mask(zone: Zone) -> np.ndarray:
    picture = Image.new("1", (MASK_SIDE, MASK_SIDE))
    ImageDraw.Draw(picture).polygon([(x * MASK_SIDE, y * MASK_SIDE) for x, y in zone.outline], fill=1)
    return np.asarray(picture)


def _shares(thing: SceneObject, mask: np.ndarray) -> tuple[float, float]:
    """Of the box's feet, and of all of it, that lie in the zone."""
    left, top, right, bottom = np.clip(np.array(thing.box) * MASK_SIDE, 0, MASK_SIDE - 1).astype(int)
    whole = mask[top : bottom + 1, left : right + 1]
    height, width = whole.shape
    margin = int(width * (1 - FEET_WIDTH) / 2)
    return whole[-1 - int(height * FEET_HEIGHT) :, margin : width - margin].mean(), whole.mean()
