"""How far apart two rows are. The scale comes from the remembered rows, and follows them.

No value is clipped. In its place, no column may add more to a distance than all of them together
add for two random rows. So one wild cell makes a row unfamiliar, but hides nothing else.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import bare_kernel, summing_inlined
from deap_cmgp.scaling import quantile, scale, squash, tail_unit
from deap_cmgp.stream.distances import GROUP, add_differences, add_squares

NOVEL_SHARE = 0.03
"""The share of the remembered rows that have no neighbour within the radius."""
LEAST_RADIUS = 0.01  # For a sample in which nearly every row has a twin.
FAR = 1e18  # Its square is still finite in single precision.
# Rows that are compared with at a time. Long runs are quicker, unless a search may end early.
BLOCK, SHORT_BLOCK = 1024, 256
_TINY = 1e-6  # The spread of a constant column, as a share of its value.
_TAILS = 0.01, 0.99  # A value is wild if it lies further beyond these than they lie apart.
REACH = 2  # In radii: the distance at which a vote is believed by half.
FLOOR = 0.1  # Shared among the classes, so that no voter, and no label, rules a class out.
SIGNIFICANT_LEAD = 2  # A smaller lead in log likelihood may be chance.
BLURS = 0.01, 0.1, 0.3, 1.0
MAX_DISTANCE = np.float32(100)  # A weighted distance is cut here, so that `nearness` stays above 0.
_PAIRS = 2000  # Of labelled rows, on which the columns' relevance is measured.
_NO_TABLE, _NO_ROWS = np.empty((0, 0), np.float32), np.empty(0, np.int64)


@dataclass
class Space:
    """The way from rows to coordinates, and from coordinates to distances.

    Attributes:
        units: For each column, the size above which logarithms are taken, or 0 for none.
        centres: What is subtracted next.
        spreads: What it is then divided by; 0 where the column was constant.
        flagged: The columns that get a second coordinate, which says whether the cell is a gap.
        ceilings: The most that each coordinate adds to a squared distance.
        radius: The distance beyond which a row is novel.
        relevance: Each coordinate's weight in `weighted_distances`.
        blur: What to add to those distances before `nearness`: more, the more the classes overlap.
    """

    units: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    flagged: np.ndarray
    ceilings: np.ndarray
    radius: float = LEAST_RADIUS
    relevance: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    blur: float = BLURS[0]

    @classmethod
    def of(cls, X: np.ndarray, is_text: np.ndarray, ignored: np.ndarray) -> "Space":
        """Measure a space on the rows `X`. The columns marked in `ignored` add to no distance."""
        gaps, most = np.isnan(X), 2.0 * X.shape[1]
        flagged = np.flatnonzero(gaps.any(axis=0) | is_text)
        scalings = [
            (0, 0, 1) if text else _scaling(x) for x, text in zip(X.T, is_text, strict=True)
        ]
        ceilings = np.full(X.shape[1], most)
        counts = (np.unique(x, return_counts=True)[1] for x in X.T[is_text])
        ceilings[is_text] = _mismatch([1 - np.sum((n / len(X)) ** 2) for n in counts], most)
        empty = gaps.mean(axis=0)
        of_gaps = _mismatch(2 * empty * (1 - empty), most)[flagged]
        ceilings = np.append(ceilings * ~ignored, of_gaps)
        units, centres, spreads = np.array(scalings, float).T.copy()
        space = cls(units, centres, spreads, flagged, ceilings.astype(np.float32))
        space.radius = max(quantile(space.spacings(X), 1 - NOVEL_SHARE), LEAST_RADIUS)
        return space

    @property
    def sources(self) -> np.ndarray:
        """The column that each coordinate comes from."""
        return np.append(np.arange(len(self.units)), self.flagged)

    @cached_property
    def _weighing(self) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates that have any relevance, and the most that each one's difference counts.

        A number may add as much as two random rows lie apart, however little its column has
        mattered so far: a new kind of row may differ in nothing else.
        """
        most, is_number = np.sqrt(self.ceilings), self.ceilings >= 2 * len(self.units)
        wider = np.maximum(most, 1 / np.maximum(self.relevance, np.float32(_TINY)))
        return np.flatnonzero(self.relevance), np.where(is_number, wider, most)

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """Return the coordinates of rows, with a column for each row."""
        columns = np.ascontiguousarray(X.T, np.float64)
        points = np.empty((len(self.ceilings), len(X)), np.float32)
        _place(columns, self.units, self.centres, self.spreads, self.flagged, points)
        return points

    def distances(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the distance from each of some coordinates to each of the others, in radii."""
        self._compare(some, others, table := np.empty((some.shape[1], others.shape[1]), np.float32))
        return table

    def differences(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return how far pairs of rows lie apart in each coordinate, up to its ceiling."""
        return np.minimum(abs(some - others), np.sqrt(self.ceilings)[:, None])

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """Return `values`, which have a row for each coordinate, summed for each column."""
        totals = np.zeros((len(self.units), values.shape[1]))
        np.add.at(totals, self.sources, values)
        return totals

    def weigh_columns(self, points: np.ndarray, y: np.ndarray) -> None:
        """Set `relevance` from labelled rows, so that two random ones lie 1 apart.

        A coordinate counts by the square of how much more any two rows differ in it than two of
        one class do.
        """
        rng, counts = np.random.default_rng(0), np.bincount(y)
        some = rng.integers(len(y), size=_PAIRS)
        places = (counts.cumsum() - counts)[y[some]] + rng.integers(counts[y[some]])
        rows, classmates = points.take(some, 1), points.take(y.argsort(kind="stable")[places], 1)
        within, overall = (
            self.differences(rows, np.roll(classmates, step, 1)).mean(axis=1) for step in (0, 1)
        )
        slack = within.mean() / 10 + _TINY  # A coordinate that hardly varies shows nothing.
        relevance = ((overall + slack) / (within + slack)) ** 2
        relevance *= (points.min(axis=1) < points.max(axis=1)) & (self.ceilings > 0)
        self.relevance = (relevance / (relevance @ overall or 1)).astype(np.float32)

    def choose_blur(self, points: np.ndarray, y: np.ndarray) -> None:
        """Set `blur` to the one under which the other labelled rows best foretell a row's class."""
        counts = np.bincount(y)
        each = 1 + _PAIRS // 10 // np.count_nonzero(counts)
        places = (counts.cumsum() - counts)[:, None] + np.outer(counts, np.arange(each)) // each
        probes = np.unique(y.argsort(kind="stable")[places[counts > 1]])
        distances = np.minimum(
            self.weighted_distances(points.take(probes, 1), points), MAX_DISTANCE
        )
        distances[np.arange(len(probes)), probes] = 10 * MAX_DISTANCE  # No row votes for itself.
        weights = (1 / (counts[y] + 1)).astype(np.float32)
        own = weights * (y[probes, None] == y)

        def score(blur: float) -> float:
            _own_shares(distances, np.float32(blur), own, weights, shares := np.empty(len(probes)))
            return float(np.log(shares + FLOOR / len(counts)).sum())

        scores = np.array(list(map(score, BLURS)))
        self.blur = BLURS[np.argmax(scores >= scores.max() - SIGNIFICANT_LEAD)]

    def weighted_distances(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the sum of the differences times `relevance`, from each of some to each other."""
        table = np.zeros((some.shape[1], others.shape[1]), np.float32)
        add_differences(some, others, *self._weighing, self.relevance, table)
        return table

    def nearest(self, some: np.ndarray, others: np.ndarray, enough: float = 0) -> np.ndarray:
        """Return the distance to the nearest of the others, in radii, or infinity for none.

        A row's search may end at any that is nearer than `enough`, and then gives that distance.
        """
        return self._compare(some, others, _NO_TABLE, enough)

    def spacings(self, X: np.ndarray, most: int = 1000) -> np.ndarray:
        """Return the distance from evenly spaced rows of `X` to their nearest other one."""
        points = self.coordinates(X)
        probes = np.linspace(0, len(X) - 1, min(most, len(X)), dtype=int)
        least = self._compare(points.take(probes, 1), points, _NO_TABLE, 0, probes)
        return np.minimum(least * self.radius, np.sqrt(self.ceilings.sum()), dtype=np.float32)

    def _compare(
        self,
        some: np.ndarray,
        others: np.ndarray,
        table: np.ndarray,
        enough: float = 0,
        selves: np.ndarray = _NO_ROWS,
    ) -> np.ndarray:
        least = np.empty(some.shape[1])
        spare = np.empty((GROUP, SHORT_BLOCK if enough else BLOCK), np.float32)
        some, others = np.ascontiguousarray(some), np.ascontiguousarray(others)
        numbers = float(self.radius), float(enough * self.radius) ** 2
        add_squares(some, others, self.ceilings, selves, *numbers, spare, table, least)
        return least

    def lacks_a_scale_for(self, X: np.ndarray) -> bool:
        """Say whether `X` has a column's first gap, or a second value in a constant column."""
        if (gaps := np.isnan(X)).any() and np.delete(gaps, self.flagged, axis=1).any():
            return True
        return not self.spreads.all() and self.coordinates(X)[: X.shape[1]][self.spreads == 0].any()


@summing_inlined
def nearness(distance: Any, blur: Any) -> Any:
    """Return `(distance + blur) ** -8`."""
    square = (distance + blur) * (distance + blur)
    return np.float32(1) / ((square * square) * (square * square))


@summing_inlined
def pull(distances: np.ndarray, blur: np.float32, weights: np.ndarray) -> np.float32:
    """Return the weighted sum of some rows' `nearness`."""
    total = np.float32(0)
    for j in range(len(distances)):
        total += weights[j] * nearness(distances[j], blur)
    return total


@bare_kernel
def _own_shares(
    distances: np.ndarray, blur: np.float32, own: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = pull(distances[i], blur, own[i]) / pull(distances[i], blur, weights)


def _scaling(cells: np.ndarray) -> tuple[float, float, float]:
    """Return a column's unit, centre and spread. A few wild values do not move them."""
    values = cells[np.isfinite(cells)]
    if not len(values) or values.min() == values.max():
        return 0.0, values[0] if len(values) else 0.0, 0.0
    size = np.abs(values).max()  # Keeps every sum finite.
    low, high = np.sort(values)[[round(tail * (len(values) - 1)) for tail in _TAILS]] / size
    if low < high:
        values = np.clip(values / size, 2 * low - high, 2 * high - low) * size
    size = np.abs(values).max()
    unit = tail_unit(values / size)
    squashed, factor = squash(values / size, unit), 1.0 if unit else size
    return unit * size, squashed.mean() * factor, squashed.std() * factor


def _mismatch(chances: ArrayLike, most: float) -> np.ndarray:
    """Return what two different categories add, so that on average they add as a number does.

    `chances` are those that two random rows differ, in each of some columns.
    """
    return 2 / np.maximum(chances, 2 / most)


@bare_kernel
def _place(
    columns: np.ndarray,
    units: np.ndarray,
    centres: np.ndarray,
    spreads: np.ndarray,
    flagged: np.ndarray,
    points: np.ndarray,
) -> None:
    flags = len(columns)
    for c in range(len(columns)):
        spread = spreads[c] or _TINY * abs(centres[c]) or _TINY
        scale(columns[c], centres[c], units[c], spread, FAR, points[c])
        is_flagged = flags < len(points) and flagged[flags - len(columns)] == c
        for row in range(columns.shape[1]):
            is_gap = np.isnan(columns[c, row])
            if is_flagged:
                points[flags, row] = FAR * is_gap
            elif is_gap:
                points[c, row] = FAR
        flags += is_flagged
