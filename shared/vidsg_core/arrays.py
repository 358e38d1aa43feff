"""Records kept as parallel arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np


@dataclass
class Table:
    """A dataclass whose fields are arrays with one row per record."""

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(**{name: np.concatenate([getattr(table, name) for table in tables]) for name in names})


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def best_of_each(groups: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Row numbers of the `count` highest scores of each group, by group and then best first."""
    order = np.lexsort((-scores, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[ranks < count]


def group_maximum(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the largest of the non-negative values in its group."""
    _, members = np.unique(groups, return_inverse=True)
    largest = np.zeros(len(values), values.dtype)
    np.maximum.at(largest, members, values)
    return largest[members]
