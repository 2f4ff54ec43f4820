"""Scores of predictions against labels. A row whose label is None or NaN is never scored."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import multilabel_confusion_matrix


@dataclass(frozen=True)
class ClassScore:
    """How one class fared. A rate with nothing to divide by is None.

    Attributes:
        label: The class.
        rows: How many rows it has.
        recall: The share of those that were found.
        precision: The share of the rows given this class that have it.
        false_positives: How many other rows were given it.
        false_positive_rate: Their share of all the other rows.
    """

    label: Any
    rows: int
    recall: float | None
    precision: float | None
    false_positives: int
    false_positive_rate: float | None


def class_scores(labels: ArrayLike, predictions: ArrayLike) -> list[ClassScore]:
    """Score each class that is present or predicted, the most frequent first.

    Args:
        labels: Each row's true class.
        predictions: Each row's predicted class.

    >>> a, b = class_scores(["a", "a", "b"], ["a", "b", "b"])
    >>> a.recall, b.precision, b.false_positives
    (0.5, 0.5, 1)
    """
    labels, predictions = _paired(labels, predictions)
    scored = pd.notna(labels)
    if not scored.any():
        return []
    # Numbered, since scikit-learn refuses classes of mixed types.
    codes, classes = pd.factorize(np.append(labels[scored], predictions[scored]))
    matrices = multilabel_confusion_matrix(*codes.reshape(2, -1), labels=range(len(classes)))
    scores = [
        ClassScore(label, tp + fn, _ratio(tp, fn), _ratio(tp, fp), fp, _ratio(fp, tn))
        for label, ((tn, fp), (fn, tp)) in zip(classes, matrices.tolist(), strict=True)
    ]
    return sorted(scores, key=lambda score: (-score.rows, str(score.label)))


def detection_rate(labels: ArrayLike, predictions: ArrayLike) -> float | None:
    """The mean recall over the classes present, or None if no row has a label.

    Args:
        labels: Each row's true class.
        predictions: Each row's predicted class.

    >>> detection_rate(["a", "a", "b", None], ["a", "b", "b", "b"])
    0.75
    """
    recalls = [each.recall for each in class_scores(labels, predictions) if each.recall is not None]
    return fmean(recalls) if recalls else None


def rolling_detection_rate(
    labels: ArrayLike, predictions: ArrayLike, window: int, step: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The detection rate of the last `window` rows, every `step` rows and at the stream's end.

    Returns the number of rows seen at each point, and the rate there (NaN without labels).

    Args:
        labels: Each row's true class.
        predictions: Each row's predicted class.
        window: The number of rows that each rate covers.
        step: The number of rows between two rates.

    >>> rolling_detection_rate(list("abab"), list("abbb"), window=2)
    (array([2, 3, 4]), array([1. , 0.5, 0.5]))
    """
    if min(window, step) < 1:
        raise ValueError(f"window and step must be at least 1, not {window} and {step}")
    labels, predictions = _paired(labels, predictions)
    stops = np.append(np.arange(window, len(labels), step), len(labels))
    windows = [slice(max(stop - window, 0), stop) for stop in stops]
    rates = [detection_rate(labels[rows], predictions[rows]) for rows in windows]
    return stops, np.array(rates, dtype=float)


def _paired(labels: ArrayLike, predictions: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    labels, predictions = np.asarray(labels, dtype=object), np.asarray(predictions, dtype=object)
    if labels.ndim != 1 or labels.shape != predictions.shape:
        raise ValueError(
            "expected one prediction for each label, "
            f"got shapes {predictions.shape} and {labels.shape}"
        )
    return labels, predictions


def _ratio(part: int, rest: int) -> float | None:
    return part / (part + rest) if part + rest else None
