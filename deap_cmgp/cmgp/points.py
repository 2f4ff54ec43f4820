"""Labelled rows: the training set, and the point population that is drawn from it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@dataclass
class Points:
    """Rows `X` with their classes `y`, which are numbered from 0.

    Attributes:
        X: The rows.
        y: Their classes.
    """

    X: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Points":
        return Points(self.X[rows], self.y[rows])

    @staticmethod
    def join(*parts: "Points") -> "Points":
        """Return all the parts' points, in order.

        Args:
            *parts: What to join.
        """
        return Points(np.concatenate([p.X for p in parts]), np.concatenate([p.y for p in parts]))


class TrainingSet(Points):
    """Points indexed by class, so that a sample costs the same however many there are.

    Args:
        X: The rows.
        y: Their classes, numbered from 0.
        weights: How much each row counts. The default is 1.
        as_cells: Whether to keep `X` as the default learner takes it: in double precision, with NaN
            for gaps. Otherwise it must be finite.
        text_columns: The columns whose numbers stand for categories, for the default learner.
        class_weights: The weight of each class's rows, for the default learner. By default, every
            class counts equally.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        as_cells: bool = False,
        text_columns: Sequence[int] = (),
        class_weights: Sequence[float] | None = None,
    ) -> None:
        super().__init__(np.asarray(X, np.float64 if as_cells else np.float32), np.asarray(y))
        if self.X.ndim != 2 or self.y.shape != self.X.shape[:1] or not len(self.y):
            raise ValueError(
                f"need rows and a class for each: X is {self.X.shape}, y {self.y.shape}"
            )
        if self.y.dtype.kind not in "iub" or self.y.min() < 0:
            raise ValueError("y must number the classes from 0; CMGPClassifier takes any labels")
        if not as_cells and not np.isfinite(self.X).all():
            raise ValueError("X must be finite; CMGPClassifier takes gaps")
        self.text_columns, self.class_weights = text_columns, class_weights
        self.y = self.y.astype(np.int64)
        self.prepared: Any = None  # The default learner keeps its own form of the rows here.
        self.weights = np.ones(len(self.y)) if weights is None else np.asarray(weights, float)
        self.n_classes = int(self.y.max()) + 1
        counted = np.where(self.weights > 0, self.y, -1)
        members = ((counted == label).nonzero()[0] for label in range(self.n_classes))
        self.members = {label: rows for label, rows in enumerate(members) if len(rows)}

    @cached_property
    def _wheels(self) -> dict[int, np.ndarray]:
        return {label: np.cumsum(self.weights[rows]) for label, rows in self.members.items()}

    def draw(self, label: int, size: int, rng: Any) -> np.ndarray:
        """Return `size` row numbers of one class, spread evenly over it.

        Args:
            label: The number of a class.
            size: How many.
            rng: The source of random numbers.
        """
        # One random offset into each of `size` equal slices of the roulette wheel.
        wheel = self._wheels[label]
        offsets = np.frombuffer(rng.randbytes(4 * size), "<u4") / 2**32
        spins = (np.arange(size) + offsets) * (wheel[-1] / size)
        return self.members[label][np.searchsorted(wheel, spins).clip(max=len(wheel) - 1)]


def per_class(size: int, n_classes: int, full: int = 20) -> int:
    """Return `size`, or less past `full` classes, so that their total stops growing.

    Every program runs on every point: otherwise the work would grow as the square of the classes.

    Args:
        size: What a class would get.
        n_classes: How many classes there are.
        full: The most classes that get all of it.

    >>> per_class(50, 20), per_class(50, 100), per_class(50, 1000)
    (50, 10, 2)
    """
    return min(size, max(2, size * full // n_classes))


def sampleBalanced(training: TrainingSet, *, size: int = 50, rng: Any = random) -> Points:
    """Draw the point population: `size` points of each class (thesis 3.2, step 1).

    Args:
        training: The rows to draw from.
        size: Points for each class. It is never more than the largest class has.
        rng: Draws them.
    """
    size = min(per_class(size, len(training.members)), max(map(len, training.members.values())))
    rows = [training.draw(label, size, rng) for label in training.members]
    return training[np.concatenate(rows)]
