"""How subjects move, read from their boxes. Distances are in the subject's own size."""

from dataclasses import dataclass

import numpy as np

from vidsg_core import boxes
from vidsg_core.arrays import Table
from vidsg_vision.actions.subjects import Subjects

PACE_REACH_S = 1.0
RISE_REACH_S = 1.5
BOTTOM_EDGE = 0.97


@dataclass
class Movement(Table):
    known: np.ndarray  # [N], whether the subject was seen at another time nearby; never in a picture
    speed: np.ndarray  # [N], sizes a second, across the frame or towards the camera
    rise: np.ndarray  # [N], of the head, from before to after
    lift: np.ndarray  # [N], of the feet likewise
    narrowing: np.ndarray  # [N], the log of how much narrower the box became
    bounce: np.ndarray  # [N], how far the whole body strays up and down from its path
    upright: np.ndarray  # [N], the log of height over width


def movement_of(subjects: Subjects) -> Movement:
    found = subjects.steady_boxes
    sizes = boxes.sizes(found) + 1e-3
    size = subjects.around(sizes.max(axis=1), RISE_REACH_S)

    def change(values: np.ndarray, reach_s: float) -> np.ndarray:
        before, after = subjects.before_and_after(values, reach_s)
        return after - before

    elapsed_s = change(subjects.times_s - subjects.times_s[:1], PACE_REACH_S)
    edges = change(found, PACE_REACH_S) / size[:, None]
    # An arm that reaches out moves one side of the box. Someone who goes somewhere moves both.
    across = shared(edges[:, 0], edges[:, 2])
    nearer = shared(*change(np.log(sizes), PACE_REACH_S).T)
    strays = (found - subjects.around(found, PACE_REACH_S)) / size[:, None]
    ends = change(found, RISE_REACH_S) / size[:, None]
    # Where the frame cuts the legs off, the box's lower edge says nothing of the feet.
    feet_shown = subjects.peak(subjects.boxes[:, 3], -RISE_REACH_S, RISE_REACH_S) < BOTTOM_EDGE
    return Movement(
        known=elapsed_s > 0,
        speed=np.hypot(across, nearer) / np.maximum(elapsed_s, 1e-3),
        rise=-ends[:, 1],
        lift=-ends[:, 3] * feet_shown,
        narrowing=-change(np.log(sizes[:, 0]), RISE_REACH_S),
        bounce=subjects.around(np.abs(shared(strays[:, 1], strays[:, 3])), PACE_REACH_S),
        upright=np.log(sizes[:, 1] / sizes[:, 0]),
    )


def shared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """As much as both went in the same direction."""
    return np.where(a * b > 0, np.sign(a) * np.minimum(np.abs(a), np.abs(b)), 0)
