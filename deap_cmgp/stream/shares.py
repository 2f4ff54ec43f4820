"""How common each class is, and the true chances that a weighted vote then stands for."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel

HORIZON = 1000  # A stream's counts are scaled down to this sum, so that they follow a change.
# In rows of the first sample. A row's own chances may be wrong, and audited rows are few.
VOTED, AUDITED = 0.25, 20
MIN_COUNT = 0.5  # A class with no count would get no chances, and so could never gain one.
# One wholly unexpected label raises its class's count by about one part in this.
PRIOR_STRENGTH = 10
ROUNDS = 10


@dataclass
class ClassShares:
    """The classes' true shares, beside those that the learner took them to have.

    Each array has an entry for each class so far, and is never changed in place.
    """

    # In proportion to the true shares. It is empty if they are not known.
    counts: np.ndarray = field(default_factory=lambda: np.empty(0))
    # How much each counted in the last training; None if equally.
    counted: np.ndarray | None = None
    # The summed chances of a stream's rows since `counts` last took them in.
    pending: np.ndarray = field(default_factory=lambda: np.empty(0))

    def chances(self, votes: np.ndarray, counted: np.ndarray | None) -> np.ndarray:
        """Turn `votes` into true chances by Bayes' rule, given how their voters `counted`."""
        if not len(self.counts):
            raise ValueError(
                "this model is from an older release's file, which does not say how common its "
                "classes are, so it has no chances; fit it again, or save its predictor again "
                "from the whole model"
            )
        factors = _sized(self.counts, n := votes.shape[1], MIN_COUNT)
        if counted is not None:
            least = counted[counted > 0].min()  # For a class that has come since.
            factors = factors / np.maximum(_sized(counted, n), least)
        _rescale(np.ascontiguousarray(votes), factors, chances := np.empty(votes.shape))
        return chances

    def count(self, y: np.ndarray, weights: np.ndarray) -> None:
        """Count labelled rows that no query chose."""
        totals = np.bincount(y, weights, len(self.counts))
        self.counts = _sized(self.counts, len(totals)) + totals

    def correct(self, y: np.ndarray, chances: np.ndarray) -> None:
        """Move each class's count by how far its labels outnumber the `chances` that it was given.

        A query chooses rows without knowing their labels, so this is fair on queried rows too.
        """
        n = chances.shape[1]
        surplus = np.bincount(y, minlength=n)[:n] - chances.sum(axis=0)
        # Many labels at once were all judged by the same counts, so they share the step.
        factors = np.exp(surplus / (PRIOR_STRENGTH + len(y)))
        self.counts = self.counts * _sized(factors, len(self.counts), 1)

    def add_pending(self, chances: np.ndarray) -> None:
        """Set aside the chances of a stream's next rows, for `count_pending`."""
        self.pending = _sized(self.pending, max(len(self.pending), chances.shape[1])).copy()
        _add_rows(chances, self.pending)

    def count_pending(self) -> None:
        """Count the rows that were set aside, and let the older counts fade."""
        n = max(len(self.counts), len(self.pending))
        counts = _sized(self.counts, n) + VOTED * _sized(self.pending, n)
        self.counts = np.maximum(counts * min(1, HORIZON / counts.sum()), MIN_COUNT)
        self.pending = np.zeros(n)


def class_totals(y: np.ndarray, weights: np.ndarray, class_weights: Any) -> np.ndarray | None:
    """Return how much each class counts among some rows, or None without `class_weights`."""
    if class_weights is None:
        return None
    totals = np.bincount(y, weights)
    return totals * class_weights[: len(totals)]


def implied_totals(
    votes: np.ndarray, y: np.ndarray, weights: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """Correct `counted`, so that each class's chances on the training rows add up to its rows.

    `votes` that are more timid or more sure than the evidence would otherwise miss a rare class's
    rate by far. Each round is one step of iterative proportional fitting. `counted` is above 0.
    """
    true = np.bincount(y, weights, len(counted))
    factors = true / counted
    for _ in range(ROUNDS):
        said = factors * ((weights / np.maximum(votes @ factors, 1e-100)) @ votes)
        factors *= np.divide(true, said, out=np.ones(len(true)), where=said > 0).clip(0.01, 100)
    return np.divide(true, factors, out=counted.astype(float), where=true > 0)


def _sized(values: np.ndarray, n: int, filler: float = 0) -> np.ndarray:
    return values[:n] if len(values) >= n else np.append(values, [filler] * (n - len(values)))


# Loops, since the order of NumPy's sums depends on how many rows a call has.
@bare_kernel
def _rescale(votes: np.ndarray, factors: np.ndarray, chances: np.ndarray) -> None:
    largest = 0.0
    for c in range(len(factors)):
        largest = max(largest, factors[c])
    for i in range(len(votes)):
        total = 0.0
        for c in range(len(factors)):
            chances[i, c] = votes[i, c] * max(factors[c] / largest, 1e-100)
            total += chances[i, c]
        for c in range(len(factors)):
            chances[i, c] /= total


@bare_kernel
def _add_rows(rows: np.ndarray, totals: np.ndarray) -> None:
    for i in range(len(rows)):
        for c in range(rows.shape[1]):
            totals[c] += rows[i, c]
