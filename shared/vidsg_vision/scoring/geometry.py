"""What two boxes say about a relation. The numbers are common sense about bodies, in the actor's own size."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from vidsg_core import boxes

LAYOUTS = ("hand", "mouth", "reach", "seat", "bed", "feet", "body", "foot", "near", "sight")
SUPPORTING = np.isin(LAYOUTS, ("seat", "bed", "feet"))  # the layouts in which the actor rests on the thing
PLACES = ("in front of", "behind", "beside", "above", "beneath", "inside")
# Spatial predicates that are read from the thing to the actor ("cup in front of person") ...
PLACE_OF_THING = {
    "in front of": "in front of",
    "behind": "behind",
    **dict.fromkeys(("on the side of", "next to", "beside", "near"), "beside"),
    **dict.fromkeys(("above", "over"), "above"),
    **dict.fromkeys(("beneath", "under", "below"), "beneath"),
}
# ... and those read from the actor to the thing ("person on bench").
PLACE_OF_ACTOR = {"on": "beneath", "on top of": "beneath", "in": "inside", "inside": "inside"}
FEATURE_COUNT = 16 + len(LAYOUTS)


def _above(value: np.ndarray, edge: float, softness: float) -> np.ndarray:
    return expit((value - edge) / softness)


def _below(value: np.ndarray, edge: float, softness: float) -> np.ndarray:
    return expit((edge - value) / softness)


class PairGeometry:
    """Of P pairs; every attribute is [P]."""

    def __init__(self, actors: np.ndarray, things: np.ndarray, aspect: float) -> None:
        """Boxes [P, 4] as fractions of a frame that is `aspect` times as wide as it is high."""
        stretch = np.array([aspect, 1, aspect, 1], np.float32)
        self._actors, self._things = actors, things = actors * stretch, things * stretch
        self._actor_sizes, self._thing_sizes = boxes.sizes(actors) + 1e-3, boxes.sizes(things) + 1e-3
        self._size = self._actor_sizes.max(axis=1)
        offset = boxes.centres(things) - boxes.centres(actors)
        self.across = offset[:, 0] / self._size
        self.height = 0.5 + offset[:, 1] / self._actor_sizes[:, 1]  # 0 at the head, 1 at the feet
        self.gap = boxes.gap(actors, things) / self._size
        self.scale = self._thing_sizes.max(axis=1) / self._size
        self.thing_covered = boxes.covered(things, actors)
        self.actor_covered = boxes.covered(actors, things)
        self.lying = np.log(self._actor_sizes[:, 0] / self._actor_sizes[:, 1])
        self.legs_out_of_frame = actors[:, 3] > 0.97

    @cached_property
    def layout_fits(self) -> np.ndarray:
        """How well each pair suits each of LAYOUTS: [P, layouts] in 0..1."""
        touching = np.exp(-self.gap / 0.05)
        overlapping = 0.45 + 0.55 * np.minimum(self.thing_covered / 0.5, 1)
        # Something far too large or small for the actor is at another depth.
        portable = _below(self.scale, 1.5, 0.25) * _above(self.scale, 0.03, 0.012)
        at_hand_height = np.maximum(_below(self.height, 0.88, 0.07), 0.25 + 0.4 * self.legs_out_of_frame)
        centred = _below(np.abs(self.across), 0.3 + 0.4 * self.scale, 0.08)
        sharing = np.minimum(np.maximum(self.actor_covered, self.thing_covered) / 0.3, 1)
        under = touching * centred * _above(self.scale, 0.3, 0.08) * _below(self.scale, 4.5, 0.8)
        fits = {
            "hand": touching * overlapping * portable * at_hand_height,
            "mouth": touching * overlapping * portable * _below(self.height, 0.33 + 0.2 * self.legs_out_of_frame, 0.08),
            "reach": np.exp(-self.gap / 0.12) * _below(self.scale, 2.5, 0.5) * (0.6 + 0.4 * sharing),
            "seat": under * _above(self.height, 0.45, 0.07) * (0.1 + 0.9 * sharing),
            "bed": under * _above(self.actor_covered, 0.4, 0.12) * (0.3 + 0.7 * _above(self.lying, -0.1, 0.2)),
            "feet": np.exp(-self.gap / 0.1) * centred * _above(self.height, 0.65, 0.1) * _above(self.scale, 0.15, 0.05),
            "body": _above(self.thing_covered, 0.6, 0.12) * portable,
            "foot": np.exp(-self.gap / 0.3) * _above(self.height, 0.55, 0.12) * portable,
            "near": np.exp(-self.gap / 0.4) * _below(self.scale, 2.0, 0.4),
            "sight": np.exp(-self.gap / 0.6) * _below(self.scale, 3.0, 0.8),
        }
        return np.stack([fits[layout] for layout in LAYOUTS], axis=1).astype(np.float32)

    def places(self, supports: np.ndarray) -> np.ndarray:
        """Where the thing is from the actor's point of view: [P, places] in 0..1.

        `supports` [P] is the chance that the actor rests on it. People face what they deal with, so
        anything else at body height is in front of them, unless it is well to one side.
        """
        overhead, underfoot = _below(self.height, -0.05, 0.08), _above(self.height, 1.1, 0.1)
        level = (1 - overhead) * (1 - underfoot) * (1 - supports)
        aside = _above(np.abs(self.across) / (1 + self.scale), 0.28, 0.06)
        surrounds = _above(self.actor_covered, 0.75, 0.08)
        chances = {
            "in front of": level * (0.85 - 0.25 * aside) * (1 - 0.4 * surrounds),
            "behind": level * (0.05 + 0.3 * surrounds) + 0.7 * supports * _above(self.actor_covered, 0.4, 0.1),
            "beside": level * (0.15 + 0.35 * aside),
            "above": 0.8 * overhead * (1 - aside),
            "beneath": np.maximum(supports, 0.6 * underfoot * (1 - aside)),
            "inside": 0.15 * surrounds,
        }
        return np.stack([chances[place] for place in PLACES], axis=1).astype(np.float32)

    def features(self) -> np.ndarray:
        """[P, FEATURE_COUNT], each about unit size, for the relation network."""
        edges = (self._things - self._actors) / self._size[:, None]
        columns = [
            *np.arcsinh([self.across, np.abs(self.across), self.height, 4 * self.gap, *edges.T]),
            *np.log([self.scale, self._size, self._thing_sizes[:, 0] / self._thing_sizes[:, 1]]),
            self.thing_covered,
            self.actor_covered,
            self.lying,
            self.legs_out_of_frame,
            boxes.generalised_iou(self._actors, self._things),
        ]
        return np.concatenate([np.stack(columns, axis=1), self.layout_fits], axis=1, dtype=np.float32)
