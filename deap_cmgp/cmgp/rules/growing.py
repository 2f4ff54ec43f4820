"""Ways to make a score one step larger: a new rule, one more condition, or one more factor."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.model import Band, Condition, OneOf, Rule, Score
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.search import Search, newton_steps
from deap_cmgp.cmgp.rules.task import Task

FIRST_WEIGHT = 4.0  # The most that a new rule starts with. Newton's first step overshoots.
# An estimate is rough. So a move is worth a fit if it comes within this share of a term's price of
# paying, and has this share of the best move's net gain.
HOPE, NEAR = 0.8, 0.15
WILD = 5.0  # A factor is tested as if it lay within this many spreads of its centre.


class Move(NamedTuple):
    """An estimate of what a change would gain less its price, and what makes the changed score."""

    net: float
    make: Callable[[], Score | None]


def growBest(
    score: Score,
    task: Task,
    prices: Prices,
    programs: Sequence[Factor],
    failures: int,
    *,
    max_conditions: int = 3,
    max_factors: int = 4,
    tries: int = 4,
    rng: Any = random,
) -> list[Score]:
    """Return the larger scores that a score test finds most promising. They are not fitted yet.

    Args:
        score: The score to add to.
        task: The rows, under that score.
        prices: What each part costs.
        programs: Evolved factors, which are tried beside the columns.
        failures: How many generations in a row have changed nothing. After one, only a random
            half of the columns is searched, so that other moves get their turn.
        max_conditions: The most conditions in a rule.
        max_factors: The most factors in a condition's sum.
        tries: The most scores to return.
        rng: Draws that half.
    """
    columns = [c for c in range(task.X.shape[1]) if not failures or rng.random() >= 0.5]
    search = Search(task, columns, programs, prices, set(score.columns))
    kinds = (
        _new_rules(score, search),
        _more_conditions(score, search, max_conditions),
        _more_factors(score, search, max_factors),
    )
    moves = _best([move for kind in kinds for move in _best(list(kind))[: tries // 2 + tries % 2]])
    least = NEAR * max(moves[0].net, 0) - HOPE * prices.term if score.rules else -1e300
    made = (move.make() for move in moves if move.net > least)
    return list(islice(filter(None, made), tries))


def _best(moves: list[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: -move.net)


def _new_rules(score: Score, search: Search) -> Iterator[Move]:
    net, condition = search.within(np.ones(len(search.task)), 0.0)
    yield Move(net, lambda: _with_rule(score, condition(), search.task))


def _with_rule(score: Score, condition: Condition | None, task: Task) -> Score | None:
    if condition is None:
        return None
    degrees = condition.degrees(task.rows.values)
    _, (weight,), (mean,) = newton_steps(degrees[None], task.residuals, task.curvatures)
    weight = float(np.clip(weight, -FIRST_WEIGHT, FIRST_WEIGHT))
    return Score(score.bias - weight * float(mean), (*score.rules, Rule(weight, (condition,))))


def _more_conditions(score: Score, search: Search, most: int) -> Iterator[Move]:
    """Narrow each rule. One with a single edge is also narrowed from its other side."""
    for index in range(len(score.rules)):
        for version in filter(None, (score, score.turned(index))):
            rule = version.rules[index]
            if len(rule.conditions) < most:
                degrees = rule.degrees(search.task.rows.values)
                net, condition = search.within(degrees, float(np.sign(rule.weight)))
                yield Move(net, partial(_with_condition, version, index, most, condition))


def _with_condition(
    score: Score, index: int, position: int, make: Callable[[], Condition | None]
) -> Score | None:
    if (condition := make()) is None:
        return None
    rule = score.rules[index]
    for i, other in enumerate(rule.conditions):
        if (
            isinstance(other, OneOf)
            and isinstance(condition, OneOf)
            and other.factors == condition.factors
        ):
            position, condition = i, other.and_also(condition)
    return score.with_rule(index, rule.with_condition(position, condition))


def _more_factors(score: Score, search: Search, most: int) -> Iterator[Move]:
    """Tilt each band's ramps by one more factor, allowing for its ends and softness to move too."""
    task, values = search.task, search.task.rows.values
    usable = [i for i, factor in enumerate(search.factors) if not len(factor.constants)]
    if not usable or most < 2:
        return
    bases = {i: task.rows.basis(search.factors[i]) for i in usable}
    factors = np.array([basis.rows[0] for basis in bases.values()]).clip(-WILD, WILD)
    factors[np.isnan(factors)] = 0
    squares = factors**2
    for index, rule in enumerate(score.rules):
        active = rule.degrees(values)
        for position, band in enumerate(rule.conditions):
            if not isinstance(band, Band) or len(band.factors) >= most:
                continue
            number, degrees = band.number(values), band.degrees(values)
            on_ramp = (active > 0) & (degrees < 1) & ~np.isnan(number)
            number = np.where(on_ramp, number / band.soft, 0)
            rising = number - band.low / band.soft < band.high / band.soft - number
            change = rule.weight * active / np.where(on_ramp, degrees, np.inf) * (2 * rising - 1)
            g, h = task.residuals * change, task.curvatures * change**2
            h_all = h.sum() + 1e-9
            number -= h @ number / h_all
            h_number = h @ number**2 + 1e-9
            g -= h * (g.sum() / h_all + number * (g @ number) / h_number)
            slopes, means, overlaps = np.array([g, h, h * number]) @ factors.T
            curves = np.maximum(squares @ h - means**2 / h_all - overlaps**2 / h_number, 0) + 1
            nets = slopes**2 / (2 * curves) - search.costs[usable] - search.prices.operation
            named = {column for factor in band.factors for column in factor.columns}
            nets[[not named.isdisjoint(search.factors[i].columns) for i in usable]] = -np.inf
            best = int(nets.argmax())
            (centre,), (spread,) = bases[usable[best]].centres, bases[usable[best]].spreads
            coefficient = (
                float(np.clip(2 * slopes[best] / curves[best], -1, 1)) * band.soft / spread
            )
            tilted = band._replace(
                factors=(*band.factors, search.factors[usable[best]]),
                coefficients=(*band.coefficients, coefficient),
            ).shifted(coefficient * (centre + spread * float(means[best] / h_all)))
            yield Move(
                nets[best], partial(score.with_rule, index, rule.with_condition(position, tilted))
            )
