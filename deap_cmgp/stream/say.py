"""How much say each voter has, as a Kalman filter learns it from the labels."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.stream.geometry import RECENT, WINDOW

FLOOR = 0.1  # Shared among the classes, so that no voter, and no label, rules a class out.
FIRST_SAY = 0.5  # The learner's. The examples share as much again.
VARIANCE = 0.1  # Of a say at first. As much is added over 1,000 labels, so it never settles.


@dataclass
class Say:
    """What the labels have shown of each voter: the learner, and each count of the examples.

    Attributes:
        weights: Each one's say in the whole vote. It is empty until a label has judged them.
        covariance: How uncertain the says are.
        records: How well each foretold the latest labels by itself, as a log likelihood.
    """

    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    covariance: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    records: np.ndarray = field(default_factory=lambda: np.empty(0))

    def of(self, n: int) -> np.ndarray:
        """Return the says of `n` voters: those that were learned, or else the first ones.

        Args:
            n: How many voters, with the learner.
        """
        is_learned = len(self.weights) == n
        return self.weights if is_learned else FIRST_SAY / np.array([1] + [n - 1] * (n - 1))

    def learn(self, logs: np.ndarray, label: int, class_weights: np.ndarray, weight: float) -> None:
        """Take one Newton step on a label's log loss.

        Args:
            logs: Each voter's log share, of shape (voters, classes).
            label: The true class.
            class_weights: How much a label of each class counts, beside the others.
            weight: How much this one counts, beside others of its class.
        """
        unit = np.eye(n := len(logs))
        if len(self.weights) != n:
            self.weights, self.covariance, self.records = self.of(n), VARIANCE * unit, np.zeros(n)
        scores = self.weights @ logs
        odds = np.exp(scores - scores.max())
        chances = odds / odds.sum()
        weight = min(weight * class_weights[label] / (chances @ class_weights), 3)
        # A label that the whole vote finds very unlikely may be a slip.
        weight *= chances[label] / (chances[label] + FLOOR / len(chances))
        leads = logs - (logs @ chances)[:, None]
        before = self.covariance + VARIANCE / RECENT * unit
        curvature = (weight * chances * leads) @ leads.T
        self.covariance = np.linalg.solve(unit + before @ curvature, before)
        # A little is always left, so that the vote is never a tie between all classes.
        self.weights = np.maximum(self.weights + weight * self.covariance @ leads[:, label], 1e-3)
        self.records = self.records * (1 - 1 / WINDOW) + weight * logs[:, label]
