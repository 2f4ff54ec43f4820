"""Fitting all of a score's numbers together: weights, ends, softness, coefficients and constants.

A band is a ramp of u = slopes * basis + shift, where the basis is that of its factors. The slopes
and the shift are fitted, and then read back as the band's own numbers.
"""

from collections.abc import Iterator
from itertools import islice
from math import copysign, inf
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp.cmgp.rules import newton
from deap_cmgp.cmgp.rules.model import Band, Rule, Score, replaced
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.rows import Basis
from deap_cmgp.cmgp.rules.task import Task

FLATTEST = 1e-6


class Fit(NamedTuple):
    """A score, and how it does on the rows that it was fitted on.

    Attributes:
        score: The score.
        loss: Its summed log loss.
        penalties: The price of each rule's ramps.
        active: How far each rule holds on each row.
    """

    score: Score
    loss: float
    penalties: np.ndarray
    active: np.ndarray

    def cost(self, prices: Prices) -> float:
        """Return the price of the score's form and of its numbers."""
        ridge = prices.ridge * sum([rule.weight**2 for rule in self.score.rules]) / 2
        return ridge + sum(self.penalties.tolist()) + prices.of_score(self.score)


def fitNumbers(
    score: Score, task: Task, prices: Prices, *, iterations: int = 7, like: Fit | None = None
) -> Fit:
    """Lower the loss, plus the price of large weights and steep ramps, by Levenberg-Marquardt.

    Args:
        score: Where to start. Its form stays as it is.
        task: The rows.
        prices: Their `ridge` and `sharpness` are used.
        iterations: The most steps. With 0, the score is only measured.
        like: An earlier fit to the same rows. The rules that it has too change only their weights,
            which is much quicker.
    """
    shared = {id(rule.conditions): i for i, rule in enumerate(like.score.rules)} if like else {}
    numbers = [score.bias, *[rule.weight for rule in score.rules]]
    layout: list[int] = []
    basis: list[np.ndarray] = []
    free: list[tuple[int, int, list[Basis], bool]] = []
    penalties, is_linear = [0.0] * len(score.rules), True
    for index, (_, conditions) in enumerate(score.rules):
        if like and (old := shared.get(id(conditions))) is not None:
            layout += newton.FIXED, index, len(basis), 1, 0, 0
            basis.append(like.active[old])
            penalties[index] = like.penalties[old]
            continue
        for position, condition in enumerate(conditions):
            first, start, kind, has_gaps = len(basis), len(numbers), newton.FIXED, False
            if isinstance(condition, Band):
                bases = list(map(task.rows.basis, condition.factors))
                for each in bases:
                    basis += each.rows
                    has_gaps |= each.has_gaps
                kind = newton.EDGE if condition.is_edge else newton.BAND
                numbers += _as_numbers(condition, bases) + [condition.if_missing] * has_gaps
                free.append((index, position, bases, has_gaps))
                is_linear &= len(basis) - first == len(bases)
            else:
                basis.append(condition.degrees(task.rows.values))
            layout += kind, index, first, len(basis) - first, start, has_gaps

    loss, own_penalties, active = newton.minimise(
        fitted := np.array(numbers, float),
        np.array(layout, np.int64).reshape(-1, 6),
        np.array(basis).reshape(-1, len(task)),
        len(score.rules),
        (task.offsets, task.in_class, task.weights),
        (float(prices.ridge), float(prices.sharpness)),
        iterations,
    )
    fit = Fit(score, loss, own_penalties + penalties if like else own_penalties, active)
    if not iterations or fitted.tolist() == numbers:
        return fit
    following = iter(fitted.tolist())
    bias, *weights = islice(following, 1 + len(score.rules))
    forms = [rule.conditions for rule in score.rules]
    for index, position, bases, has_gaps in free:
        band = _as_band(forms[index][position], bases, following, has_gaps)
        forms[index] = replaced(forms[index], position, band)
    fit = Fit(Score(bias, tuple(map(Rule, weights, forms))), *fit[1:])
    if is_linear:
        return fit
    # A program need not be linear in its constants, so the result is measured anew.
    both = (fitNumbers(each, task, prices, iterations=0, like=like) for each in (fit.score, score))
    return min(both, key=lambda each: each.loss + each.cost(prices))


def _as_numbers(band: Band, bases: list[Basis]) -> list[float]:
    """Return the slopes, the shift and, for two ends, the height of the ramps' meeting point."""
    _, coefficients, low, high, soft, _ = band
    steepness, slopes, typical = (0.5 if low > -inf else -0.5) / soft, [], 0.0
    for k, basis in enumerate(bases):
        for weight, centre, spread in basis.parts:
            slopes.append(steepness * coefficients[k] * weight * spread)
            typical += coefficients[k] * weight * centre
    if low == -inf or high == inf:
        return [*slopes, steepness * (typical - (high if low == -inf else low))]
    height = max(1.0, 0.5 + steepness * (high - low) / 2)
    return [*slopes, steepness * (typical - (low + high) / 2), height]


def _as_band(band: Any, bases: list[Basis], numbers: Iterator[float], has_gaps: bool) -> Band:
    """Undo `_as_numbers`, taking from `numbers` as many as are the band's."""
    factors, scales, typical = band.factors, [], 0.0
    for k, basis in enumerate(bases):
        slopes = []
        for _, centre, spread in basis.parts:
            slopes.append(_not_flat(next(numbers)) / spread)
            typical += slopes[-1] * centre
        scales.append(slopes[0])
        if len(slopes) > 1:
            moved = factors[k].with_constants(np.divide(slopes[1:], slopes[0]))
            factors = replaced(factors, k, moved)
    steepness = scales[0]
    middle, soft = (typical - next(numbers)) / steepness, 0.5 / abs(steepness)
    if band.is_edge:
        low, high = (middle, inf) if steepness > 0 else (-inf, middle)
    else:
        reach = (2 * next(numbers) - 1) * soft
        low, high = middle - reach, middle + reach
    coefficients = tuple([scale / steepness for scale in scales])
    if_missing = next(numbers) if has_gaps else band.if_missing
    return Band(factors, coefficients, low, high, soft, if_missing)


def _not_flat(slope: float) -> float:
    """A useless ramp flattens with every fit, and at 0 its ends would be infinite."""
    return copysign(max(abs(slope), FLATTEST), slope)
