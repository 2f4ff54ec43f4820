"""All that conditions may test, computed once on the training rows."""

from collections.abc import Callable, Sequence
from functools import partial
from math import lgamma, log
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.common.teams import Execute
from deap_cmgp.compiled import bare_kernel, inlined
from deap_cmgp.rare_values import UNNAMED
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.model import OneOf
from deap_cmgp.rules.rows import Rows
from deap_cmgp.rules.training import TrainingSet


class Feature(NamedTuple):
    """What one row of `Features.values` holds.

    Attributes:
        source: A column or a formula; a set of categories; or None for a formula's derivative.
        columns: The columns that it mentions.
        centre: Its median, roughly.
        spread: How far its values typically lie from that.
        has_gaps: Whether it is missing or undefined on any row.
    """

    source: Any
    columns: tuple[int, ...]
    centre: float = 0.0
    spread: float = 1.0
    has_gaps: bool = False


class Features(list[Feature]):
    """The columns, and then each formula and set of categories that has been tried.

    Attributes:
        rows: The cells.
        values: A row for each feature, less its centre and divided by its spread.
        ranges: The least and the greatest value in each of those rows.
        sizes: What each one's price depends on: its terms; a formula's steps of arithmetic; and
            the logarithm of how many sets of categories are as long as it is.
        subjects: A hash of each one's columns; or of its categories, negated if the set is.
        numeric: The columns of numbers that vary.
        keys: The categories of each column that has some. A gap in a number counts as one.
        codes: For each of those columns, each row's place among all the columns' categories.
        starts: The place of each one's first category, and then the number of them all.
    """

    def __init__(self, training: TrainingSet, execute: Execute) -> None:
        self.rows, self._places = Rows(training.X, execute), dict[Any, Any]()
        columns, texts = self.rows.columns, set(training.text_columns)
        self.values, self.ranges = np.empty((0, len(training)), np.float32), np.empty((0, 2))
        self.sizes, self.subjects = np.empty((0, 3)), np.empty(0, np.int64)
        self._add([Factor((column,)) for column in range(len(columns))], columns)
        # No limit could be written between values that differ only in their last bits.
        self.numeric = [
            column
            for column, (least, most) in enumerate(self.ranges[: len(self)].tolist())
            if (most - least) * self[column].spread > 1e-14 * abs(self[column].centre)
            and column not in texts
        ]

        self.keys, codes, starts = dict[int, np.ndarray](), [], [0]
        for column, cells in enumerate(columns):
            if column in texts or self[column].has_gaps:
                cells = cells if column in texts else cells * 0 + UNNAMED
                self.keys[column], own = _coded(cells, partial(training.is_rare, column))
                codes.append(own + starts[-1])
                starts.append(starts[-1] + len(self.keys[column]))
        self.codes = np.array(codes, np.uint32).reshape(-1, len(training))
        self.starts = np.array(starts)

    def on(self, places: Sequence[int], rows: np.ndarray) -> np.ndarray:
        """Return some features' values on some of the rows."""
        out = np.empty((len(places), len(rows)), np.float32)
        _gather(self.values, np.array(places, int), rows, out)
        return out

    def of_factors(self, factors: Sequence[Factor]) -> list[int]:
        """Return the places of some columns and formulas, adding those that are new."""
        keys = list(map(_key, factors))
        new = {k: f for k, f in zip(keys, factors, strict=True) if f.program is not None}
        if new := {key: factor for key, factor in new.items() if key not in self._places}:
            self._places |= zip(new, range(len(self), len(self) + len(new)), strict=True)
            formulas = list(new.values())
            self._add(formulas, np.array(self.rows.computed(formulas)))
        return [self._places.get(key, key) for key in keys]

    def of_constants(self, place: int) -> range:
        """Return the places of a feature's derivatives, one for each of its constants."""
        if (place,) not in self._places:
            first = len(self)
            for slopes in self.rows.derivatives(self[place].source):
                size = float(np.abs(slopes).mean()) or 1.0
                self._append(Feature(None, (), 0.0, size), slopes / size)
            self._places[place,] = range(first, len(self))
        return self._places[place,]

    def of_set(self, condition: OneOf) -> int:
        """Return the place of a condition on categories, adding it if it is new."""
        if condition not in self._places:
            columns = condition.factors[0].columns
            n = max(2, len(self.keys.get(columns[0], ())))
            k = min(len(condition.categories) + condition.or_missing, n)
            ways = max(0.0, lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - log(2))
            self._places[condition] = len(self)
            self._append(Feature(condition, columns), condition.degrees(self.rows.values))
            subject = hash(str(condition._replace(negated=False)))
            self.sizes[len(self) - 1] = 1, 0, ways
            self.subjects[len(self) - 1] = -subject if condition.negated else subject
        return self._places[condition]

    def _append(self, feature: Feature, values: np.ndarray) -> None:
        self._make_room(1)
        self.values[len(self)] = values
        self.append(feature)

    def _add(self, factors: Sequence[Factor], numbers: np.ndarray) -> None:
        self._make_room(len(factors))
        sample, scales = np.sort(numbers[:, :500]), np.empty((len(factors), 3))
        _standardise(numbers, sample, scales, self.values[len(self) :], self.ranges[len(self) :])
        for factor, (centre, spread, gaps) in zip(factors, scales.tolist(), strict=True):
            steps = len(factor.program) - 1 if factor.program else 0
            self.sizes[len(self)] = len(factor.columns), steps, 0
            self.subjects[len(self)] = hash(str(sorted(factor.columns)))
            self.append(Feature(factor, factor.columns, centre, spread, gaps > 0))

    def _make_room(self, n: int) -> None:
        if len(self) + n > len(self.values):
            for name in ("values", "ranges", "sizes", "subjects"):
                old = getattr(self, name)
                setattr(self, name, np.zeros((2 * (len(self) + n) + 32, *old.shape[1:]), old.dtype))
                getattr(self, name)[: len(self)] = old[: len(self)]


def _key(factor: Factor) -> Any:
    if factor.program is None:
        return factor.columns[0]
    return b"".join(factor.program) if isinstance(factor.program, lgp.Program) else str(factor)


def _coded(cells: np.ndarray, is_unnamed: Callable[[float], bool]) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's categories, and each cell's place among them."""
    keys, codes = np.unique(cells, return_inverse=True)
    named = [UNNAMED if key == key and is_unnamed(key) else key for key in keys.tolist()]
    keys, merged = np.unique(named, return_inverse=True)
    return keys, merged[codes]


@bare_kernel
def _gather(values: np.ndarray, places: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(places)):
        source, target = values[places[k]], out[k]
        for i in range(len(rows)):
            target[i] = source[rows[i]]


@inlined
def _middle(values: np.ndarray, n: int) -> tuple[float, float]:
    """Return the median of the first `n` sorted values, and their spread."""
    return (values[n // 2], (values[n * 5 // 6] - values[n // 6]) / 2) if n else (0.0, 0.0)


@bare_kernel
def _standardise(
    numbers: np.ndarray, sample: np.ndarray, scales: np.ndarray, out: np.ndarray, ranges: np.ndarray
) -> None:
    """Centre and scale each row, by figures from a sorted sample that wild values do not move."""
    for k in range(len(numbers)):
        row, some, n, distinct = numbers[k], sample[k], sample.shape[1], 0
        while n and np.isnan(some[n - 1]):
            n -= 1
        centre, spread = _middle(some, n)
        for i in range(n):
            some[distinct] = some[i]
            distinct += distinct == 0 or some[i] != some[distinct - 1]
        own_centre, own_spread = _middle(some, distinct)
        if max(spread, abs(centre - own_centre)) > 100 * own_spread > 0:  # A common placeholder.
            centre, spread = own_centre, own_spread
        if not spread:  # Most rows have one value, so the nearest other sets the scale.
            spread = np.inf
            for i in range(len(row)):
                if 0 < abs(row[i] - centre) < spread:
                    spread = abs(row[i] - centre)
        spread = max(spread, 1e-100) if spread < np.inf else 1.0
        scale, least, most, gaps = 1 / spread, 0.0, 0.0, 0
        for i in range(len(row)):
            value = (row[i] - centre) * scale
            # Clipped, so that products stay within single precision.
            out[k, i] = value = 1e12 if value > 1e12 else -1e12 if value < -1e12 else value
            least, most = value if value < least else least, value if value > most else most
            gaps += value != value
        scales[k, 0], scales[k, 1], scales[k, 2] = centre, spread, gaps
        ranges[k, 0], ranges[k, 1] = least, most
