"""The two halves of a generation: evolving formulas, and one step with a class's rules."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox

from deap_cmgp import lgp
from deap_cmgp.common.breeding import batches, children, set_fitnesses
from deap_cmgp.common.selection import choose
from deap_cmgp.rules.board import Board
from deap_cmgp.rules.draft import Draft
from deap_cmgp.rules.factors import Factor, columns_of
from deap_cmgp.rules.fitting import MIN_IMPROVEMENT
from deap_cmgp.rules.state import RuleState
from deap_cmgp.rules.task import Task


def evolve_formulas(
    state: RuleState, toolbox: Toolbox, task: Task, *, breed: bool
) -> tuple[list[Factor], int]:
    """Return the formulas that best explain what a class's rules get wrong, and how many ran.

    Args:
        state: Its population is changed in place.
        toolbox: The operators.
        task: The class's problem.
        breed: Whether to breed children. Otherwise only `toolbox.extend` makes formulas.
    """
    points, population = toolbox.subsample(task), state.population
    is_unscored, template = not all(each.fitness.valid for each in population), population[0]
    if breed:  # Parents are chosen by fitness, so an unscored population has no children yet.
        bred = population + ([] if is_unscored else children(population, toolbox, state.capacity))
        pool = offered = bred + toolbox.extend(bred, points, template)
    else:
        offered = toolbox.extend([], points, template)
        pool = population + offered if is_unscored else offered  # The logbook needs their scores.
    if not pool:
        return [], 0

    score = partial(_score, toolbox.execute, toolbox.objectives, points)
    fitnesses = toolbox.map(score, [pool[part] for part in batches(len(pool), len(points))])
    set_fitnesses(pool, np.concatenate(list(fitnesses)), len(points))
    if breed:
        population[:] = choose(toolbox.select, pool, min(state.capacity, len(pool)))
    factors = (_as_factor(offered[i], toolbox.iset) for i in toolbox.nominate(offered))
    numeric = set(task.features.numeric)
    return [f for f in factors if f.columns and numeric.issuperset(f.columns)], len(pool)


def _score(execute: Any, objectives: Any, points: Task, programs: list[Any]) -> np.ndarray:
    """Score one batch. It takes two operators and not the toolbox, so that a pool can send it."""
    return objectives(programs, execute(programs, points.X), points)


def _as_factor(formula: Any, iset: lgp.InstructionSet) -> Factor:
    """Return a copy of a program that later variation cannot change, without its introns."""
    if isinstance(formula, lgp.Program):
        program = lgp.Program(lgp.effective(list(formula), iset))
    else:
        program = lgp.clone(formula)
    return Factor(columns_of(program, iset), program)


def improve_rules(board: Board, label: int, formulas: Sequence[Factor], toolbox: Toolbox) -> bool:
    """Grow, prune or refit one class's rules on the `board`, and say whether their form changed.

    A new condition may test a column, or one of the `formulas`.
    """
    task, draft = board.task(label), board.drafts[label]
    prices = toolbox.price(task, len(draft.columns), board.terms, toolbox.limits)
    points = toolbox.sample(task)

    def fit(draft: Draft) -> Draft:
        return toolbox.fit(draft, points, prices)

    def cost(draft: Draft) -> float:
        return draft.loss + prices.of(draft)

    def best(drafts: list[Draft]) -> Draft:
        return min(map(fit, drafts), key=cost, default=current)

    # Fit the present rules, and those that are one step smaller or larger.
    current = fit(draft)
    under_current = points.under(current)  # The points, with the errors that those rules make.
    smaller = best(toolbox.prune(current, under_current, prices))
    grown = [fit(each) for each in toolbox.grow(current, under_current, prices, formulas)]
    larger = min(grown, key=cost, default=current)
    if cost(larger) >= cost(current):
        larger = fit(larger)  # It may pay yet, once the other rules adapt to it.

    # At a limit, a new part must take the place of old ones.
    for _ in range(len(larger.columns)):
        if prices.allow(larger):
            break
        larger = best(toolbox.prune(larger, points.under(larger), prices))

    # The points are only a sample, so all the rows decide. The first that they accept is kept.
    to_beat = points.loss + prices.of(draft) - MIN_IMPROVEMENT
    distinct = dict.fromkeys([current, smaller, larger, *grown])
    for option in sorted((each for each in distinct if cost(each) < to_beat), key=cost):
        if board.offer(label, option, prices):
            break
    return board.drafts[label].form != draft.form


def stopIdle(idle: int, task: Task, inherits: bool, *, patience: int = 3, search: int = 20) -> bool:
    """Say whether a class's rules have kept their form for long enough.

    Args:
        idle: The generations since they changed.
        task: The class's problem, under those rules.
        inherits: Whether they began on another training set. Then one generation is enough.
        patience: The generations to wait.
        search: The generations to wait while the rules explain under a tenth of the loss. A formula
            may then still explain all of it.
    """
    return idle >= (search if task.unexplained > 0.9 else 1 if inherits else patience)
