"""Labelled rows, as the rule learner counts them."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from hashlib import sha256
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.common.teams import require_labelled
from deap_cmgp.compiled import bare_kernel

MAX_ROWS = 20_000  # More distinct rows are thinned to this, the largest classes most.
MAX_COUNT = 10**7  # If the lightest row were so many copies, the weights are no counts.
MIN_WEIGHT = 1e-9  # As a share of the largest weight, so that products of weights stay above 0.


class TrainingSet:
    """The distinct rows of a table, in an order that owes nothing to the table's own.

    Only the ratios of the weights matter, and a row of weight 2 is the same as two equal rows.

    Args:
        X: The rows, in any units, with NaN for a gap.
        y: Their classes, numbered from 0.
        weights: How much each row counts. The default is 1.
        text_columns: The columns whose numbers stand for categories.
        class_weights: The weight of each class's rows. By default, every class counts equally.
        is_rare: Says whether a column's category is one that no rule may name.

    Attributes:
        X: The distinct rows.
        y: Their classes.
        counts: How many observations each is worth.
        sizes: The sum of those for each class.
        class_weights: The weight of each class's rows.
        is_balanced: Whether every class counts equally.
        digest: Differs between training sets.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        text_columns: Sequence[int] = (),
        class_weights: Sequence[float] | None = None,
        is_rare: Callable[[int, float], bool] = lambda column, category: False,
    ) -> None:
        X, y = np.ascontiguousarray(X, np.float64), np.asarray(y)
        require_labelled(X, y)
        y, weights = y.astype(np.int64), np.ones(len(y)) if weights is None else np.asarray(weights)

        rows, totals, hashes = _distinct(X, y, weights / weights.max())
        counts = _counts(totals, X[rows], text_columns)
        self.sizes = np.bincount(y[rows], counts, y.max() + 1)
        kept = _thinned(y[rows])
        self.X, self.y, self.text_columns = X.take(rows[kept], 0), y[rows[kept]], text_columns
        thinning = self.sizes[self.y] / np.bincount(self.y, counts[kept])[self.y]
        self.counts = counts[kept] * thinning

        self.is_rare, self.is_balanced = is_rare, class_weights is None
        balancing = 1 / self.sizes.clip(MIN_WEIGHT)
        given = balancing if class_weights is None else np.array(class_weights)[: len(self.sizes)]
        self.class_weights = (given / given[self.sizes > 0].max()).clip(MIN_WEIGHT, 1)
        contents = hashes, counts, self.class_weights
        self.digest = sha256(b"".join(map(np.ndarray.tobytes, contents))).hexdigest()

    def __len__(self) -> int:
        return len(self.y)

    def mean_loss(self, odds: np.ndarray, factors: np.ndarray) -> float:
        """Return the mean log loss, with the classes weighted.

        Args:
            odds: Each class's odds on each row: (classes, rows).
            factors: What each class's odds are first multiplied by.
        """
        own = odds.take(self.y * len(self) + np.arange(len(self))) * factors[self.y]
        chances = own / (factors @ odds)
        weights = self.counts * self.class_weights[self.y]
        return float(-(weights * np.log(chances)).sum() / weights.sum())


def _distinct(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return one row of each kind, the kind's summed weight, and the hash by which it is sorted."""
    rows = np.flatnonzero(weights > 0)
    _hash(X.view(np.uint64), rows, hashes := y[rows].astype(np.uint64))
    order = hashes.argsort()
    rows, hashes = rows[order], hashes[order]
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    return rows[starts], np.add.reduceat(weights[rows].clip(MIN_WEIGHT), starts), hashes[starts]


@bare_kernel
def _hash(bits: np.ndarray, rows: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(rows)):
        state = hashes[i]
        for column in range(-1, bits.shape[1]):  # The class is mixed by itself first.
            state ^= bits[rows[i], column] if column >= 0 else np.uint64(1 << 32)
            state = (state ^ state >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
            state ^= state >> np.uint64(29)
        hashes[i] = state


def _counts(totals: np.ndarray, X: np.ndarray, text_columns: Sequence[int]) -> np.ndarray:
    """Return how many observations each distinct row is worth, whatever the scale of `totals`.

    Whole multiples of one unit are counts, if rows could recur so often by chance. For any other
    weights, the evidence is Kish's effective size, on which the few heaviest rows have no say.
    """
    if unit := _common_unit(totals):
        counts = (totals / unit).round()
        once, twice, oftener = np.bincount(counts.clip(1, 3).astype(int), minlength=4)[1:]
        if once > twice >= oftener / 4 or _is_crowded(X, text_columns):
            return counts
    usual = totals.clip(0, np.quantile(totals, 0.99, method="lower"))
    return (totals * (usual.sum() / np.sum(usual**2))).astype(np.float32).astype(float)


def _is_crowded(X: np.ndarray, text_columns: Sequence[int]) -> bool:
    """Say whether many rows differ only in their class, or they fill much of a grid of levels."""
    n_cells, levels = len(np.unique(X, axis=0)), [len(np.unique(column)) for column in X.T]
    has_measurement = any(2 * n > len(X) for c, n in enumerate(levels) if c not in text_columns)
    return 4 * n_cells <= 3 * len(X) or (4 * n_cells >= prod(levels) and not has_measurement)


def _common_unit(totals: np.ndarray) -> float | None:
    """Return the largest number of which all are whole multiples, if it is not a tiny one."""
    unit = least = totals.min()
    while least < MAX_COUNT * unit:
        multiples = totals / unit
        if not len(others := multiples[np.abs(multiples - multiples.round()) > 1e-12 * multiples]):
            return unit
        unit /= max(2, Fraction(others.min()).limit_denominator(MAX_COUNT).denominator)
    return None


def _thinned(y: np.ndarray) -> np.ndarray:
    """Return the positions of at most `MAX_ROWS` rows: the first of each class."""
    if len(y) <= MAX_ROWS:
        return np.arange(len(y))
    sizes = np.sort(np.bincount(y))
    rooms = (MAX_ROWS - (sizes.cumsum() - sizes)) // np.arange(len(sizes), 0, -1)
    room = rooms[np.argmax(sizes > rooms)]
    return np.sort(np.concatenate([np.flatnonzero(y == c)[:room] for c in range(len(sizes))]))
