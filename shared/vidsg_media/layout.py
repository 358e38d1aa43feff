"""Where labels and arrows go, so that they cover neither each other nor the things they are about."""

from collections.abc import Hashable
from itertools import product

import numpy as np

from vidsg_core.boxes import area, centres, intersection, sizes

Rect = np.ndarray  # x1, y1, x2, y2 in pixels

_BENDS = (0.8, 2, 3.5, 5.5, 8, 11)  # of an arrow from the straight line, in label heights
_LABEL_STOPS = (0.5, 0.35, 0.65)  # along an arrow
_STEPS = np.linspace(0, 1, 41)[:, None]
# Costs, in units of one label wholly covered by another.
_OBJECT_COST, _LINE_COST, _RANK_COST, _MOVE_COST = 1.2, 0.04, 0.002, 0.12


class Layout:
    """Places things one by one, each where it costs least. A choice sticks from frame to frame."""

    def __init__(self, size: tuple[int, int], label_height_px: float) -> None:
        self._size, self._label_height_px = np.array(size, float), label_height_px
        self._choices: dict[Hashable, int] = {}
        self.start_frame([])

    def start_frame(self, boxes: list[Rect]) -> None:
        self._earlier_choices, self._choices = self._choices, {}
        self._boxes = np.reshape(boxes, (-1, 4))
        self._labels = np.empty((0, 4))
        self._line_points = np.empty((0, 2))

    def place_tag(self, key: Hashable, box: Rect, size: tuple[int, int]) -> Rect:
        """At a corner of its box: outside if there is room, above if possible."""
        (x1, y1, x2, y2), (width, height) = box, size
        corners = [(x, y) for x in (x1, x2 - width) for y in (y1 - height, y1, y2, y2 - height)]
        corners += [(x1, y1 - 2 * height), (x1, y2 + height)]  # beyond another box's tag
        rects = self._rects(np.array(corners), size)
        return rects[self._choose(key, rects, 5 * _RANK_COST * np.arange(len(rects)))]

    def place_arrow(self, key: Hashable, source: Rect, target: Rect, size: tuple[int, int]) -> tuple[np.ndarray, Rect]:
        """A curve [N, 2] from one box to another, and the place of its label on it."""
        height = self._label_height_px
        start, end = _anchor(source, target, height), _anchor(target, source, height)
        if np.linalg.norm(end - start) < 3 * height:  # too short to show a direction
            start, end = (start + end) / 2 + np.outer((-1.5, 1.5), _direction(end - start)) * height
        normal = _direction(end - start)[::-1] * (1, -1)
        controls = [(start + end) / 2 + 2 * side * bend * height * normal for bend, side in product(_BENDS, (1, -1))]
        curves = np.stack(
            [(1 - _STEPS) ** 2 * start + 2 * _STEPS * (1 - _STEPS) * c + _STEPS**2 * end for c in controls]
        )
        stops = [round(stop * (len(_STEPS) - 1)) for stop in _LABEL_STOPS]
        rects = self._rects(curves[:, stops].reshape(-1, 2) - np.divide(size, 2), size)  # [curves x stops, 4]
        outside = ((curves < 0) | (curves > self._size)).any(-1).mean(-1)  # [curves]
        crossings = np.array([_inside(curve, self._labels).sum() for curve in curves])
        hidden_ends = _inside(np.stack([start, end]), rects + height * np.array([-1, -1, 1, 1])).sum(-1)
        costs = np.repeat(3 * outside + _LINE_COST * crossings, len(stops)) + 0.5 * hidden_ends
        choice = self._choose(key, rects, costs + 4 * _RANK_COST * np.arange(len(rects)))
        curve = _stop_short(
            curves[choice // len(stops)],
            min(source, target, key=lambda box: float(area(box))),
            rects[choice],
        )
        self._line_points = np.concatenate([self._line_points, curve, np.repeat(curve[-2:], 4, axis=0)])
        return curve, rects[choice]

    def _rects(self, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        corners = np.maximum(0, np.minimum(corners, self._size - size))
        return np.hstack([corners, corners + size])

    def _choose(self, key: Hashable, rects: np.ndarray, costs: np.ndarray) -> int:
        covered = intersection(rects[:, None], self._labels) / area(rects)[:, None]
        costs = costs + (2 * covered + 0.5 * (covered > 0)).sum(-1)
        costs += _OBJECT_COST * (intersection(rects[:, None], self._boxes) / (area(self._boxes) + 1)).sum(-1)
        costs += _LINE_COST * _inside(self._line_points, rects).sum(-1)
        if key in self._earlier_choices:
            costs[self._earlier_choices[key]] -= _MOVE_COST
        choice = self._choices[key] = int(costs.argmin())
        self._labels = np.concatenate([self._labels, rects[choice : choice + 1]])
        return choice


def _anchor(box: Rect, other: Rect, margin_px: float) -> np.ndarray:
    """Where an arrow touches a box: its centre or, in the larger box, a point clear of the other."""
    centre, other_centre = centres(box), centres(other)
    if area(box) <= area(other):
        return centre
    reach = sizes(box) / 4
    shortfall = np.linalg.norm(sizes(other)) / 2 + 3 * margin_px - np.linalg.norm(centre - other_centre)
    return centre + np.clip(max(0, shortfall) * _direction(centre - other_centre), -reach, reach)


def _stop_short(curve: np.ndarray, box: Rect, label: Rect) -> np.ndarray:
    """End the curve just inside a small box, to leave the thing in view, unless that is under the label."""
    outside = np.flatnonzero(~_inside(curve, box[None])[0])
    if len(outside) < len(curve) / 2:
        return curve
    shorter = curve[max(0, outside[0] - 2) : outside[-1] + 3]
    return curve if _inside(shorter[[0, 3, -4, -1]], label[None]).any() else shorter


def _direction(vector: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vector)
    return vector / length if length else np.array([0.0, 1.0])


def _inside(points: np.ndarray, rects: np.ndarray) -> np.ndarray:
    """[P, 2], [R, 4] -> [R, P]"""
    within = (points >= rects[:, None, :2]) & (points <= rects[:, None, 2:])
    return within[..., 0] & within[..., 1]
