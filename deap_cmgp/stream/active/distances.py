"""Distances between rows, in the learner's inputs."""

import numpy as np

from deap_cmgp.compiled import kernel


def squared_distances(rows: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Return the squared distance from each row to each reference: (rows, references).

    `references` is read fastest when it is stored by column, as `np.asfortranarray` does.
    """
    by_column = np.asfortranarray(references, np.float32).T
    return _squared_distances(
        np.ascontiguousarray(rows, np.float32), np.ascontiguousarray(by_column)
    )


def nearest(rows: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Return the distance from each row to its nearest reference, or infinity if there is none."""
    return np.sqrt(squared_distances(rows, references).min(axis=1, initial=np.inf), dtype=float)


@kernel
def _squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    # Not a matrix product, whose last bits depend on how many rows it is given.
    totals = np.zeros((len(rows), columns.shape[1]), np.float32)
    for first in range(0, len(columns) - 3, 4):  # Four at a time, which stay in the fastest cache.
        a, b, c, d = columns[first], columns[first + 1], columns[first + 2], columns[first + 3]
        for i in range(len(rows)):
            total, row = totals[i], rows[i, first:]
            w, x, y, z = row[0], row[1], row[2], row[3]
            for j in range(len(total)):
                total[j] += ((w - a[j]) ** 2 + (x - b[j]) ** 2) + (
                    (y - c[j]) ** 2 + (z - d[j]) ** 2
                )
    for feature in range(len(columns) // 4 * 4, len(columns)):
        for i in range(len(rows)):
            total, value = totals[i], rows[i, feature]
            for j in range(len(total)):
                total[j] += (value - columns[feature, j]) ** 2
    return totals
