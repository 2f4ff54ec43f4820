"""From thousands of rules to a short ordered list, as in Wilson's compact ruleset algorithm (2002).

Like its last stage, this takes one rule at a time, and sets aside the rows that the rule matches.
Wilson takes the rule that matches most, from rules that make no mistake. Real tables have few such
rules, so these are ranked by Cestnik's m-estimate of their accuracy.
"""

from typing import Any, NamedTuple

import numpy as np

from deap_cmgp.xcs.population import Rules

CANDIDATES = 1000  # The fittest rules.
M = 0.01  # The m of the estimate, where each class's rows weigh 1 in all.
LEAST_GAIN = 0.001  # The weight of rows that a rule must put right, to stay.


class ShortList(NamedTuple):
    """Rules in order: the first that matches a row gives its class. The last matches any row.

    Attributes:
        bounds: The conditions, of shape (2, inputs, rules).
        classes: The class that each gives.
        coverage: The share of the rows that each is the first to match.
        accuracy: The share of those rows that are of its class.
    """

    bounds: np.ndarray
    classes: np.ndarray
    coverage: np.ndarray
    accuracy: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each row's class.

        Args:
            X: Rows scaled to [0, 1].
        """
        return self.classes[_matches(self.bounds, X).argmax(axis=0)]

    def measured(self, X: np.ndarray, y: np.ndarray) -> "ShortList":
        """Return the same rules, with their coverage and accuracy on other rows.

        Args:
            X: Rows scaled to [0, 1].
            y: Their classes.
        """
        firsts, n = _matches(self.bounds, X).argmax(axis=0), len(self.classes)
        rows, right = (np.bincount(firsts, w, n) for w in (None, self.classes[firsts] == y))
        return self._replace(coverage=rows / len(y), accuracy=right / rows.clip(1))


def compact(rules: Rules, X: np.ndarray, y: np.ndarray) -> ShortList:
    """Return a short list from `rules` that classifies the rows `X` as `y`. Classes count equally.

    Args:
        rules: A trained population's rules.
        X: Rows scaled to [0, 1].
        y: Their classes.
    """
    fittest = np.argsort(-rules.fitness[: rules.size], kind="stable")[:CANDIDATES]
    bounds, classes = rules.bounds[:, :, fittest], rules.action[fittest]
    weights = 1 / np.bincount(y)[y]  # Each class weighs 1 in all.
    prior, m = 1 / weights.sum(), max(M, 2 * weights.mean())

    def estimate(right: np.ndarray, covered: np.ndarray) -> np.ndarray:
        return (right + m * prior) / (covered + m)

    matches, left, chosen = _matches(bounds, X), np.ones(len(y), bool), []
    hits = matches & (classes[:, None] == y)
    covered, right = (np.einsum("ij,j", each, weights) for each in (matches, hits))
    while left.any() and len(fittest):
        best = int(np.argmax(np.where(right > 1e-9, estimate(right, covered), 0)))
        if right[best] <= 1e-9:
            break
        is_right = y[left] == classes[best]
        condition = _shortened(bounds[:, :, best], X[left], is_right, weights[left], estimate)
        taken = left & _matches(condition[:, :, None], X)[0]
        covered -= np.einsum("ij,j", matches[:, taken], weights[taken])
        right -= np.einsum("ij,j", hits[:, taken], weights[taken])
        left &= ~taken
        chosen.append((condition, classes[best]))
    anything = np.outer([0, 1], np.ones(X.shape[1])).astype(np.float32)
    conditions = np.stack([condition for condition, _ in chosen] + [anything], axis=2)
    labels = np.array([label for _, label in chosen] + [0])
    return _pruned(conditions, labels, X, y, weights)


def blends(rows: np.ndarray, n: int = 10_000, share: float = 0.35) -> np.ndarray:
    """Return `n` made-up rows. Each is one of `rows`, with about `share` of its cells from another.

    Labelled by the population's vote, they keep the list of a small table from fitting its noise.
    """
    rng = np.random.default_rng(0)
    own, other = rows[rng.integers(len(rows), size=(2, n))]
    return np.asarray(np.where(rng.random(own.shape) < share, other, own))


def _matches(bounds: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return whether each rule matches each row: (rules, rows)."""
    matches = np.ones((bounds.shape[2], len(X)), bool)
    is_tested = (bounds[0] > 0) | (bounds[1] < 1)
    for column in np.flatnonzero(is_tested.any(axis=1)):
        (lower, upper), used, values = bounds[:, column], is_tested[column], X[:, column].copy()
        matches[used] &= (lower[used, None] <= values) & (values <= upper[used, None])
    return matches


def _shortened(
    bounds: np.ndarray, X: np.ndarray, is_right: np.ndarray, weights: np.ndarray, estimate: Any
) -> np.ndarray:
    """Drop a rule's bounds one at a time, for as long as its estimate does not fall."""
    bounds = bounds.copy()
    while True:
        sides, inputs = np.nonzero(bounds != [[0], [1]])
        values, ends = X[:, inputs], bounds[sides, inputs]
        fails = np.where(sides, values > ends, values < ends)
        n_fails = fails.sum(axis=1, keepdims=True)
        # The rows that match without each bound, and last those that match as the rule stands.
        options = np.c_[n_fails == fails, n_fails == 0].T
        estimates = estimate(options @ (weights * is_right), options @ weights)
        if (best := int(estimates.argmax())) == len(inputs):
            return bounds
        bounds[sides[best], inputs[best]] = sides[best]


def _pruned(
    bounds: np.ndarray, classes: np.ndarray, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> ShortList:
    """Drop the rules that put too little right, from the last. The default suits what is left."""
    matches, kept = _matches(bounds, X), np.ones(len(classes), bool)
    classes[-1] = classes[max(-2, -len(classes))]
    least = max(LEAST_GAIN, 1.5 * np.median(weights))
    firsts = matches.argmax(axis=0)
    for rule in range(len(classes) - 2, -1, -1):
        own = np.flatnonzero(firsts == rule)
        later = rule + 1 + (matches[rule + 1 :, own] & kept[rule + 1 :, None]).argmax(axis=0)
        gain = weights[own] @ ((classes[rule] == y[own]) * 1.0 - (classes[later] == y[own]))
        if gain < least:
            kept[rule], firsts[own] = False, later
    if (is_last := firsts == len(classes) - 1).any():
        classes[-1] = np.bincount(y[is_last], weights[is_last]).argmax()
    return ShortList(bounds[:, :, kept], classes[kept], np.empty(0), np.empty(0)).measured(X, y)
