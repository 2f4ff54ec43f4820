"""Columns that only count or tell the time, such as a source port that climbs."""

import numpy as np

BLOCKS, WRAPS = 20, 2  # By chance, so few of 20 medians step back about once in a billion tries.


def trending(X: np.ndarray) -> np.ndarray:
    """Mark the columns whose median moves one way from each block of rows to the next.

    A counter may start again twice. The rows must be in the order in which they came.
    """
    if not (size := len(X) // BLOCKS):
        return np.zeros(X.shape[1], bool)
    blocks = np.sort(X[len(X) % BLOCKS :].reshape(BLOCKS, size, -1), axis=1)  # Gaps go last.
    middles = (~np.isnan(blocks)).sum(axis=1, keepdims=True) // 2
    medians = np.take_along_axis(blocks, middles, axis=1)[:, 0]
    rises, falls = medians[1:] > medians[:-1], medians[1:] < medians[:-1]
    return np.maximum(rises.sum(axis=0), falls.sum(axis=0)) >= BLOCKS - 1 - WRAPS
