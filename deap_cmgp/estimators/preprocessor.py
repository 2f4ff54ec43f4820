"""The way from a user's table and labels to a learner's numbers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_cmgp.data import Columns, Encoder
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.stream import UNLABELLED, Examples

FEW_CLASSES = 50
MAX_COPIES = 100_000  # Whole weights that sum to more are taken as any others.


def are_too_varied(n_classes: int, n_rows: int) -> bool:
    """Say whether labels look more like measurements or identifiers than like classes."""
    return n_classes > max(FEW_CLASSES, 4 * n_rows**0.5)


@dataclass
class Preprocessor:
    """A model's columns, inputs and classes."""

    encoder: Any  # An `Encoder` or a `UnitScaler`.
    classes: Classes

    @classmethod
    def of(cls, X: Any) -> "Preprocessor":
        """Return a preprocessor for the columns of `X` that has learned nothing yet."""
        return cls(Encoder(Columns.of(X)), Classes())

    @property
    def columns(self) -> Columns:
        return self.encoder.columns

    def learn(self, rows: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Examples:
        """Learn from labelled rows, as `columns.read` gives them, and number their classes.

        A row that has no label, or no weight, is left out. If all weights are whole numbers, they
        count as copies of their rows. `classes` are labels to know of in advance.
        """
        for size, unit in zip(rows.shape, ("sample(s)", "feature(s)"), strict=True):
            if not size:
                raise ValueError(
                    f"X is empty: found 0 {unit} (shape={rows.shape}) "
                    "while a minimum of 1 is required."
                )
        weights = arguments.row_weights(sample_weight, len(rows))
        if not weights.any():
            raise ValueError("sample_weight must not be zero for all rows")
        if classes is not None:
            self.classes.encode(classes, len(classes))
        known = len(self.classes)
        labels = self.classes.encode(y, len(rows))
        if not (labelled := (labels != UNLABELLED) & (weights > 0)).all():
            if not labelled.any():
                raise ValueError("no row has a label")
            rows, labels, weights = rows[labelled], labels[labelled], weights[labelled]
        if are_too_varied(len(self.classes) - known, len(labels)):
            raise ValueError(
                f"{len(labels)} rows have {len(self.classes)} different labels, which look more "
                "like measurements or identifiers than like classes"
            )
        if len(rows) < weights.sum() <= MAX_COPIES and not (weights % 1).any():
            copies = np.repeat(np.arange(len(rows)), weights.astype(int))
            rows, labels, weights = rows[copies], labels[copies], np.ones(len(copies))
        self.encoder.update(rows)
        return replace(Examples.of(rows, labels), weights=weights)

    def cells(self, X: Any) -> np.ndarray:
        """Return `X` as a matrix of numbers, fingerprints and gaps, and change nothing."""
        return self.columns.read(X, remember=False)

    def inputs(self, X: Any) -> np.ndarray:
        """Return the learner's inputs for `X`, and change nothing."""
        return self.encoder.transform(self.cells(X))

    def by_column(self, weights: np.ndarray) -> np.ndarray:
        """Return each column's share of `weights`, which are those of the first inputs."""
        columns = [input_.column for input_ in self.encoder.inputs[: len(weights)]]
        return self.shares(np.bincount(np.array(columns, int), weights))

    def shares(self, totals: np.ndarray) -> np.ndarray:
        """Return each column's share of `totals`, which are those of the first columns."""
        padded = np.pad(totals, (0, len(self.columns.names) - len(totals)))
        return padded / (padded.sum() or 1)

    def require_two_classes(self, advice: str = "") -> None:
        """Raise unless there is something to tell apart."""
        if len(self.classes) < 2:
            raise ValueError(
                f"the labels hold a single class, {self.classes.labels[0]!r}; more than one class "
                f"is needed{advice}"
            )

    def expose(self, estimator: Any) -> None:
        """Set the attributes by which scikit-learn knows a fitted estimator's columns."""
        estimator.n_features_in_ = len(self.columns.names)
        vars(estimator).pop("feature_names_in_", None)
        if self.columns.named:
            estimator.feature_names_in_ = np.array(self.columns.names, object)
