"""Rows on which factors are computed."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from deap_cmgp.common.teams import Execute
from deap_cmgp.compiled import bare_kernel
from deap_cmgp.lgp.operators import DOUBLE_LIMIT
from deap_cmgp.rules.factors import Factor, values_of


class Rows:
    """Some rows of cells: numbers, categories' fingerprints, and NaN for gaps.

    Args:
        X: The cells.
        execute: Runs programs, as `toolbox.execute` does.
    """

    def __init__(self, X: np.ndarray, execute: Execute) -> None:
        self.X, self.execute = np.ascontiguousarray(X, np.float64), execute

    def __len__(self) -> int:
        return len(self.X)

    @cached_property
    def columns(self) -> np.ndarray:
        """The cells, with a row for each column."""
        _transpose(self.X, columns := np.empty(self.X.shape[::-1]))
        return columns

    def values(self, factor: Factor) -> np.ndarray:
        """Return a factor's value on each row, with NaN where it is missing or undefined."""
        if factor.program is None:
            return self.columns[factor.columns[0]]
        return self.computed([factor])[0]

    def computed(self, formulas: Sequence[Factor]) -> list[np.ndarray]:
        """Return the same for several formulas, which are run in one call."""
        return values_of(formulas, self.X, self.execute)

    def derivatives(self, factor: Factor) -> np.ndarray:
        """Return how a factor's values change with each of its constants: (constants, rows)."""
        if not len(constants := factor.constants):
            return np.empty((0, len(self)))
        # Differences, and not `lgp.jacobian`, so that a replaced `toolbox.execute` is obeyed.
        steps = -1e-4 * np.where(constants, constants, 1)  # Inwards, away from `lgp.LIMIT`.
        moved = [factor.with_constants(each).program for each in constants + np.diag(steps)]
        outputs = self.execute([factor.program, *moved], self.X)
        return (outputs[1:] - outputs[0]) / steps[:, None]


@bare_kernel
def _transpose(X: np.ndarray, columns: np.ndarray) -> None:
    for first in range(0, len(X), 64):  # In strips that stay in the cache.
        for c in range(len(columns)):
            for i in range(first, min(first + 64, len(X))):
                cell = X[np.uint64(i), c]
                is_wild = abs(cell) > DOUBLE_LIMIT
                columns[c, np.uint64(i)] = np.copysign(DOUBLE_LIMIT, cell) if is_wild else cell
