"""One step with one class's rules: fit a few smaller and larger scores, and keep the best."""

from collections.abc import Sequence
from itertools import islice, takewhile

from deap import base

from deap_cmgp import lgp
from deap_cmgp.cmgp.rules.board import Board
from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.fitting import Fit
from deap_cmgp.cmgp.rules.model import Score
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.task import Task
from deap_cmgp.cmgp.state import Niche
from deap_cmgp.lgp import operators as op

OVERSHOOT = 4  # A team may grow to this many times `max_terms` before it is pruned back.
PRUNING_EVERY = 3  # Generations, while a score keeps changing.
_ARITHMETIC = (op.COPY, op.ADD, op.SUB, op.MUL, op.DIV)


def improve(
    board: Board,
    task: Task,
    points: Task,
    formulas: Sequence[Factor],
    niche: Niche,
    toolbox: base.Toolbox,
) -> bool:
    """Take at most one step with a class's score, and say whether its form changed.

    Args:
        board: The team. It is updated.
        task: The class's problem, on all the rows.
        points: A sample of it.
        formulas: The programs that may become factors.
        niche: Its `progress` has 1 for each generation that changed the form, and else 0.
        toolbox: Holds `price`, `fit`, `grow` and `prune`.
    """
    prices = toolbox.price(task, board.other_columns(task.label), toolbox.limits.thrift)
    held = toolbox.fit(board.scores[task.label], points, prices, iterations=0)
    refitted = toolbox.fit(held.score, points, prices)
    score, outcome = refitted.score, task.under(refitted.score)
    points = outcome if points is task else points.under(score)

    options = _options(score, points, prices, formulas, niche.progress, board, toolbox)
    # A class gets one rule whatever that costs, since even a single row should be recognised.
    is_needy = bool(options) and not score.rules
    finalists = [] if is_needy else [(held, task), (refitted, outcome)]

    def value(fit: Fit) -> float:
        return fit.loss + fit.cost(prices)

    if options:
        fits = [toolbox.fit(option, points, prices, like=refitted) for option in options]
        values, bar = list(map(value, fits)), value(refitted)
        best = fits[values.index(least := min(values))]
        if least >= bar:  # It may pay yet, once the other rules adapt to it.
            least = value(best := toolbox.fit(best.score, points, prices))
        if is_needy or least < bar:
            finalists.append((best, task.under(best.score)))

    # The points are only a sample, so all the rows decide. Someone may have read the rules of an
    # earlier training, so they stay as they are unless a change is worth reading, or shortens them.
    def total(fit: Fit, outcome: Task) -> float:
        is_easy = fit is held or len(fit.score.columns) < len(held.score.columns)
        return outcome.loss + fit.cost(prices) - prices.change * (niche.reopened and is_easy)

    winner, outcome = min(finalists, key=lambda pair: total(*pair))
    board.set(task.label, winner.score, outcome.scores)
    return winner is not held and winner is not refitted


def _options(
    score: Score,
    points: Task,
    prices: Prices,
    formulas: Sequence[Factor],
    changes: Sequence[float],
    board: Board,
    toolbox: base.Toolbox,
) -> list[Score]:
    """Return the scores that are worth a fit. After each failure, other ones get their turn."""
    limits, options = toolbox.limits, []
    failures = len(list(takewhile(lambda change: not change, reversed(changes))))
    if failures or len(changes) % PRUNING_EVERY == 0:
        turn = max(0, failures - 1)
        smaller = islice(toolbox.prune(score, points, prices), turn, turn + 1)
        least = -prices.term / 2 - prices.new_column
        options += [option for net, option in smaller if net > least and option.rules]
    if board.terms < OVERSHOOT * limits.max_terms or not score.rules:
        usable = [formula for formula in formulas if _is_usable(formula, limits.max_terms)]
        larger = toolbox.grow(score, points, prices, usable, failures)
        if score.rules and (abs(points.in_class - points.probabilities) < 0.5).all():
            # Every row is right, so more of the same columns would only repeat a rule.
            larger = [option for option in larger if set(option.columns) - set(score.columns)]
        options += [
            option for option in larger if len(option.rules) <= limits.most_rules(len(board.labels))
        ]
    return options


def _is_usable(formula: Factor, max_terms: float) -> bool:
    """Say whether a formula fits in a team, and says more than a column or its rescaling does."""
    if isinstance(formula.program, lgp.Program):
        is_arithmetic = all(step.opcode in _ARITHMETIC for step in formula.program)
        first = formula.program[0]
        if (is_arithmetic and len(set(formula.columns)) < 2) or not first.reads_input:
            return False
    return len(formula.columns) <= max_terms
