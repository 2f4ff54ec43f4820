"""Conditions in words, with the user's own names and units."""

import re
from decimal import Decimal
from math import inf
from typing import Any

from deap_cmgp import lgp
from deap_cmgp.common.teams import Legend
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.flow import Step, walk
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.model import Band, Condition, OneOf, Rule

# A name that could be mistaken for a number, an operator or a part of the sentence is quoted.
_PLAIN_NAME = re.compile(r"(?!.*\b(is|and)\b)[^\W\d][\w.%]*([ -][\w.%]+| \([\w%]+\))*")
_PLAIN_VALUE = re.compile(r"(?!(missing|not|one|above|below|between)$)\w[\w.@:/-]*")
_PLAIN_LABEL = re.compile(r"[^\s'\",]+( [^\s'\",]+)*")
_SIGNS = {op.ADD: ("+", 1), op.SUB: ("-", 1), op.MUL: ("*", 2), op.DIV: ("/", 2)}
ATOM = 3  # How tightly a name or a call binds; a product has 2 and a sum 1.


def number_text(number: float | Decimal) -> str:
    """Return a number with all its digits and no more.

    >>> number_text(1500.0), number_text(0.00025), number_text(-3e20)
    ('1500', '0.00025', '-3e+20')
    """
    exact = Decimal(str(number)).normalize()
    return format(exact, "f" if -8 < exact.adjusted() < 15 else "e")


def name_text(name: str) -> str:
    """Return a column's name, in quotes if it could be misread."""
    return _quoted(name, _PLAIN_NAME)


def category_text(category: str) -> str:
    """Return a category, in quotes if it could be misread."""
    return _quoted(category, _PLAIN_VALUE)


class Wording:
    """Puts rules into words.

    Args:
        legend: The names of the columns, categories and classes.
    """

    def __init__(self, legend: Legend) -> None:
        self.legend = legend

    def label(self, number: int) -> str:
        """Return a class's name."""
        label = self.legend.classes[number] if len(self.legend.classes) else number
        return _quoted(label, _PLAIN_LABEL) if isinstance(label, str) else f"class {label}"

    def column(self, index: int) -> str:
        """Return a column's name."""
        return name_text(self.legend.iset.names[index])

    def rule(self, rule: Rule) -> str:
        """Return a rule's conditions, joined by "and"."""
        return ", and ".join(map(self.condition, rule.conditions))

    def condition(self, condition: Condition) -> str:
        """Return a condition as a clause."""
        test = self._one_of(condition) if isinstance(condition, OneOf) else _band(condition)
        return f"{self.subject(condition)} is {test}"

    def subject(self, condition: Condition) -> str:
        """Return what a condition tests: a column's name, or a formula."""
        text = self._factor(condition.factors[0])[0]
        if isinstance(condition, Band):
            for i, coefficient in enumerate(condition.coefficients[1:], 1):
                sign, factor = "-" if coefficient < 0 else "+", self._factor(condition.factors[i])
                scale = "" if abs(coefficient) == 1 else f"{number_text(abs(coefficient))} * "
                text += f" {sign} {scale}{_bound(factor, 2)}"
        return text

    def _one_of(self, condition: OneOf) -> str:
        names = self.legend.categories
        values = sorted(category_text(names.get(key, str(key))) for key in condition.categories)
        values += ["missing"] * condition.or_missing
        if len(values) == 1:
            return "not " * condition.negated + values[0]
        return f"{'none' if condition.negated else 'one'} of {{{', '.join(values)}}}"

    def _factor(self, factor: Factor) -> tuple[str, int]:
        """Return a factor's formula, step for step as it is computed, and how tightly it binds."""
        if factor.program is None:
            return self.column(factor.columns[0]), ATOM
        if not isinstance(factor.program, lgp.Program):
            return str(factor.program), ATOM
        return walk(factor.program, self.legend.iset.operators, self._leaf, self._applied)(0)

    def _leaf(self, operand: lgp.Operand) -> tuple[str, int]:
        if not operand.reads_input:
            return number_text(operand.value) if operand.has_number else "0", ATOM
        name = self.column(int(operand.value))
        if operand.coefficient == 1:
            return name, ATOM
        return f"{number_text(operand.coefficient)} * {name}", 2

    def _applied(self, step: Step) -> tuple[str, int]:
        opcode, a, b = step.instruction.opcode, step.arguments[0], step.arguments[-1]
        if opcode == op.COPY or (opcode == op.ADD and a[0] == "0"):
            return b
        if opcode in (op.ADD, op.SUB) and b[0] == "0":
            return a
        if opcode in (op.ADD, op.SUB) and b[0].startswith("-") and b[1] > 1:
            opcode, b = op.ADD + op.SUB - opcode, (b[0][1:], b[1])
        if opcode in _SIGNS:
            sign, strength = _SIGNS[opcode]
            right = _bound(b, strength + (opcode in (op.SUB, op.DIV)))
            return f"{_bound(a, strength)} {sign} {right}", strength
        if opcode == op.AQ:
            return f"{_bound(a, 2)} / sqrt(1 + square({b[0]}))", 2
        if opcode == op.LOG1P_ABS:
            return f"log(1 + abs({b[0]}))", ATOM
        return f"{step.operator.name}({', '.join(text for text, _ in step.arguments)})", ATOM


def _bound(term: tuple[str, int], strength: int) -> str:
    return term[0] if term[1] >= strength else f"({term[0]})"


def _quoted(text: Any, plain: re.Pattern[str]) -> str:
    return text if plain.fullmatch(text) and text.isprintable() else repr(text)


def _band(band: Band) -> str:
    soft = Decimal(str(band.soft))
    if band.is_edge:
        end = Decimal(str(band.high if band.low == -inf else band.low))
        text = f"{'below' if band.low == -inf else 'above'} {number_text(end)}"
        start, finish = (end + soft, end - soft) if band.low == -inf else (end - soft, end + soft)
        notes = [f"from {number_text(start)} to {number_text(finish)}"] * bool(soft)
    else:
        text = f"between {number_text(band.low)} and {number_text(band.high)}"
        notes = [f"give or take {number_text(soft)}"] * bool(soft)
    if 0 < band.if_missing < 1:
        notes.append(f"{number_text(band.if_missing)} if missing")
    return text + f" ({'; '.join(notes)})" * bool(notes) + " or missing" * (band.if_missing == 1)
