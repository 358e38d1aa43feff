"""How well two boxes [P, 4] fit a thing being on, in, under, above or beside a place. Each fit [P] is from 0 to 1."""

from collections.abc import Callable

import numpy as np

from vidsg_core import boxes


def _ramp(values: np.ndarray, none: float, full: float) -> np.ndarray:
    return np.clip((values - none) / (full - none), 0, 1)


def _shared_width(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """As a share of the thing's."""
    return (np.minimum(thing[:, 2], place[:, 2]) - np.maximum(thing[:, 0], place[:, 0])) / _sides(thing)[0]


def _sides(box: np.ndarray) -> np.ndarray:
    return boxes.sizes(box).T + boxes.TINY


def _depth(y: np.ndarray, place: np.ndarray) -> np.ndarray:
    """0 at the place's top edge, and 1 at its bottom."""
    return (y - place[:, 1]) / _sides(place)[1]


def _smaller(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    return _ramp(boxes.area(thing) / (boxes.area(place) + boxes.TINY), 1.1, 0.8)


def on_surface(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Its base is anywhere on the place, as on a plate or a bed."""
    base = _depth(thing[:, 3], place)
    over = _ramp(_shared_width(thing, place), 0.6, 0.85)
    return over * _ramp(base, 0, 0.2) * _ramp(base, 1.1, 1) * _smaller(thing, place)


def on_top(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Its base is on the upper part of something with legs, or anywhere on a top that the frame cuts off."""
    base = _depth(thing[:, 3], place)
    high_enough = np.where(
        (place[:, 3] > 0.95) & (_sides(place)[0] > 0.6), _ramp(base, 1.15, 1.05), _ramp(base, 0.95, 0.7)
    )
    return (
        _ramp(_shared_width(thing, place), 0.6, 0.9) * _ramp(base, -0.05, 0.05) * high_enough * _smaller(thing, place)
    )


def on_ground(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    base = _depth(thing[:, 3], place)
    return _ramp(_shared_width(thing, place), 0.4, 0.8) * _ramp(base, -0.05, 0.05) * _ramp(base, 1.1, 1)


def across(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """It lies partly over something about its own size."""
    shared = np.maximum(boxes.covered(thing, place), boxes.covered(place, thing))
    return _ramp(shared, 0.1, 0.25) * _ramp(_depth(thing[:, 3], place), 1.2, 1)


def inside(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    return _ramp(boxes.covered(thing, place), 0.6, 0.85) * _smaller(thing, place)


def sticking_out(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Its lower end is inside."""
    base = _depth(thing[:, 3], place)
    across_opening = np.maximum(_shared_width(thing, place), _shared_width(place, thing))
    return _ramp(across_opening, 0.3, 0.6) * _ramp(base, -0.05, 0.1) * _ramp(base, 1, 0.85)


def above(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    base = _depth(thing[:, 3], place)
    return _ramp(_shared_width(thing, place), 0.5, 0.8) * _ramp(base, 0.2, 0.05) * _ramp(base, -1.2, -0.7)


def under(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """It is among the legs of a place whose legs are in view."""
    low = _ramp(_depth(thing[:, 1], place), 0.2, 0.4) * _ramp(_depth(thing[:, 3], place), 1.15, 1)
    return _ramp(_shared_width(thing, place), 0.8, 1) * low * (place[:, 3] < 0.95)


def beside(thing: np.ndarray, place: np.ndarray) -> np.ndarray:
    """They stand near each other, at one level."""
    width, height = np.maximum(_sides(thing), _sides(place))
    gap = np.maximum(thing[:, 0] - place[:, 2], place[:, 0] - thing[:, 2]) / width
    level = _ramp(np.abs(thing[:, 3] - place[:, 3]) / height, 0.7, 0.4)
    return _ramp(gap, 0.5, 0.2) * _ramp(_shared_width(thing, place), 0.6, 0.3) * level


LAYOUTS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    layout.__name__: layout
    for layout in (on_surface, on_top, on_ground, across, inside, sticking_out, above, under, beside)
}
