"""What every kind of team needs: labelled rows, the user's names, and a softmax."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.compiled import bare_kernel

Execute = Callable[[Sequence[Any], np.ndarray], np.ndarray]
"""Runs programs on rows, and returns their outputs: (programs, rows)."""


@dataclass
class Legend:
    """What ties a team to the user's own names and tables.

    Attributes:
        iset: Names the inputs.
        classes: The classes' labels, by number.
        scalings: How each input is computed from its column, for a team of Gaussians.
        categories: The text of each category that a team of rules names, by its fingerprint.
        preprocessor: An estimator's way from tables to inputs. With one, the team takes tables as
            the estimator does, and predicts labels.
        preface: What the print says first, such as what else has a say in a prediction.
    """

    iset: lgp.InstructionSet
    classes: Sequence[Any] = ()
    scalings: Sequence[str] = ()
    categories: dict[float, str] = field(default_factory=dict)
    preprocessor: Any = None
    preface: str = field(default="", init=False)


def require_labelled(X: np.ndarray, y: np.ndarray) -> None:
    """Raise unless `X` is a matrix of rows, and `y` has the number of a class for each."""
    if X.ndim != 2 or y.shape != X.shape[:1] or not len(y):
        raise ValueError(f"need rows and a class for each: X is {X.shape}, y {y.shape}")
    if y.dtype.kind not in "iub" or y.min() < 0:
        raise ValueError("y must number the classes from 0; CMGPClassifier takes any labels")


def labels_of(numbers: np.ndarray, legend: Legend | None) -> np.ndarray:
    """Return the user's labels for class numbers, if the team came from an estimator."""
    return (
        legend.preprocessor.classes.decode(numbers) if legend and legend.preprocessor else numbers
    )


def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn scores (classes, rows) into probabilities (rows, classes), and each row's highest."""
    votes, highest = np.empty(scores.shape[::-1]), np.empty(scores.shape[1])
    _normalise(scores, votes, highest)
    return votes, highest


@bare_kernel
def _normalise(scores: np.ndarray, votes: np.ndarray, highest: np.ndarray) -> None:
    # Row by row: the order of `ndarray.sum` depends on how many rows there are.
    for i in range(len(votes)):
        best, total = -np.inf, 0.0
        for label in range(len(scores)):
            best = max(best, scores[label, i])
        for label in range(len(scores)):
            votes[i, label] = np.exp(scores[label, i] - best)
            total += votes[i, label]
        for label in range(len(scores)):
            votes[i, label] /= total
        highest[i] = 1 / total
