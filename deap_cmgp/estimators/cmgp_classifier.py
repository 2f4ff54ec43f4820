"""CMGP as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from deap_cmgp.estimators import checks
from deap_cmgp.estimators.cmgp_learner import CMGPLearner
from deap_cmgp.estimators.coding import Coding


class CMGPClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, preset: Any = "thesis", *, generations: int = 100, population_size: int = 50, sample_size: int | None = None, random_state: Any = None) -> None:
        self.preset = preset
        self.generations = generations
        self.population_size = population_size
        self.sample_size = sample_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        coding = Coding.of(X)
        rows, labels = coding.learn(X, y)
        coding.require_two_classes()
        rng = checks.private_generator(self.random_state)
        self.learner_ = CMGPLearner.train(self.get_params(), coding, coding.encoder.transform(rows), labels, rng)
        coding.expose(self)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        c = self.learner_.coding
        return c.classes.decode(self.learner_.team.predict(c.inputs(X)))
