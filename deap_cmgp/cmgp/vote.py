"""Fitting the weighted vote: a softmax over each class's bias and weighted memberships."""

import numpy as np

from deap_cmgp.compiled import summing_kernel

MAX_STEP = 4.0  # Newton's method overshoots where the vote is confident.


@summing_kernel
def fit_vote(
    membership: np.ndarray,
    labels: np.ndarray,
    y: np.ndarray,
    row_weights: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    penalty: float,
    sweeps: int,
) -> np.ndarray:
    """Lower the log loss by Newton steps on one program's weight and its class's bias at a time.

    `weights`, which stay non-negative, and `biases` are updated in place.

    Returns:
        Each class's probability on each row: (classes, rows).
    """
    n_classes, n = len(biases), len(y)
    odds, totals = np.empty((n_classes, n)), np.zeros(n)
    for label in range(n_classes):
        odds[label] = biases[label]
    for j in range(len(labels)):
        for i in range(n):
            odds[labels[j], i] += weights[j] * membership[j, i]
    for label in range(n_classes):
        for i in range(n):
            odds[label, i] = np.exp(min(odds[label, i], 200.0))
    nobody = np.zeros(n, membership.dtype)
    for _ in range(sweeps):
        for j in range(-n_classes, len(labels)):
            label = labels[j] if j >= 0 else j + n_classes
            member = membership[j] if j >= 0 else nobody
            totals[:] = 0
            for other in range(n_classes):
                for i in range(n):
                    totals[i] += odds[other, i]
            g_bias = g_weight = h_bias = h_both = h_weight = 0.0
            for i in range(n):
                p = odds[label, i] / totals[i]
                slope, curve = row_weights[i] * ((y[i] == label) - p), row_weights[i] * p * (1 - p)
                g_bias += slope
                g_weight += slope * member[i]
                h_bias += curve
                h_both += curve * member[i]
                h_weight += curve * member[i] * member[i]
            g_bias, h_bias = g_bias - penalty * biases[label], h_bias + penalty
            step = 0.0
            if j >= 0:
                g_weight, h_weight = g_weight - penalty * weights[j], h_weight + penalty
                step = (g_weight - g_bias * h_both / h_bias) / (h_weight - h_both**2 / h_bias)
                step = max(min(step, MAX_STEP), -MAX_STEP, -weights[j])
                weights[j] += step
            shift = max(min((g_bias - step * h_both) / h_bias, MAX_STEP), -MAX_STEP)
            biases[label] += shift
            for i in range(n):
                odds[label, i] *= np.exp(np.float32(shift + step * member[i]))
    return odds / odds.sum(axis=0)


@summing_kernel
def vote_gain(
    membership: np.ndarray, labels: np.ndarray, residuals: np.ndarray, row_weights: np.ndarray
) -> np.ndarray:
    """Return how far one Newton step would lower the log loss, if each program joined the vote.

    `residuals` holds, by class and row, the truth less the vote's probability.
    """
    slopes = residuals * row_weights
    curves = np.abs(slopes) * (1 - np.abs(residuals))
    slope_sums, curve_sums = slopes.sum(axis=1), curves.sum(axis=1) + 1e-9
    gains = np.empty(len(labels))
    for j, label in enumerate(labels):
        slope = first = second = 0.0
        for i in range(membership.shape[1]):
            slope += slopes[label, i] * membership[j, i]
            first += curves[label, i] * membership[j, i]
            second += curves[label, i] * membership[j, i] * membership[j, i]
        mean = first / curve_sums[label]  # The class's bias takes up the mean membership.
        slope = max(slope - mean * slope_sums[label], 0.0)
        gains[j] = slope * slope / (2 * (second - mean * first + 1))
    return gains
