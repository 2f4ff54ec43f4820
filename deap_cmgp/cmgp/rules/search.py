"""The greedy search for one more condition, among the columns and some evolved programs."""

from collections.abc import Sequence
from math import inf, log1p

import numpy as np

from deap_cmgp.cmgp.rules import scanning
from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.model import ONE_OFF, Band, Condition, OneOf, ramps
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.rows import middle
from deap_cmgp.cmgp.rules.task import Task

SOFTNESSES = 2, 1, 0.5, 0.2, 0.05  # As multiples of the typical distance from an end.
RIVALS = 8  # Factors whose margins are compared.
WIDEST = 1e6  # A band, likewise. The fit could not place the near end of a wider one.


class Search:
    """Score tests of every factor against a task's residuals.

    Args:
        task: The rows.
        columns: The columns to try.
        programs: Evolved factors to try too.
        prices: What conditions cost.
        in_use: The columns that the class's score mentions already.
        regions: For each place where a condition may go, how far each row lies in it.
        signs: With 1, a region's condition must pick rows that want a higher score than the rest;
            with -1, a lower; with 0, either.

    Attributes:
        numeric: The columns of numbers. They are the first factors, and `programs` are the rest.
        costs: The price of each factor.
        nets: For each region, the gain of its best condition, less the price.
    """

    def __init__(
        self,
        task: Task,
        columns: Sequence[int],
        programs: Sequence[Factor],
        prices: Prices,
        in_use: set[int],
        regions: np.ndarray,
        signs: np.ndarray,
    ) -> None:
        self.task, self.prices, self.programs, self._regions = task, prices, programs, regions
        self.numeric = [column for column in columns if column not in task.texts]
        known = in_use | prices.known
        price_of = {c: prices.term + prices.new_column * (c not in known) for c in columns}
        others = [prices.of_factor(f) + prices.of_columns({*f.columns} - in_use) for f in programs]
        self.costs = np.array([*map(price_of.get, self.numeric), *others], float)

        self._values = task.rows.columns.take(self.numeric, 0)
        if programs:
            task.rows.compute(programs)
            self._values = np.vstack([self._values, *map(task.rows.values, programs)])
        self._bins = scanning.binned(self._values, task.probes)
        test = regions, signs, task.residuals, task.curvatures
        self._intervals = scanning.best_intervals(self._bins, *test, prices.second_end)
        gains = self._intervals[..., 0]
        nets, self._sets = [np.where(gains > 0, gains - self.costs, -inf)], []
        for column in filter(task.texts.__contains__, columns):
            keys, codes = task.texts[column]
            found, order = scanning.best_sets(codes, len(keys), *test, prices.naming)
            nets.append(found[:, :1] - price_of[column])
            self._sets.append((column, found, order))
        self._nets = np.concatenate(nets, axis=1)
        self.nets: list[float] = self._nets.max(axis=1, initial=-inf).tolist()

    def factor(self, index: int) -> Factor:
        """Return one of the columns of numbers, or of the programs that follow them."""
        n = len(self.numeric)
        return Factor((self.numeric[index],)) if index < n else self.programs[index - n]

    def condition(self, region: int) -> Condition | None:
        """Build a region's best condition. Most are never built."""
        if (text := self._nets[region].argmax() - len(self.costs)) < 0:
            return self._band(region)
        column, found, order = self._sets[text]
        size, n = map(int, found[region, 1:])
        sides = order[region, :size], order[region, size:n]
        return _one_of(Factor((column,)), self.task.texts[column][0], *sides)

    def _ends(self, region: int, index: int) -> tuple[float, float, float]:
        _, first, end, _ = self._intervals[region, index].tolist()
        values, bins = self._values[index], self._bins[index]
        return scanning.ends_of(values, bins, self._regions[region], first, end)

    def _roomiest(self, region: int) -> int:
        """Return the best factor, allowing for margins. Many may part a few rows from the rest."""
        nets, sharpness = self._nets[region, : len(self.costs)].tolist(), self.prices.sharpness

        def worth(index: int) -> float:
            spread = self.task.rows.basis(self.factor(index)).spread
            room = self._ends(region, index)[2] / spread
            return nets[index] + sharpness * (log1p(room) if 0 < room < inf else 0)

        best, *others = sorted(range(len(nets)), key=nets.__getitem__, reverse=True)[:RIVALS]
        others = [index for index in others if nets[index] >= nets[best] - sharpness]
        return max(best, *others, key=worth) if others else best

    def _band(self, region: int) -> Condition | None:
        index = self._roomiest(region)
        factor, values = self.factor(index), self._values[index]
        _, first, end, gaps = self._intervals[region, index].tolist()
        if end - first in (0, scanning.GAPS):  # It parts the gaps from all the numbers.
            return None if factor.program else OneOf((factor,), (), True, negated=end > first)
        low, high, margin = self._ends(region, index)
        if low >= high:  # Its values differ from their neighbours only in the last bit.
            return None
        probes = values[self.task.probes]
        typical = middle(np.minimum(abs(probes - low), abs(probes - high)))
        if WIDEST * typical < high - low < inf:  # The far end only fences off wild values.
            centre = middle(probes)
            low, high = (low, inf) if abs(centre - low) < abs(centre - high) else (-inf, high)
        # A ramp must reach some rows, or nothing tells the fit which way to move it.
        least, most = max(1e-100, 1.2 * margin), (high - low) / 2
        softnesses = [min(max(least, typical * each), most) for each in SOFTNESSES]
        degrees = np.array([ramps(values, low, high, soft, gaps) for soft in softnesses])
        inside = self._regions[region] * (self._regions[region] > scanning.FAINT)
        g, h = self.task.residuals * inside, self.task.curvatures * inside
        gains, _, _ = newton_steps(degrees, g, h)
        return Band((factor,), (1.0,), low, high, softnesses[gains.argmax()], gaps)


def _one_of(factor: Factor, keys: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> OneOf:
    """Return the condition that holds for the categories `inside`, naming the shorter side."""
    # One-off values have no name, so the side that holds them is the one left unnamed.
    side = min(inside, outside, key=lambda codes: (ONE_OFF in keys[codes], len(codes)))
    listed = np.sort(keys[side])
    is_gap = np.isnan(listed)
    return OneOf((factor,), tuple(listed[~is_gap].tolist()), bool(is_gap.any()), side is outside)


def newton_steps(
    changes: np.ndarray, g: np.ndarray, h: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the gain of adding each row of `changes` to a score, its weight, and its mean.

    The bias takes up the mean. `g` are the residuals, and `h` the curvatures.
    """
    means = changes @ h / (h.sum() + 1e-9)
    centred = changes - means[:, None]
    slopes, curves = centred @ g, centred**2 @ h + scanning.STEADY
    return slopes**2 / (2 * curves), slopes / curves, means
