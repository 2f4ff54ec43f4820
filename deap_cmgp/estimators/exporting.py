"""A classifier of rules as standalone Python."""

import inspect
from collections.abc import Sequence
from math import inf
from typing import Any

from deap_cmgp import cmgp, lgp, rules
from deap_cmgp.data import cells
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.flow import Step, walk
from deap_cmgp.lgp.python_operators import TEXTS, helpers_for
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.model import Condition

# These raise wherever a rule's formula has no value. "and" and "or" must read both arguments.
_TEXTS = TEXTS | {
    op.DIV: "protect({a} / {b})",
    op.AQ: "protect({a} / math.sqrt(1 + {b} * {b}))",
    op.LOG: "math.log({b})",
    op.SQRT: "math.sqrt({b})",
    op.AND: "float(min({a}, {b}) > 0)",
    op.OR: "float(max({a}, {b}) > 0)",
}
_HEAD = '''\
"""A classifier. `predict` and `predict_proba` take one row, as a dict by column name."""

import math

COLUMNS = {columns!r}
UNUSED = {unused!r}
NUMBERS = {numbers!r}
# For each: its known spellings, how they are matched, and its words for no value.
CATEGORIES = {categories!r}
DECIMAL, INFINITY_IS_GAP = {decimal!r}, {infinity_is_gap!r}


def scores(row):
    """Return each class's score: its start, plus each rule's vote times how far it holds."""
    x, score = read(row), {{}}'''
_TAIL = '''\
def predict(row):
    """Return the row's label."""
    probabilities = predict_proba(row)
    return max(probabilities, key=probabilities.get)


def predict_proba(row):
    """Return each label's probability."""
    score = scores(row)
    odds = {label: math.exp(value - max(score.values())) for label, value in score.items()}
    return {label: value / sum(odds.values()) for label, value in odds.items()}


def holds(formula, above=-math.inf, below=math.inf, give_or_take=0.0, if_missing=0.0):
    """Return how far a number lies in a range, from 0 to 1. At either end it is a half."""
    try:
        number = formula()
    except (KeyError, ValueError, ZeroDivisionError):  # It is missing, or cannot be computed.
        return if_missing
    degree = 0.5 + 0.5 / max(give_or_take, 1e-150) * min(number - above, below - number)
    return min(max(degree, 0.0), 1.0)


def read(row):
    """Return the cells that the rules use, without those that are missing."""
    row, x = flattened(row), {}
    names = find_names(COLUMNS + UNUSED, tuple(row))
    if names.keys().isdisjoint(COLUMNS):
        raise ValueError(f"the row has none of the model's columns, such as {COLUMNS[0]!r}")
    numbers = {name: row[names[name]] for name in NUMBERS if name in names}
    decimal = proven_mark(numbers.values()) or DECIMAL
    for name, cell in numbers.items():
        try:
            value = number(cell, decimal)
        except ValueError as error:
            raise ValueError(f"column {name!r} holds numbers, but {error}") from None
        if not (math.isnan(value) or INFINITY_IS_GAP and math.isinf(value)):
            x[name] = protect(value)
    for name in names.keys() & CATEGORIES:
        if text := category(row[names[name]], *CATEGORIES[name]):
            x[name] = text
    return x'''


def python_source(team: rules.RuleTeam, labels: Sequence[Any]) -> str:
    """Return source that defines `predict(row)` and `predict_proba(row)`, for sorted `labels`."""
    legend = team.wording.legend
    columns = legend.preprocessor.columns.naming_only(
        key for score in team.scores for key in score.categories
    )
    names, used = columns.names, sorted({column for s in team.scores for column in s.columns})
    spellings = [(names[i], columns.spellings[i]) for i in used if i in columns.spellings]
    head = _HEAD.format(
        columns=tuple(names),
        unused=tuple(columns.unused),
        numbers=[names[column] for column in used if not columns.is_text[column]],
        categories={name: (each.known, each.matching, each.gaps) for name, each in spellings},
        decimal=columns.decimal,
        infinity_is_gap=columns.infinity_is_gap,
    )
    scores, lines = dict(zip(legend.classes, team.scores, strict=False)), [head]
    for label in labels:
        bias, own = scores.get(label, rules.Score(-inf))  # A class that is not yet trained on.
        lines += ["", f"score[{label!r}] = {'-math.inf' if bias == -inf else float(bias)}"]
        for rule in own:
            lines += [
                f"# {team.wording.rule(rule)}",
                f"score[{label!r}] += {float(rule.weight)} * (",
                "    " + "\n        * ".join(_condition(c, legend) for c in rule.conditions),
                ")",
            ]
    code = "\n    ".join([*lines, "return score"]).replace("\n    \n", "\n\n")
    helpers = [text for text in helpers_for(code + _TAIL, float) if text.startswith("def ")]
    reading = inspect.getsource(cells).partition('"""\n\n')[2]  # Without its docstring.
    return "\n\n\n".join([code, _TAIL, *helpers, f"# How cells and names are read.\n{reading}"])


def _condition(condition: Condition, legend: cmgp.Legend) -> str:
    names = legend.iset.names
    if isinstance(condition, rules.OneOf):
        column, columns = condition.factors[0].columns[0], legend.preprocessor.columns
        columns.require_common((column, key) for key in condition.categories)
        listed = sorted(legend.categories[key] for key in condition.categories)
        name, test = names[column], "not in" if condition.negated else "in"
        return f"(x.get({name!r}) {test} {listed + [None] * condition.or_missing!r})"
    formula = _factor(condition.factors[0], names)
    for weight, factor in zip(condition.coefficients[1:], condition.factors[1:], strict=True):
        formula += f" {'-' if weight < 0 else '+'} {abs(float(weight))} * {_factor(factor, names)}"
    arguments = (
        ("above", condition.low, -inf),
        ("below", condition.high, inf),
        ("give_or_take", condition.soft, 0),
        ("if_missing", condition.if_missing, 0),
    )
    given = "".join(f", {name}={float(v)}" for name, v, default in arguments if v != default)
    return f"holds(lambda: {formula}{given})"


def _factor(factor: Factor, names: Sequence[str]) -> str:
    if factor.program is None:
        return f"x[{names[factor.columns[0]]!r}]"
    if not isinstance(factor.program, lgp.Program) or any(
        step.opcode not in _TEXTS for step in factor.program
    ):
        raise ValueError("a rule with a tree, or an operator of your own, cannot be exported")

    def leaf(operand: lgp.Operand) -> str:
        if not operand.reads_input:
            return repr(float(operand.value) if operand.has_number else 0.0)
        cell = f"x[{names[int(operand.value)]!r}]"
        return cell if operand.coefficient == 1 else f"protect({operand.coefficient} * {cell})"

    def apply(step: Step) -> str:
        return _TEXTS[step.instruction.opcode].format(a=step.arguments[0], b=step.arguments[-1])

    return walk(factor.program, op.BY_OPCODE, leaf, apply)(0)
