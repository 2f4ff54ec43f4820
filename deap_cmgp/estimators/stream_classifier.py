"""A classifier for a stream that changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from deap import base
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import presets, stream
from deap_cmgp.estimators import checks
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.cmgp_learner import CMGPLearner
from deap_cmgp.estimators.coding import Coding

Oracle = Callable[[np.ndarray], Any]


@dataclass
class StreamResult:
    predictions: np.ndarray
    confidence: np.ndarray
    novelty: np.ndarray
    requested: np.ndarray
    alarms: list[stream.Alarm]
    retrains: np.ndarray


class StreamClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator: Any = None, method: Any = "bv-gp", budget: float = 0.05, *, spacing: int = 50, random_state: Any = None) -> None:
        self.estimator = estimator
        self.method = method
        self.budget = budget
        self.spacing = spacing
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        coding = Coding.of(X)
        rows, labels = coding.learn(X, y)
        coding.require_two_classes()
        self.rng_ = rng = checks.private_generator(self.random_state)
        estimator = self.estimator or CMGPClassifier("thesis")
        learner = CMGPLearner.train(estimator.get_params(), coding, coding.encoder.transform(rows), labels, rng)
        self.coding_ = coding
        self.state_ = stream.StreamState(learner, stream.Examples.of(rows, labels), 50 * len(coding.classes), self.spacing, coding.encoder)
        coding.expose(self)
        return self

    @property
    def team_(self) -> Any:
        return self.state_.learner.team

    def run(self, X: Any, oracle: Oracle | None = None) -> StreamResult:
        check_is_fitted(self)
        toolbox = base.Toolbox()
        checks.named("method", self.method, presets.METHODS)(toolbox, self.rng_)
        classes = self.coding_.classes
        if oracle is not None:
            toolbox.register("oracle", lambda rows: classes.encode(oracle(rows), len(rows)))
        steps = list(stream.iterStream([self.coding_.encoder.columns.read(X)], toolbox, self.state_))
        return StreamResult(
            classes.decode(np.concatenate([s.window.predictions for s in steps])),
            np.concatenate([s.window.confidence for s in steps]),
            np.concatenate([s.window.novelty for s in steps]),
            np.array([row for s in steps for row in s.requested], np.int64),
            [s.alarm for s in steps if s.alarm],
            np.array([s.window.rows[-1] for s in steps if s.retrained], np.int64),
        )
