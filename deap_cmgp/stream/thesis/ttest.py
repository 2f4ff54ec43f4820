"""The automatic threshold (thesis 4.2.2)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

CONFIDENCE = 0.9999
"""The thesis's "p-value" of 0.9999, read as a confidence: a test fires at p < 0.0001."""


def t_test(first: ArrayLike, second: ArrayLike) -> float:
    """Return the two-sided p-value of Student's test for equal means (equation 4.3).

    Samples that are too small give 1. Two constant samples give 1 if they agree, and 0 if not.

    Args:
        first: A sample of numbers.
        second: Another.
    """
    x, y = np.asarray(first, float), np.asarray(second, float)
    freedom = len(x) + len(y) - 2
    if freedom < 1 or not len(x) or not len(y):
        return 1.0
    difference = x.mean() - y.mean()
    if abs(difference) <= 1e-12 * abs(x.mean()):  # No more than the rounding of a mean.
        return 1.0
    pooled_variance = (np.sum((x - x.mean()) ** 2) + np.sum((y - y.mean()) ** 2)) / freedom
    error = np.sqrt(pooled_variance * (1 / len(x) + 1 / len(y)))
    return float(2 * stdtr(freedom, -abs(difference) / error)) if error else 0.0
