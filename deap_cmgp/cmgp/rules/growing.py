"""Ways to make a score one step larger: a new rule, one more condition, or one more factor."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from math import copysign
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.model import OneOf, Rule, Score
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.running import Trace
from deap_cmgp.cmgp.rules.search import Search, newton_steps
from deap_cmgp.cmgp.rules.task import Task
from deap_cmgp.cmgp.rules.tilting import tilts

FIRST_WEIGHT = 4.0  # The most that a new rule starts with. Newton's first step overshoots.
# An estimate is rough. So a move is worth a fit if it comes within this share of a term's price of
# paying, and has this share of the best move's net gain.
HOPE, NEAR = 0.8, 0.15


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
    trace = score.trace(task.rows)
    narrowed, regions, signs = _regions(score, trace, max_conditions)
    search = Search(task, columns, programs, prices, set(score.columns), regions, signs)
    kinds = (
        [Move(search.nets[0], partial(_with_rule, score, search))],
        [
            Move(search.nets[region], partial(_with_condition, version, index, search, region))
            for region, (version, index) in enumerate(narrowed, 1)
        ],
        [Move(*tilt) for tilt in tilts(score, trace, search, max_factors)],
    )
    moves = _best([move for kind in kinds for move in _best(kind)[: tries // 2 + tries % 2]])
    least = NEAR * max(moves[0].net, 0) - HOPE * prices.term if score.rules else -1e300
    made = (move.make() for move in moves if move.net > least)
    return list(islice(filter(None, made), tries))


def _best(moves: list[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: -move.net)


def _regions(
    score: Score, trace: Trace, most: int
) -> tuple[list[tuple[Score, int]], np.ndarray, np.ndarray]:
    """Return the rules that may be narrowed; then the regions and signs of a new rule and of those.

    A rule with a single edge is also narrowed from its other side.
    """
    narrowed, regions, signs = [], [np.ones(trace.totals.shape[1])], [0.0]
    for index, (rule, active) in enumerate(zip(score.rules, trace.active, strict=True)):
        if len(rule.conditions) < most:
            for version in filter(None, (score, score.turned(index))):
                narrowed.append((version, index))
                regions.append(active if version is score else 1 - active)
                signs.append(copysign(1, version.rules[index].weight))
    return narrowed, np.array(regions), np.array(signs)


def _with_rule(score: Score, search: Search) -> Score | None:
    if (condition := search.condition(0)) is None:
        return None
    task = search.task
    degrees = condition.degrees(task.rows.values)
    _, weights, means = newton_steps(degrees[None], task.residuals, task.curvatures)
    weight = min(max(weights.item(), -FIRST_WEIGHT), FIRST_WEIGHT)
    return Score(score.bias - weight * means.item(), (*score.rules, Rule(weight, (condition,))))


def _with_condition(score: Score, index: int, search: Search, region: int) -> Score | None:
    if (condition := search.condition(region)) is None:
        return None
    position = len(score.rules[index].conditions)
    rule = score.rules[index]
    for i, other in enumerate(rule.conditions):
        if (
            isinstance(other, OneOf)
            and isinstance(condition, OneOf)
            and other.factors == condition.factors
        ):
            position, condition = i, other.and_also(condition)
    return score.with_rule(index, rule.with_condition(position, condition))
