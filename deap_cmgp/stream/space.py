"""How far apart two rows are. The scale comes from the remembered rows, and follows them.

No value is clipped. In its place, no column may add more to a distance than all of them together
add for two random rows. So one wild cell makes a row unfamiliar, but hides nothing else.
"""

from dataclasses import dataclass

import numpy as np

from deap_cmgp.compiled import kernel
from deap_cmgp.scaling import scale, squash, tail_unit

NOVEL_SHARE = 0.03
"""The share of the remembered rows that have no neighbour within the radius."""
LEAST_RADIUS = 0.01  # For a sample in which nearly every row has a twin.
FAR = 1e18  # Its square is still finite in single precision.
_TINY = 1e-6  # The spread of a constant column, as a share of its value.
_TAILS = 0.01, 0.99  # A value is wild if it lies further beyond these than they lie apart.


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
    """

    units: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    flagged: np.ndarray
    ceilings: np.ndarray
    radius: float = LEAST_RADIUS

    @classmethod
    def of(cls, X: np.ndarray, is_text: np.ndarray, ignored: np.ndarray) -> "Space":
        """Measure a space on the rows `X`. The columns marked in `ignored` add to no distance."""
        gaps, most = np.isnan(X), 2.0 * X.shape[1]
        flagged = np.flatnonzero(gaps.any(axis=0) | is_text)
        scalings = [
            (0, 0, 1) if text else _scaling(x) for x, text in zip(X.T, is_text, strict=True)
        ]
        ceilings = np.full(X.shape[1], most)
        ceilings[is_text] = [_mismatch(x, most) for x in X.T[is_text]]
        ceilings = np.append(ceilings * ~ignored, [_mismatch(x, most) for x in gaps.T[flagged]])
        units, centres, spreads = np.array(scalings, float).T.copy()
        space = cls(units, centres, spreads, flagged, ceilings.astype(np.float32))
        space.radius = max(float(np.quantile(space.spacings(X), 1 - NOVEL_SHARE)), LEAST_RADIUS)
        return space

    @property
    def sources(self) -> np.ndarray:
        """The column that each coordinate comes from."""
        return np.append(np.arange(len(self.units)), self.flagged)

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """Return the coordinates of rows, with a column for each row."""
        columns = np.ascontiguousarray(X.T, np.float64)
        return _coordinates(columns, self.units, self.centres, self.spreads, self.flagged)

    def distances(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the distance from each of some coordinates to each of the others, in radii."""
        return np.sqrt(self._squares(some, others)) / np.float32(self.radius)

    def nearest(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the distance to the nearest of the others, in radii, or infinity for none."""
        if not some.shape[1] or not others.shape[1]:
            return np.full(some.shape[1], np.inf)
        return np.sqrt(self._squares(some, others).min(axis=1), dtype=float) / self.radius

    def _squares(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return _squares(np.ascontiguousarray(some), np.ascontiguousarray(others), self.ceilings)

    def spacings(self, X: np.ndarray, most: int = 1000) -> np.ndarray:
        """Return the distance from evenly spaced rows of `X` to their nearest other one."""
        probes = np.unique(np.linspace(0, len(X) - 1, most, dtype=int))
        points = self.coordinates(X)
        squares = self._squares(points[:, probes], points)
        squares[np.arange(len(probes)), probes] = self.ceilings.sum()
        return np.sqrt(squares.min(axis=1))

    def lacks_a_scale_for(self, X: np.ndarray) -> bool:
        """Say whether `X` has a column's first gap, or a second value in a constant column."""
        numbers = self.coordinates(X)[: len(self.units)]
        is_plain = ~np.isin(np.arange(len(self.units)), self.flagged)
        return bool(numbers[self.spreads == 0].any() or np.isnan(X[:, is_plain]).any())


def _scaling(cells: np.ndarray) -> tuple[float, float, float]:
    """Return a column's unit, centre and spread. A few wild values do not move them."""
    values = cells[np.isfinite(cells)]
    if not len(values) or values.min() == values.max():
        return 0.0, values[0] if len(values) else 0.0, 0.0
    size = np.abs(values).max()  # Keeps every sum finite.
    low, high = np.quantile(values / size, _TAILS, method="nearest")
    if low < high:
        values = np.clip(values / size, 2 * low - high, 2 * high - low) * size
    size = np.abs(values).max()
    unit = tail_unit(values / size)
    squashed, factor = squash(values / size, unit), 1.0 if unit else size
    return unit * size, squashed.mean() * factor, squashed.std() * factor


def _mismatch(cells: np.ndarray, most: float) -> float:
    """Return what two different categories add, so that on average they add as a number does."""
    shares = np.unique(cells, return_counts=True)[1] / len(cells)
    return 2 / max(1 - np.sum(shares**2), 2 / most)


@kernel
def _coordinates(
    columns: np.ndarray,
    units: np.ndarray,
    centres: np.ndarray,
    spreads: np.ndarray,
    flagged: np.ndarray,
) -> np.ndarray:
    points = np.empty((len(columns) + len(flagged), columns.shape[1]), np.float32)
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
    return points


@kernel
def _squares(some: np.ndarray, others: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
    totals = np.zeros((some.shape[1], others.shape[1]), np.float32)
    for c in range(0, len(others) - 1, 2):  # Two at a time halves the passes over `totals`.
        first, second, a_most, b_most = others[c], others[c + 1], ceilings[c], ceilings[c + 1]
        for i in range(len(totals)):
            total, a, b = totals[i], some[c, i], some[c + 1, i]
            for j in range(len(total)):
                total[j] += min((a - first[j]) ** 2, a_most) + min((b - second[j]) ** 2, b_most)
    if len(others) % 2:
        last, most = others[-1], ceilings[-1]
        for i in range(len(totals)):
            total, a = totals[i], some[-1, i]
            for j in range(len(total)):
                total[j] += min((a - last[j]) ** 2, most)
    return totals
