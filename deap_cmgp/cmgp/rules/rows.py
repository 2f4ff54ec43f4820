"""Rows on which factors are computed, each only once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.rules.factors import Factor, values_of
from deap_cmgp.compiled import bare_kernel
from deap_cmgp.lgp.operators import DOUBLE_LIMIT

KEPT_PROGRAMS = 200  # Past this many, the programs' values are forgotten.
SAMPLE = 64  # The most rows from which a centre and a spread are taken.
STEP = 1e-4  # Of a finite difference, relative to the constant.
ROUNDING = 1e-6  # Its relative error is less than this.


class Basis(NamedTuple):
    """A factor as a weighted sum: 1 times the first row, and each of its constants times another.

    That is exact for a column, and holds near the present constants for a program.

    Attributes:
        rows: The rows, each less its centre and divided by its spread.
        parts: For each row: its weight; its median, roughly; and how far its values typically lie
            from that.
        has_gaps: Whether the factor is missing or undefined anywhere.
    """

    rows: Sequence[np.ndarray]
    parts: list[tuple[float, float, float]]
    has_gaps: bool

    @property
    def spread(self) -> float:
        """That of the first row."""
        return self.parts[0][2]


class Rows:
    """Some rows of cells: numbers, categories' fingerprints, and NaN for gaps.

    Args:
        X: The cells.
        execute: Runs programs, as `toolbox.execute` does.
    """

    def __init__(self, X: np.ndarray, execute: Execute) -> None:
        self.X, self.execute = np.ascontiguousarray(X, np.float64), execute
        # By `id`, each with its factor, so that no `id` is used again.
        self._values: dict[int, tuple[Factor, np.ndarray]] = {}
        self._bases: dict[int, tuple[Factor, Basis]] = {}
        self._column_bases: dict[int, Basis] = {}

    def __len__(self) -> int:
        return len(self.X)

    @cached_property
    def columns(self) -> np.ndarray:
        """The cells, with a row for each column."""
        _transpose(self.X, columns := np.empty(self.X.shape[::-1]))
        return columns

    @cached_property
    def standardised(self) -> tuple[np.ndarray, list[float], list[float]]:
        """The columns in units of their spreads, with their centres and spreads."""
        centres, spreads = standardise(columns := self.columns.copy())
        return columns, centres.tolist(), spreads.tolist()

    @cached_property
    def has_gaps(self) -> list[bool]:
        """Whether each column has a gap."""
        return np.isnan(self.columns).any(axis=1).tolist()

    def values(self, factor: Factor) -> np.ndarray:
        """Return a factor's value on each row, with NaN where it is missing or undefined."""
        if factor.program is None:
            return self.columns[factor.columns[0]]
        if id(factor) not in self._values:
            self.compute([factor])
        return self._values[id(factor)][1]

    def compute(self, factors: Iterable[Factor]) -> None:
        """Run all of some factors' programs in one call, ready for `values`."""
        if len(self._values) > KEPT_PROGRAMS:
            self._values, self._bases = {}, {}
        new = [f for f in factors if f.program is not None and id(f) not in self._values]
        computed = values_of(new, self.X, self.execute) if new else []
        for factor, values in zip(new, computed, strict=True):
            self._values[id(factor)] = factor, values

    def basis(self, factor: Factor) -> Basis:
        """Return a factor as a weighted sum, for fitting."""
        if factor.program is None:
            if (c := factor.columns[0]) not in self._column_bases:
                columns, centres, spreads = self.standardised
                parts = [(1.0, centres[c], spreads[c])]
                self._column_bases[c] = Basis([columns[c]], parts, self.has_gaps[c])
            return self._column_bases[c]
        if id(factor) not in self._bases:
            basis = self._linearised(factor)
            self._bases[id(factor)] = factor, basis
        return self._bases[id(factor)][1]

    def _linearised(self, factor: Factor) -> Basis:
        # Differences, and not `lgp.jacobian`, so that a replaced `toolbox.execute` is obeyed.
        constants, values = factor.constants, self.values(factor)
        rows = np.tile(values, (1 + len(constants), 1))
        if len(constants):
            steps = -STEP * np.where(constants, constants, 1)  # Inwards, away from `lgp.LIMIT`.
            moved = [factor.with_constants(each).program for each in constants + np.diag(steps)]
            rows[1:] = (self.execute(moved, self.X) - values) / steps[:, None]
            rows[0] -= np.sum(constants[:, None] * rows[1:], axis=0)
            # Where most of a row is one value, rounding errors must not pass for its spread.
            usual = standardise(rows.copy())[0][:, None]
            sizes = np.abs(rows)
            sizes[0] = np.sum(np.abs(constants[:, None] * rows[1:]), axis=0)
            np.copyto(rows, usual, where=np.abs(rows - usual) <= ROUNDING * sizes)
        centres, spreads = standardise(rows)
        parts = zip([1.0, *constants.tolist()], centres.tolist(), spreads.tolist(), strict=True)
        return Basis(list(rows), list(parts), bool(np.isnan(values).any()))


@bare_kernel
def _transpose(X: np.ndarray, columns: np.ndarray) -> None:
    for first in range(0, len(X), 64):  # In strips that stay in the cache.
        for c in range(len(columns)):
            for i in range(first, min(first + 64, len(X))):
                cell = X[np.uint64(i), c]
                is_wild = abs(cell) > DOUBLE_LIMIT
                columns[c, np.uint64(i)] = np.copysign(DOUBLE_LIMIT, cell) if is_wild else cell


def middle(values: np.ndarray) -> float:
    """Return the middle value, with gaps counted as the largest. `np.median` is much slower."""
    return float(np.sort(values)[len(values) // 2])


def standardise(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre and scale each row in place, by figures that a few wild values do not move."""
    sample = rows[:, :: 1 + rows.shape[1] // SAMPLE].copy()
    sample.sort()  # Gaps go last.
    centres, spreads = np.zeros(len(rows)), np.zeros(len(rows))
    _standardise(rows, sample, centres, spreads)
    return centres, spreads


@bare_kernel
def _standardise(
    rows: np.ndarray, sample: np.ndarray, centres: np.ndarray, spreads: np.ndarray
) -> None:
    for k in range(len(rows)):
        row, some, n = rows[k], sample[k], sample.shape[1]
        while n and np.isnan(some[n - 1]):
            n -= 1
        centre, spread = (some[n // 2], (some[n * 5 // 6] - some[n // 6]) / 2) if n else (0.0, 0.0)
        if not spread:  # Most rows have one value, so the nearest other sets the scale.
            spread = np.inf
            for i in range(len(row)):
                if 0 < abs(row[i] - centre) < spread:
                    spread = abs(row[i] - centre)
        centres[k], spreads[k] = centre, max(spread, 1e-100) if spread < np.inf else 1.0
        scale = 1 / spreads[k]
        for i in range(len(row)):
            row[i] = (row[i] - centre) * scale
