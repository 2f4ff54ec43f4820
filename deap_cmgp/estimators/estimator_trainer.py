"""Any scikit-learn classifier as a stream's learner."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter


@dataclass
class EstimatorTrainer:
    """Fits a fresh copy of `estimator` on the whole training set at each retraining."""

    estimator: Any
    rng: random.Random
    fitted: Any = None
    classes: Any = None

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Fit again. An estimator that takes no weights is not shown the rows that are in doubt."""
        model = clone(self.estimator)
        seeds = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model.set_params(**{name: self.rng.getrandbits(32) for name in seeds})
        takes_weights = has_fit_parameter(model, "sample_weight")
        if not takes_weights:
            trusted = weights >= weights.max() / 2
            X, y = X[trusted], y[trusted]
        classes, numbers = np.unique(y, return_inverse=True)
        options = {"sample_weight": weights} if takes_weights else {}
        self.fitted = model.fit(X, numbers, **options) if len(classes) > 1 else None
        self.classes = classes

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's probabilities. The highest stands in for the winning membership."""
        votes = np.zeros((len(X), self.classes[-1] + 1))
        if self.fitted is None:
            votes[:, self.classes] = 1
            return votes, np.ones(len(X))
        X = X[:, : self.fitted.n_features_in_]  # Inputs may have been added since.
        if hasattr(self.fitted, "predict_proba"):
            # Rounded, since a matrix product's last bits depend on how many rows it is given.
            votes[:, self.classes] = self.fitted.predict_proba(X).round(4)
        else:
            votes[np.arange(len(X)), self.classes[self.fitted.predict(X)]] = 1
        return votes, votes.max(axis=1)

    def importances(self) -> np.ndarray:
        """Return each input's weight, if the estimator has `feature_importances_`."""
        return np.empty(0) if self.fitted is None else self.fitted.feature_importances_
