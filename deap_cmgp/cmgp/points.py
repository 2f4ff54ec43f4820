"""Labelled rows: the training set, and the point population that is drawn from it."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.common.teams import require_labelled


@dataclass
class Points:
    """Rows `X`, of shape (rows, inputs), with their classes `y`, which are numbered from 0."""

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
            *parts: Points with the same inputs.
        """
        return Points(np.concatenate([p.X for p in parts]), np.concatenate([p.y for p in parts]))


class TrainingSet(Points):
    """Points indexed by class, so that a sample costs the same however many there are.

    Args:
        X: Numbers, of shape (rows, inputs).
        y: Their classes, numbered from 0.
        weights: How much each row counts. The default is 1.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> None:
        super().__init__(np.asarray(X, np.float32), np.asarray(y))
        require_labelled(self.X, self.y)
        if not np.isfinite(self.X).all():
            raise ValueError("X must be finite; CMGPClassifier takes gaps")
        self.y = self.y.astype(np.int64)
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
            size: How many to draw, with replacement.
            rng: The source of random numbers.
        """
        # One random offset into each of `size` equal slices of the roulette wheel.
        wheel = self._wheels[label]
        offsets = np.frombuffer(rng.randbytes(4 * size), "<u4") / 2**32
        spins = (np.arange(size) + offsets) * (wheel[-1] / size)
        return self.members[label][np.searchsorted(wheel, spins).clip(max=len(wheel) - 1)]


def per_class(size: int, n_classes: int) -> int:
    """Return `size`, or less past 20 classes, so that their total stops growing.

    Every program runs on every point: otherwise the work would grow as the square of the classes.

    Args:
        size: What a class would get.
        n_classes: How many classes there are.

    >>> per_class(50, 20), per_class(50, 100), per_class(50, 1000)
    (50, 10, 2)
    """
    return min(size, max(2, size * 20 // n_classes))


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
