"""Bringing a column of numbers to one scale, with a logarithm where it has a long tail."""

from math import ceil, floor

import numpy as np

from deap_cmgp.compiled import inlined


def squash(values: np.ndarray, unit: float) -> np.ndarray:
    """Return `asinh(values / unit)`, which is a logarithm for large values. 0 changes nothing."""
    return np.arcsinh(values / unit) if unit else values


def tail_unit(values: np.ndarray) -> float:
    """Return the size above which to take logarithms, or 0 if that shortens no long tail."""
    if (tail := _skew(values)) <= 1:
        return 0.0
    unit = max(quantile(np.abs(values[values != 0]), 0.1), 1e-100)
    return unit if _skew(squash(values, unit)) < 0.99 * tail else 0.0


def quantile(values: np.ndarray, share: float) -> float:
    """Return what `np.quantile` does for finite values, in a tenth of its time on a few."""
    place, ordered = share * (len(values) - 1), np.sort(values)
    low, high = ordered[[floor(place), ceil(place)]].tolist()
    return low + (high - low) * (place % 1)


def _skew(values: np.ndarray) -> float:
    deviations = values - values.mean()
    if not (largest := np.abs(deviations).max()):
        return 0.0
    deviations /= largest
    return abs(float(np.mean(deviations**2 * deviations) / np.mean(deviations**2) ** 1.5))


@inlined
def scale(
    values: np.ndarray, centre: float, unit: float, spread: float, limit: float, out: np.ndarray
) -> None:
    """Set `out` to `(squash(values, unit) - centre) / spread`, within `limit`. A gap gives 0."""
    previous, scaled = np.nan, 0.0
    for row in range(len(values)):
        if values[row] != previous:  # Runs of one value are common, and `arcsinh` is slow.
            previous = values[row]
            squashed = np.arcsinh(previous / unit) if unit and previous else previous
            scaled = min(max((squashed - centre) / spread, -limit), limit)
            scaled = 0.0 if np.isnan(previous) else scaled
        out[row] = scaled
