"""Any scikit-learn classifier as a stream's learner."""

import random
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from deap_cmgp import cmgp, rules
from deap_cmgp.estimators.explanation import Reason, start
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.xcs_rules import RuleTable, xcs_reasons
from deap_cmgp.stream.shares import class_totals

SPARE_ROWS = 10  # A class with no more rows than this, beyond one for each input, may be too small.


@dataclass
class WrappedLearner(TableLearner):
    """Fits a fresh copy of `estimator` on the whole training set at each retraining."""

    estimator: Any  # The user's classifier. It is given the user's labels, and the encoded inputs.
    preprocessor: Preprocessor
    rng: random.Random  # Seeds an estimator that has no seed of its own.
    fitted: Any = None  # The copy that predicts; None while there is only one class to fit.
    classes: Any = None  # The numbers of the classes that it predicts, in its `classes_`'s order.

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Fit again. A class that is too small for the estimator waits until it has more rows."""
        model, inputs = clone(self.estimator), self._inputs(X)
        for name, given in model.get_params().items():
            if name.endswith("random_state") and given is None:
                model.set_params(**{name: self.rng.getrandbits(32)})
        takes_weights = has_fit_parameter(model, "sample_weight")
        # An estimator that takes no weights is not shown the rows that count for little.
        used = takes_weights | (weights >= min(weights.max(), 1) / 2)
        while True:
            classes, counts = np.unique(y[used], return_counts=True)
            options = {"sample_weight": weights[used]} if takes_weights else {}
            try:
                self._fit(clone(model), inputs[used], y[used], classes, **options)
                return self._counted(y, used * (weights if takes_weights else 1.0))
            except ValueError as error:
                is_first = self.classes is None
                if counts.min() > inputs.shape[1] + SPARE_ROWS or (is_first and len(classes) == 2):
                    raise
                smallest = classes[counts.argmin()]
                used &= y != smallest
                warnings.warn(
                    f"class {self.preprocessor.classes.labels[smallest]!r} is left out until it "
                    f"has more rows, since {type(model).__name__} could not fit it: {error}",
                    stacklevel=2,
                )

    def _fit(self, model: Any, X: Any, y: np.ndarray, classes: np.ndarray, **options: Any) -> None:
        if len(classes) == 1:
            self.fitted, self.classes = None, classes
            return
        labels = self.preprocessor.classes.decode(classes)
        # scikit-learn refuses a weight for a class that the stream has not brought yet.
        for name, given in model.get_params().items():
            if name.endswith("class_weight") and isinstance(given, dict):
                model.set_params(**{name: {c: given.get(c, 1) for c in labels.tolist()}})
        self.fitted = model.fit(X, self.preprocessor.classes.decode(y), **options)
        self.classes = classes[np.argsort(labels)]

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's probabilities, and the highest of them."""
        votes, model = np.zeros((len(X), self.classes.max() + 1)), self.fitted
        if model is None:
            votes[:, self.classes] = 1
            return votes, np.ones(len(X))
        X = self._inputs(X, model.n_features_in_)  # Inputs may have been added since.
        if hasattr(model, "predict_proba"):
            # Rounded, since a matrix product's last bits depend on how many rows it is given.
            votes[:, self.classes] = model.predict_proba(X).round(4)
        else:
            labels = self.preprocessor.classes.decode(self.classes)
            votes[:, self.classes] = np.asarray(model.predict(X))[:, None] == labels
        return votes, votes.max(axis=1)

    def reasons(self, table: pd.DataFrame, predicted: Any) -> Iterable[Reason]:
        if self.fitted is None:
            return [start(self.preprocessor.classes.labels[self.classes[0]], 1.0, len(table))]
        return self._fitted_reasons(table, predicted)

    def importances(self) -> np.ndarray:
        weights = np.empty(0) if self.fitted is None else self.fitted.feature_importances_
        return self.preprocessor.by_column(weights)

    def class_weights(self) -> list[float] | None:
        parameters = self.estimator.get_params().items()
        given = next((v for name, v in parameters if name.endswith("class_weight") and v), None)
        return None if isinstance(given, str) else self.preprocessor.classes.weights(given)

    def _counted(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        totals = class_totals(y, weights, self.class_weights())
        return np.sign(np.bincount(y, weights)) if totals is None else totals

    def _inputs(self, X: np.ndarray, width: int | None = None) -> Any:
        return self.preprocessor.encoder.transform(X)[:, :width]

    def _fitted_reasons(self, table: pd.DataFrame, predicted: Any) -> Iterable[Reason]:
        raise ValueError(f"only CMGP and XCS can explain a row, not {type(self.fitted).__name__}")


class XCSLearner(WrappedLearner):
    """An `XCSClassifier`, whose rules on the encoded inputs are put in the user's own units."""

    def class_weights(self) -> None:
        return None

    def rule_table(self) -> RuleTable:
        if (model := self.fitted) is None:
            return super().rule_table()
        labels = model.preprocessor_.classes.labels
        return RuleTable(model.voters(), self._describe, labels, lambda: model.short_list_)

    def _counted(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        counted = super()._counted(y, weights)
        if self.fitted is not None:
            counted[self.classes] = self.fitted.shares_.counted  # Both are in the labels' order.
        return counted

    def _describe(self, rule: list[tuple[float, float]]) -> list[str]:
        pairs = zip(self.fitted.preprocessor_.encoder.scales, rule, strict=True)
        return self.preprocessor.encoder.conditions([scale.ends(*ends) for scale, ends in pairs])

    def _fitted_reasons(self, table: pd.DataFrame, predicted: Any) -> Iterable[Reason]:
        width = self.fitted.n_features_in_
        inputs = self.preprocessor.inputs(table)[:, :width]
        columns = sorted({input_.column for input_ in self.preprocessor.encoder.inputs[:width]})
        return xcs_reasons(self.fitted, inputs, self._describe, columns, predicted)


class SubclassLearner(WrappedLearner):
    """A subclass of `CMGPClassifier`, whose own `fit` has to run. It gets the user's own cells."""

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes, highest = super().vote(X)
        return votes, self._own.vote(self._own_cells(X))[1] if self.fitted else highest

    def importances(self) -> np.ndarray:
        return self.preprocessor.shares(self._own.importances() if self.fitted else np.empty(0))

    def labelled_team(self) -> cmgp.Team | rules.RuleTeam:
        return self.fitted.team_ if self.fitted else super().labelled_team()

    def rule_team(self) -> rules.RuleTeam | None:
        return self._own.rule_team() if self.fitted else None

    def memberships(self, X: np.ndarray) -> np.ndarray:
        return self._own.memberships(self._own_cells(X))

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        return self.preprocessor.encoder.transform(self._archived[0]), self._archived[1]

    def archived_memberships(self) -> np.ndarray:
        return self.vote(X)[1] if len(X := self._archived[0]) else np.empty(0)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        counted, chosen = super().retrain(X, y, weights), np.zeros(len(y), bool)
        # Its archive is in an encoding of its own, so the rows are looked up.
        if self.fitted and (archived := set(map(bytes, self._own.archived_points()[0]))):
            inputs = self.fitted.preprocessor_.encoder.transform(self._own_cells(X))
            chosen[:] = [bytes(point) in archived for point in inputs]
        self._archived = X[chosen], y[chosen]
        return counted

    @property
    def _own(self) -> Any:
        return self.fitted.trainer_

    def _own_cells(self, X: np.ndarray) -> np.ndarray:
        return self.fitted.preprocessor_.cells(self._inputs(X, self.fitted.n_features_in_))

    def _inputs(self, X: np.ndarray, width: int | None = None) -> pd.DataFrame:
        frame = (columns := self.preprocessor.columns).frame(X[:, :width])
        return frame if columns.named else frame.set_axis(range(frame.shape[1]), axis=1)

    def _fitted_reasons(self, table: pd.DataFrame, predicted: Any) -> Iterable[Reason]:
        return self._own.reasons(table.iloc[:, : self.fitted.n_features_in_], predicted)
