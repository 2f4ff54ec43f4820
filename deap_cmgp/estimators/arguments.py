"""Checks of what users pass to an estimator, with errors that name the cause."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter


def whole_number(name: str, value: Any, least: int) -> int:
    """Return `value` if it is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)


def share(name: str, value: Any) -> float:
    """Return `value` if it is a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a share from 0 to 1, such as 0.05, got {value!r}")
    return float(value)


def positive(name: str, value: Any) -> float:
    """Return `value` if it is a finite number above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0, got {value!r}")
    return float(value)


def row_weights(sample_weight: Any, n_rows: int, estimator: Any = None) -> np.ndarray:
    """Return a weight of 0 or more for each row, which `estimator` can use. None gives each 1."""
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"sample_weight must hold a number of 0 or more for each of {n_rows} rows")
    is_plain = estimator is None or np.isin(weights, (0, 1)).all()
    if not is_plain and not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(f"{type(estimator).__name__} takes no sample_weight, so give only 0 or 1")
    return weights


def named(name: str, value: Any, choices: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    """Return the function that `value` is, or names."""
    if callable(value):
        return value
    if not isinstance(value, str) or value not in choices:
        options = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {options}, or a function; got {value!r}")
    return choices[value]


def row_numbers(rows: Any, seen: int) -> list[int]:
    """Return `rows` as a list, if they are all numbers of rows that have been seen."""
    numbers = np.asarray(rows)
    if numbers.ndim != 1 or (len(numbers) and numbers.dtype.kind not in "iu"):
        raise ValueError(f"rows must be a list of row numbers or a table, got {rows!r:.80}")
    if len(strays := numbers[(numbers < 0) | (numbers >= seen)]):
        raise ValueError(f"there is no row {strays[0]}: {seen} rows have been seen")
    return numbers.tolist()


def labels_for(rows: Any, labels: Any) -> Any:
    """Return a label or a gap for each of `rows`, if no row is given two."""
    if isinstance(labels, Mapping):
        return [labels.get(row) for row in rows]
    if not np.iterable(labels) or isinstance(labels, str):
        raise ValueError(f"need a label for each of {len(rows)} row(s), but got {labels!r:.80}")
    if isinstance(labels, pd.Series) and labels.index.is_unique and set(labels.index) == set(rows):
        return labels.loc[rows]
    labels = labels if hasattr(labels, "__len__") else list(labels)
    if len(set(rows)) < len(rows):
        given: dict[int, Any] = {}
        for row, label in zip(rows, labels, strict=False):
            if pd.notna(label) and label != "" and given.setdefault(row, label) != label:
                raise ValueError(f"row {row} is given two different labels")
    return labels
