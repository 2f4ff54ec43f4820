"""Columns that only count or tell the time, such as a source port that climbs."""

import numpy as np

BLOCKS, WRAPS = 20, 2  # By chance, so few of 20 medians step back about once in a billion tries.


def trending(X: np.ndarray, before: np.ndarray | bool = False) -> np.ndarray:
    """Mark the columns whose median moves one way from each block of rows to the next.

    A counter may start again twice, or four times if it is marked in `before`, so that one near the
    limit does not come and go. The rows must be in the order in which they came.
    """
    if not (size := len(X) // BLOCKS):
        return np.zeros(X.shape[1], bool)
    blocks = X[len(X) % BLOCKS :].T.copy().reshape(-1, size)
    blocks.sort()  # Gaps go last.
    has_gaps = np.isnan(blocks[:, -1]).any()
    middles = (~np.isnan(blocks)).sum(axis=1) // 2 if has_gaps else size // 2
    medians = blocks[np.arange(len(blocks)), middles].reshape(-1, BLOCKS).T
    rises, falls = medians[1:] > medians[:-1], medians[1:] < medians[:-1]
    return np.maximum(rises.sum(axis=0), falls.sum(axis=0)) >= BLOCKS - 1 - WRAPS * (1 + before)
