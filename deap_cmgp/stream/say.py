"""How much say each voter has, as a Kalman filter learns it from the labels."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.stream.geometry import RECENT, WINDOW
from deap_cmgp.stream.space import FLOOR

# The learner's, the examples' first count's, and each other's. Where both of the first two are
# sure, the examples win: they may know a kind of row that the learner has not met.
FIRST_SAYS = 0.45, 0.55, 0.05
VARIANCE = 0.1  # Of a say at first. As much is added over 1,000 labels, so it never settles.
# The most that one label counts, so that a rare one does not throw the says about.
MAX_LABEL_WEIGHT = 3


@dataclass
class Say:
    """What the labels have shown of each voter: the learner, and each count of the examples.

    A count that weighs age favours whichever class is labelled most, whatever the row. That habit
    is taken out of its vote. Otherwise labels of a common class would wear down a rare one.
    """

    # Each voter's say. It is empty until a label has judged them.
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    covariance: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # Of the says.
    # The log likelihood of the latest labels under each voter alone.
    records: np.ndarray = field(default_factory=lambda: np.empty(0))
    # Each voter's mean log share above the floor, of shape (true classes, voters, classes).
    means: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0)))
    # How many labels of each true class those are the means of.
    counts: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def of(self, n: int) -> np.ndarray:
        """Return the says of `n` voters, the learner first: as learned, or else the first says."""
        is_learned = len(self.weights) == n
        return self.weights if is_learned else np.take(FIRST_SAYS, np.minimum(np.arange(n), 2))

    def habits(self, n: int, n_classes: int) -> np.ndarray:
        """Return how far each voter favours each class, on average over the true classes."""
        habits, known = np.zeros((n, n_classes)), min(n_classes, len(self.counts))
        if len(self.weights) == n:
            habits[2:, :known] = self.means[:, 2:, :known].sum(0) / np.count_nonzero(self.counts)
        return habits

    def weighing(self, n: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the says, and where each class's score starts once the habits are taken out."""
        weights, shape, cached = vars(self).get("_weighing", (None, None, None))
        if weights is not self.weights or shape != (n, n_classes):  # Each label makes new weights.
            cached = self.of(n), -self.of(n) @ self.habits(n, n_classes)
            self._weighing = self.weights, (n, n_classes), cached
        return cached

    def learn(self, logs: np.ndarray, label: int, class_weights: np.ndarray, weight: float) -> None:
        """Take one Newton step on a label's log loss, given one row of `Vote.logs`.

        The label counts by its class's entry in `class_weights`, times its own `weight`.
        """
        n, has_examples, identity = len(logs), np.isfinite(logs[0]), np.eye(len(logs))
        floor = FLOOR / np.count_nonzero(has_examples)
        gains = np.where(has_examples, logs - np.log(floor), 0)
        votes, says = gains - self.habits(*logs.shape), self.of(n)
        if len(self.weights) != n:
            self.covariance, self.records = VARIANCE * identity, np.zeros(n)
            self.means, self.counts = np.empty((0, n, 0)), np.empty(0, np.int64)

        scores = says @ votes
        odds = np.exp(scores - scores.max()) * has_examples
        chances = odds / odds.sum()
        weight = min(weight * class_weights[label] / (chances @ class_weights), MAX_LABEL_WEIGHT)
        # A label that the whole vote finds very unlikely may be a slip.
        weight *= chances[label] / (chances[label] + floor)
        leads = votes - (votes @ chances)[:, None]
        before = self.covariance + VARIANCE / RECENT * identity
        curvature = (weight * chances * leads) @ leads.T
        self.covariance = np.linalg.solve(identity + before @ curvature, before)
        # A little is always left, so that the vote is never a tie between all classes.
        self.weights = np.maximum(says + weight * self.covariance @ leads[:, label], 1e-3)

        log_likelihoods = votes[:, label] - np.log(np.exp(votes) @ has_examples)
        self.records = self.records * (1 - 1 / WINDOW) + weight * log_likelihoods
        self._update_means(gains, label)

    def renew_learner(self) -> None:
        """Give a learner that has just been retrained at least its first say.

        What the labels showed of it, beside the examples' first count, no longer holds.
        """
        if len(self.weights):
            self.weights = np.append(max(self.weights[0], FIRST_SAYS[0]), self.weights[1:])
            self.covariance[:2], self.covariance[:, :2] = 0, 0
            self.covariance[:2, :2] = VARIANCE * np.eye(2)

    def _update_means(self, gains: np.ndarray, label: int) -> None:
        if (new := gains.shape[1] - len(self.counts)) > 0:
            self.means = np.pad(self.means, ((0, new), (0, 0), (0, new)))
            self.counts = np.pad(self.counts, (0, new))
        self.counts[label] = min(self.counts[label] + 1, WINDOW)
        mean = self.means[label, :, : gains.shape[1]]
        mean += (gains - mean) / self.counts[label]
