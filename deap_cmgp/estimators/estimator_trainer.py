"""Any scikit-learn classifier as a stream's learner."""

import random
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from deap_cmgp import cmgp
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.xcs_classifier import XCSClassifier

SPARE_ROWS = 10  # A class with no more rows than this, beyond one for each input, may be too small.


@dataclass
class EstimatorTrainer:
    """Fits a fresh copy of `estimator` on the whole training set at each retraining.

    Attributes:
        estimator: The user's classifier. It is given the user's own labels, and the encoded
            inputs; a subclass of `CMGPClassifier` gets a table of the user's own cells.
        preprocessor: Names the inputs and classes.
        rng: Seeds an estimator that has no seed of its own.
        fitted: The copy that predicts; None while there is only one class to fit.
        classes: The numbers of the classes that it predicts, in the order of its `classes_`.
    """

    estimator: Any
    preprocessor: Preprocessor
    rng: random.Random
    fitted: Any = None
    classes: Any = None

    @property
    def takes_cells(self) -> bool:
        """Whether its inputs are the rows' own cells, and not their encoding."""
        return isinstance(vars(self).get("estimator", self.fitted), CMGPClassifier)

    @property
    def starts_afresh(self) -> bool:
        """Whether its inputs may change their scale and order at each retraining."""
        return not self.takes_cells

    @property
    def class_weights(self) -> list[float] | None:
        """The weight of each class's rows, or None if the classes count equally."""
        parameters = self.estimator.get_params().items()
        given = next((v for name, v in parameters if name.endswith("class_weight") and v), None)
        if isinstance(given, str) or isinstance(self.estimator, XCSClassifier):
            return None
        return [float((given or {}).get(label, 1)) for label in self.preprocessor.classes.labels]

    @property
    def fitted_classes(self) -> list[int]:
        """The numbers of the classes that it predicts, sorted."""
        return sorted(self.classes.tolist())

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        """Return what its other methods take for `rows`."""
        return rows if self.takes_cells else self.preprocessor.encoder.transform(rows)

    def _table(self, X: np.ndarray) -> Any:
        if not self.takes_cells:
            return X
        frame = (columns := self.preprocessor.encoder.columns).frame(X)
        return frame if columns.named else frame.set_axis(range(X.shape[1]), axis=1)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Fit again. A class that is too small for the estimator waits until it has more rows."""
        model, weights = clone(self.estimator), np.ones(len(y)) if weights is None else weights
        seeds = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model.set_params(**{name: self.rng.getrandbits(32) for name in seeds})
        takes_weights = has_fit_parameter(model, "sample_weight")
        # An estimator that takes no weights is not shown the rows that are in doubt.
        used = takes_weights | (weights >= weights.max() / 2)
        while True:
            classes, counts = np.unique(y[used], return_counts=True)
            options = {"sample_weight": weights[used]} if takes_weights else {}
            try:
                self._fit(clone(model), X[used], y[used], classes, options)
                return
            except ValueError as error:
                is_first = self.classes is None
                if counts.min() > X.shape[1] + SPARE_ROWS or (is_first and len(classes) == 2):
                    raise
                smallest = classes[counts.argmin()]
                used &= y != smallest
                warnings.warn(
                    f"class {self.preprocessor.classes.labels[smallest]!r} is left out until it "
                    f"has more rows, since {type(model).__name__} could not fit it: {error}",
                    stacklevel=2,
                )

    def _fit(
        self, model: Any, X: np.ndarray, y: np.ndarray, classes: np.ndarray, options: dict[str, Any]
    ) -> None:
        if len(classes) == 1:
            self.fitted, self.classes = None, classes
            return
        labels = self.preprocessor.classes.decode(classes)
        # scikit-learn refuses a weight for a class that the stream has not brought yet.
        for name, given in model.get_params().items():
            if name.endswith("class_weight") and isinstance(given, dict):
                model.set_params(**{name: {c: given.get(c, 1) for c in labels.tolist()}})
        self.fitted = model.fit(self._table(X), self.preprocessor.classes.decode(y), **options)
        self.classes = classes[np.argsort(labels)]
        if isinstance(model, CMGPClassifier):
            self._training = X, y

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's probabilities, and its winning membership or else the highest."""
        votes, model = np.zeros((len(X), self.classes.max() + 1)), self.fitted
        if model is None:
            votes[:, self.classes] = 1
            return votes, np.ones(len(X))
        X = self._table(X[:, : model.n_features_in_])  # Inputs may have been added since.
        if hasattr(model, "predict_proba"):
            # Rounded, since a matrix product's last bits depend on how many rows it is given.
            votes[:, self.classes] = model.predict_proba(X).round(4)
        else:
            labels = self.preprocessor.classes.decode(self.classes)
            votes[:, self.classes] = np.asarray(model.predict(X))[:, None] == labels
        return votes, model.team_.vote(X)[1] if self.takes_cells else votes.max(axis=1)

    def memberships(self, X: np.ndarray) -> np.ndarray:
        """Return how far each member of a `CMGPClassifier` subclass's team recognises each row."""
        return self.labelled_team().memberships(self._table(X))

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the training rows that are in the point archive of a `CMGPClassifier` subclass."""
        if not isinstance(self.fitted, CMGPClassifier):
            raise ValueError(f"{type(self.estimator).__name__} has no point archive")
        X, y = self._training
        archived = {point.tobytes() for point in self.fitted.trainer_.archived_points()[0]}
        inputs = self.fitted.trainer_.inputs(self.fitted.preprocessor_.cells(self._table(X)))
        chosen = [point.tobytes() in archived for point in inputs]
        return X[chosen], y[chosen]

    def labelled_team(self) -> cmgp.Team | cmgp.RuleTeam:
        """Return the team of a `CMGPClassifier` subclass."""
        if not isinstance(self.fitted, CMGPClassifier):
            raise AttributeError("only CMGP has a team_; see estimator_")
        return self.fitted.team_

    def importances(self) -> np.ndarray:
        """Return each column's share, if the estimator has `feature_importances_`."""
        weights = np.empty(0) if self.fitted is None else self.fitted.feature_importances_
        return (self.preprocessor.shares if self.takes_cells else self.preprocessor.by_column)(
            weights
        )
