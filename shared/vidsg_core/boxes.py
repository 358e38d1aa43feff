"""Geometry of boxes [..., 4] as x1, y1, x2, y2. Everything broadcasts."""

from functools import cache

import numpy as np

TINY = 1e-9


def sizes(boxes: np.ndarray) -> np.ndarray:
    """Width and height [..., 2]."""
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0)


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def area(boxes: np.ndarray) -> np.ndarray:
    extent = sizes(boxes)
    return extent[..., 0] * extent[..., 1]


def from_centres(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def scaled(boxes: np.ndarray, factor: float) -> np.ndarray:
    return from_centres(centres(boxes), sizes(boxes) * factor)


def hull(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.concatenate([np.minimum(a[..., :2], b[..., :2]), np.maximum(a[..., 2:], b[..., 2:])], axis=-1)


def intersection(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared + TINY)


def generalised_iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From 1 for equal boxes down to -1 for small ones far apart."""
    shared = intersection(a, b)
    union, enclosing = area(a) + area(b) - shared + TINY, area(hull(a, b)) + TINY
    return shared / union - (enclosing - union) / enclosing


def covered(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share of `a` that lies inside `b`."""
    return intersection(a, b) / (area(a) + TINY)


def gap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The shortest distance between the two; 0 where they touch."""
    apart = np.maximum(np.maximum(a[..., :2] - b[..., 2:], b[..., :2] - a[..., 2:]), 0)
    return np.hypot(apart[..., 0], apart[..., 1])


@cache
def grid_boxes(rows: int, columns: int) -> np.ndarray:
    """The cells [rows * columns, 4] of a grid over the unit square, row by row."""
    y, x = np.divmod(np.arange(rows * columns), columns)
    return np.stack([x / columns, y / rows, (x + 1) / columns, (y + 1) / rows], axis=1).astype(np.float32)


def suppress(duplicates: np.ndarray) -> np.ndarray:
    """Greedy suppression: which to keep [N] of things sorted best first, given which are the same [N, N]."""
    kept = np.ones(len(duplicates), bool)
    later_copies = np.triu(duplicates, 1)
    for index in np.flatnonzero(later_copies.any(axis=1)):
        if kept[index]:
            kept &= ~later_copies[index]
    return kept
