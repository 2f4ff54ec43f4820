"""The greedy search for one more condition, among the columns and some evolved programs."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, log1p
from typing import Any

import numpy as np

from deap_cmgp.cmgp.rules import scanning
from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.model import ONE_OFF, Band, Condition, OneOf, ramps
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.task import Task

FAINT = 0.05  # Rows on which a rule holds less than this are left out of its search.
SOFTNESSES = np.array([2, 1, 0.5, 0.2, 0.05])  # As multiples of the typical distance from an end.
RIVALS = 8  # Factors whose margins are compared.
WIDEST = 1e6  # A band, likewise. The fit could not place the near end of a wider one.

Found = tuple[float, Callable[[], Condition | None]]
"""A gain less its price, and what builds the condition. Most are never built."""


class Search:
    """Score tests of every factor against a task's residuals.

    Args:
        task: The rows.
        columns: The columns to try.
        programs: Evolved factors to try too.
        prices: What conditions cost.
        in_use: The columns that the class's score mentions already.
    """

    def __init__(
        self,
        task: Task,
        columns: Sequence[int],
        programs: Sequence[Factor],
        prices: Prices,
        in_use: set[int],
    ) -> None:
        self.task, self.prices = task, prices
        numeric = [Factor((column,)) for column in columns if column not in task.texts]
        self.factors = [*numeric, *programs]
        self.texts = [Factor((column,)) for column in columns if column in task.texts]
        costs = [
            prices.of_factor(factor) + prices.of_columns(set(factor.columns) - in_use)
            for factor in self.factors + self.texts
        ]
        self.costs, self.text_costs = np.split(np.array(costs), [len(self.factors)])
        self.values = np.array(list(map(task.rows.values, self.factors))).reshape(-1, len(task))
        self.probes = scanning.probe_rows(task.residuals)
        self.bins = scanning.binned(self.values, self.probes)

    def within(self, degrees: np.ndarray, sign: float) -> Found:
        """Return the best condition for the rows on which a rule holds by `degrees`.

        With a `sign` of 1, its rows must want a higher score than the rest; with -1, a lower.
        """
        rows, prices = np.flatnonzero(degrees > FAINT), self.prices
        g, h = (each[rows] * degrees[rows] for each in (self.task.residuals, self.task.curvatures))
        options: list[Found] = [(-inf, lambda: None)]
        if self.factors:
            found = scanning.best_intervals(self.bins, rows, g, h, sign, prices.second_end)
            nets = np.where(found[:, 0] > 0, found[:, 0] - self.costs, -inf)
            options.append((nets.max(), partial(self._band, nets, found, rows, g, h)))
        for factor, cost in zip(self.texts, self.text_costs, strict=True):
            keys, codes = self.task.texts[factor.columns[0]]
            gain, *sides = scanning.best_set(codes, len(keys), rows, g, h, sign, prices.naming)
            options.append((gain - cost, partial(_one_of, factor, keys, *sides)))
        return max(options, key=lambda option: option[0])

    def _roomiest(self, nets: np.ndarray, found: np.ndarray, rows: np.ndarray) -> int:
        """Return the best factor, allowing for margins. Many may part a few rows from the rest."""

        def worth(index: int) -> float:
            values, bins = self.values[index][rows], self.bins[index][rows]
            margin = scanning.ends_of(values, bins, *found[index, 1:3])[2]
            room = margin / self.task.rows.basis(self.factors[index]).spreads[0]
            return nets[index] + self.prices.sharpness * (log1p(room) if 0 < room < inf else 0)

        leaders = np.argsort(-nets, kind="stable")[:RIVALS]
        return max(leaders[nets[leaders] >= nets.max() - self.prices.sharpness].tolist(), key=worth)

    def _band(self, nets: Any, found: Any, rows: Any, g: Any, h: Any) -> Condition | None:
        index = self._roomiest(nets, found, rows)
        factor, values = self.factors[index], self.values[index][rows]
        _, first, end, gaps = found[index].tolist()
        if end - first in (0, scanning.GAPS):  # It parts the gaps from all the numbers.
            return None if factor.program else OneOf((factor,), (), True, negated=end > first)
        low, high, margin = scanning.ends_of(values, self.bins[index][rows], first, end)
        probes = self.values[index][self.probes]
        typical = np.sort(np.minimum(abs(probes - low), abs(probes - high)))[len(probes) // 2]
        if WIDEST * typical < high - low < inf:  # The far end only fences off wild values.
            middle = np.sort(probes)[len(probes) // 2]
            low, high = (low, inf) if abs(middle - low) < abs(middle - high) else (-inf, high)
        # A ramp must reach some rows, or nothing tells the fit which way to move it.
        softnesses = np.fmax(typical * SOFTNESSES, 1.2 * margin).clip(1e-100, (high - low) / 2)
        degrees = np.array([ramps(values, low, high, soft, gaps) for soft in softnesses])
        soft = softnesses[newton_steps(degrees, g, h)[0].argmax()]
        return Band((factor,), (1.0,), low, high, float(soft), float(gaps))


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
