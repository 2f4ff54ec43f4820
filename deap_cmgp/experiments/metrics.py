"""Scores of predictions and of alarms. A row whose label is None or NaN is never scored."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_cmgp.stream import Alarm


@dataclass(frozen=True)
class ClassScore:
    """How one class fared. A rate with nothing to divide by is None.

    Attributes:
        recall: The share of its `rows` that were found.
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
    codes, classes = pd.factorize(np.append(labels[scored], predictions[scored]))
    true, predicted = np.split(codes, 2)
    groups = true, true[true == predicted], predicted[(true != predicted) & (predicted >= 0)]
    counts = (np.bincount(group, minlength=len(classes)).tolist() for group in groups)
    scores = []
    for label, rows, hits, false in zip(classes, *counts, strict=True):
        recall, precision = _ratio(hits, rows), _ratio(hits, hits + false)
        rate = _ratio(false, len(true) - rows)
        scores.append(ClassScore(label, rows, recall, precision, false, rate))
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


@dataclass(frozen=True)
class DetectorScore:
    """For each change, the rows until its alarm, or None; and the number of other alarms."""

    delays: list[int | None]
    false_alarms: int

    @property
    def misses(self) -> int:
        """How many changes had no alarm."""
        return self.delays.count(None)

    @property
    def mean_delay(self) -> float | None:
        """The mean delay of the changes that had one."""
        found = [delay for delay in self.delays if delay is not None]
        return fmean(found) if found else None


def score_alarms(
    alarms: Iterable[Alarm | int], changes: Iterable[int], within: int = 1000
) -> DetectorScore:
    """Give each change its first alarm, if that comes `within` so many rows and before the next.

    Every other alarm is false, a second one for the same change included.

    Args:
        alarms: The alarms, or their row numbers.
        changes: The row numbers at which the stream changed.
        within: The longest delay, in rows, that counts as a detection.

    >>> score_alarms([40, 130, 160], changes=[100, 500])
    DetectorScore(delays=[30, None], false_alarms=2)
    """
    starts = sorted(set(changes))
    delays: list[int | None] = [None] * len(starts)
    false_alarms = 0
    for row in sorted(alarm.row if isinstance(alarm, Alarm) else int(alarm) for alarm in alarms):
        latest = bisect_right(starts, row) - 1
        if latest >= 0 and delays[latest] is None and row - starts[latest] <= within:
            delays[latest] = row - starts[latest]
        else:
            false_alarms += 1
    return DetectorScore(delays, false_alarms)


def _paired(labels: ArrayLike, predictions: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    labels, predictions = np.asarray(labels, dtype=object), np.asarray(predictions, dtype=object)
    if labels.ndim != 1 or labels.shape != predictions.shape:
        raise ValueError(
            "expected one prediction for each label, "
            f"got shapes {predictions.shape} and {labels.shape}"
        )
    return labels, predictions


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
