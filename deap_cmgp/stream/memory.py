"""The training set of a stream."""

from collections import defaultdict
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
        trust: How far each label is still believed, from 0 to 1.
        weights: Each one's trust, or less if it has faded.
        sample_weights: How much the user said that each counts. No operator changes them.
        held_out: Whether each is kept from the learner, to set a false-positive rate by.
    """

    X: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    ages: np.ndarray
    trust: np.ndarray
    weights: np.ndarray
    sample_weights: np.ndarray
    held_out: np.ndarray

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, rows: ArrayLike | None = None) -> "Examples":
        """Return new examples, of age 1 and fully trusted.

        Args:
            X: The rows.
            y: Their classes.
            rows: Their numbers in the stream, if they have any.
        """
        labels, matrix = np.array(y, np.int64), np.array(X, np.float64)
        if matrix.ndim != 2 or labels.shape != matrix.shape[:1]:
            raise ValueError(f"need a class for each row: X is {matrix.shape}, y {labels.shape}")
        n = len(labels)
        numbers = np.full(n, NO_ROW) if rows is None else np.array(rows, np.int64)
        trust, weights, own = np.ones((3, n))
        return cls(
            matrix, labels, numbers, np.ones(n, np.int64), trust, weights, own, np.zeros(n, bool)
        )

    @property
    def training_weights(self) -> np.ndarray:
        """How much each counts in training."""
        return self.weights * self.sample_weights * ~self.held_out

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
            kept.append(
                np.flatnonzero(self.y == label)[np.linspace(0, count - 1, share, dtype=int)]
            )
        return self[np.sort(np.concatenate(kept))]

    def contradicted_by(self, new: "Examples") -> np.ndarray:
        """Mark, for each of `new`, the last example that has its cells and another label.

        Args:
            new: Newly labelled examples.
        """
        twins: dict[bytes, dict[int, list[int]]] = defaultdict(dict)  # By cells, then by class.
        for i, (x, label) in enumerate(zip(self.X, self.y.tolist(), strict=True)):
            twins[as_key(x)].setdefault(label, []).append(i)
        marked = np.zeros(len(self), bool)
        for x, label in zip(new.X, new.y.tolist(), strict=True):
            if others := [rows for own, rows in twins[as_key(x)].items() if rows and own != label]:
                marked[max(others, key=lambda rows: rows[-1]).pop()] = True
        return marked

    def __add__(self, other: "Examples") -> "Examples":
        pairs = zip(_arrays(self), _arrays(other), strict=True)
        return Examples(*map(np.concatenate, pairs))


_arrays = attrgetter(*(field.name for field in fields(Examples)))


def as_key(x: np.ndarray) -> bytes:
    """Return a row as bytes that are equal when its cells are, gaps included."""
    return np.where(np.isnan(x), np.nan, x + 0.0).astype("<f8").tobytes()  # -0.0 + 0.0 is 0.0.
