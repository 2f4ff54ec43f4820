"""One class's part of the problem, while the other classes' scores stay as they are."""

import random
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Any

import numpy as np

from deap_cmgp.cmgp.rules import scanning
from deap_cmgp.cmgp.rules.logistic import to_probabilities
from deap_cmgp.cmgp.rules.model import Score
from deap_cmgp.cmgp.rules.rows import Rows

SURE = 0.05  # A row whose probability is nearer than this to the truth may be left out.
LEAST_CHANCE = 0.15  # Of being drawn, for a row that the team is sure of.


@dataclass
class Task:
    """Rows on which one class's score is to be improved: a logistic problem of two classes.

    Attributes:
        rows: The cells.
        y: Their classes.
        label: The class whose score it is.
        weights: Each row's weight in the loss.
        offsets: The logarithm of the other classes' summed odds.
        scores: The class's own score now.
        texts: For each column of categories, the categories, and each row's index among them.
        in_class: 1 for a row of the class, and 0 for any other.
        probabilities: The class's probability on each row.
        loss: The summed log loss.
    """

    rows: Rows
    y: np.ndarray
    label: int
    weights: np.ndarray
    offsets: np.ndarray
    scores: np.ndarray
    texts: dict[int, tuple[np.ndarray, np.ndarray]]

    def __post_init__(self) -> None:
        self.in_class = (self.y == self.label).astype(float)
        self.probabilities = np.subtract(self.scores, self.offsets, dtype=float)
        self.loss = to_probabilities(self.probabilities, self.in_class, self.weights)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def X(self) -> np.ndarray:
        """The cells, as a matrix."""
        return self.rows.X

    @cached_property
    def residuals(self) -> np.ndarray:
        """How fast the loss falls as each row's score rises."""
        return self.weights * (self.in_class - self.probabilities)

    @cached_property
    def curvatures(self) -> np.ndarray:
        """How fast that rate falls in turn. It is never 0."""
        return self.weights * (self.probabilities * (1 - self.probabilities) + 1e-12)

    @cached_property
    def evidence(self) -> float:
        """The loss of a score that knows only how common the class is."""
        return guessing_loss(self.weights, self.y == self.label)

    @cached_property
    def column_gains(self) -> list[float]:
        """What the best band or edge of each column would gain."""
        return self.best_intervals(self.rows.columns)[:, 0].tolist()

    def best_intervals(self, values: np.ndarray) -> np.ndarray:
        """Return the best interval of each of some numbers, as `scanning.best_intervals` has it.

        Args:
            values: Of shape (numbers, rows).
        """
        bins = scanning.binned(np.ascontiguousarray(values, float), self.probes)
        test = np.ones((1, len(self))), np.zeros(1), self.residuals, self.curvatures
        return scanning.best_intervals(bins, *test, 1.0)[0]

    @cached_property
    def probes(self) -> np.ndarray:
        """The rows whose values are tried as ends."""
        return scanning.probe_rows(self.residuals)

    def under(self, score: Score) -> "Task":
        """Return the task as it would be if the class had `score`.

        Args:
            score: One class's score.
        """
        scores = score.total(self.rows)
        return Task(self.rows, self.y, self.label, self.weights, self.offsets, scores, self.texts)

    def drawn(self, chances: np.ndarray, rng: Any) -> "Task":
        """Return some of the rows, each weighted for those that it stands for.

        Args:
            chances: Each row's chance of being drawn.
            rng: The source of random numbers.
        """
        # Evenly spaced pointers from one random start keep the sample's size steady.
        passed = np.floor(chances.cumsum() + rng.random())
        passed[1:] -= passed[:-1].copy()
        (kept,) = passed.nonzero()
        return Task(
            Rows(self.X.take(kept, 0), self.rows.execute),
            self.y[kept],
            self.label,
            self.weights[kept] / chances[kept],
            self.offsets[kept],
            self.scores[kept],
            {column: (keys, codes[kept]) for column, (keys, codes) in self.texts.items()},
        )


def guessing_loss(weights: np.ndarray, in_class: np.ndarray) -> float:
    """Return the log loss of giving every row the class's share of the weights."""
    totals = np.bincount(in_class, weights).tolist()
    return sum(total * log(sum(totals) / total) for total in totals if total > 0)


def sampleDoubtful(task: Task, *, size: int = 2000, rng: Any = random) -> Task:
    """Draw the point population: the rows that the team is unsure of, and a few of the others.

    Args:
        task: All the rows.
        size: About the most rows to draw. A task with a quarter as many is taken whole.
        rng: Draws them.
    """
    if 4 * len(task) <= size:
        return task
    doubts = np.abs(task.residuals)
    chances = (doubts / SURE).clip(LEAST_CHANCE, 1)
    if (excess := chances.sum() / size) > 1:
        chances = (doubts * size / (doubts.sum() or 1)).clip(LEAST_CHANCE / excess, 1)
    return task.drawn(chances, rng)
