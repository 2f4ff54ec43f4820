"""Distances between rows, in the learner's inputs."""

import numpy as np

from deap_cmgp.compiled import kernel

REACH = 6.0  # Inputs are clipped to this, so that one wild value does not drown out all others.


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
    for i in range(len(rows)):
        for feature in range(len(columns)):
            value = rows[i, feature]
            for j in range(columns.shape[1]):
                gap = value - columns[feature, j]
                totals[i, j] += gap * gap
    return totals
