"""The training set of a stream."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

NO_ROW = -1


@dataclass
class Examples:
    """Labelled rows. Each field has one entry for each.

    Attributes:
        X: The rows as they arrived.
        y: Their classes, numbered from 0.
        rows: Their numbers in the stream, or `NO_ROW` for those from elsewhere.
        ages: 1 on arrival, and greater after each merge.
        arrivals: How many rows the stream had had when each label came.
        weights: How much each counts.
        held_out: Whether each is kept from the learner, to set a false-positive rate by.
    """

    X: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    ages: np.ndarray
    arrivals: np.ndarray
    weights: np.ndarray
    held_out: np.ndarray

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, rows: ArrayLike | None = None) -> "Examples":
        """Return new examples, of age 1 and weight 1.

        Args:
            X: Cells as numbers, of shape (rows, columns).
            y: Their classes.
            rows: Their numbers in the stream, if they have any.
        """
        labels, matrix = np.array(y, np.int64), np.array(X, np.float64)
        if matrix.ndim != 2 or labels.shape != matrix.shape[:1]:
            raise ValueError(f"need a class for each row: X is {matrix.shape}, y {labels.shape}")
        n = len(labels)
        numbers = np.full(n, NO_ROW) if rows is None else np.array(rows, np.int64)
        ages, arrivals = np.ones(n, np.int64), np.zeros(n, np.int64)
        return cls(matrix, labels, numbers, ages, arrivals, np.ones(n), np.zeros(n, bool))

    @property
    def training_weights(self) -> np.ndarray:
        """How much each counts in training."""
        return self.weights * ~self.held_out

    @property
    def times(self) -> np.ndarray:
        """Each one's place in the stream: its number, or without one, when its label came."""
        return np.where(self.rows == NO_ROW, self.arrivals, self.rows)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, chosen: Any) -> "Examples":
        return Examples(*[values[chosen] for values in _arrays(self)])

    def thinned(self, size: int) -> "Examples":
        """Return about `size` evenly spaced examples, with rare classes favoured.

        Args:
            size: How many to keep.
        """
        if len(self) <= size:
            return self
        counts, kept = np.bincount(self.y), []
        least = size // (4 * int(np.count_nonzero(counts)))
        for label, count in enumerate(counts.tolist()):
            share: int = min(count, max(1, least, count * size // len(self)))
            members = np.flatnonzero(self.y == label)
            kept.append(members[np.linspace(0, count - 1, share, dtype=int)])
        return self[np.sort(np.concatenate(kept))]

    def __add__(self, other: "Examples") -> "Examples":
        pairs = zip(_arrays(self), _arrays(other), strict=True)
        return Examples(*map(np.concatenate, pairs))


_arrays = attrgetter(*(field.name for field in fields(Examples)))
