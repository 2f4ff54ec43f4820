"""Conditions, rules and scores, and how far they hold on some rows."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.rows import Rows
from deap_cmgp.compiled import kernel

Values = Callable[[Factor], np.ndarray]
"""Gives a factor's value on each of some rows."""


class Band(NamedTuple):
    """A number lies between `low` and `high`. With one of them infinite, it is a one-sided edge.

    It holds by half at each end, and goes from not at all to fully within `soft` either side.

    Attributes:
        factors: The number is their weighted sum. Most often there is one.
        coefficients: Their weights, of which the first is 1.
        low: The lower end.
        high: The upper end.
        soft: How gradual the ends are.
        if_missing: How far it holds where the number is missing or cannot be computed.
    """

    factors: tuple[Factor, ...]
    coefficients: tuple[float, ...] = (1.0,)
    low: float = -inf
    high: float = inf
    soft: float = 0.0
    if_missing: float = 0.0

    @property
    def is_edge(self) -> bool:
        """Whether it has only one end."""
        return self.low == -inf or self.high == inf

    def number(self, values: Values) -> np.ndarray:
        """Return the number that it tests, on each row.

        Args:
            values: `Rows.values`: gives a factor's value on each row.
        """
        number = values(self.factors[0])
        for i in range(1, len(self.factors)):
            number = number + self.coefficients[i] * values(self.factors[i])
        return number

    def degrees(self, values: Values) -> np.ndarray:
        """Return how far it holds on each row, from 0 to 1.

        Args:
            values: `Rows.values`: gives a factor's value on each row.
        """
        return ramps(self.number(values), self.low, self.high, self.soft, self.if_missing)

    def shifted(self, by: float) -> "Band":
        """Return a copy with both ends moved.

        Args:
            by: How far.
        """
        return self._replace(low=self.low + by, high=self.high + by)

    def opposite(self) -> "Band | None":
        """Return the edge that holds as far as this one does not. A band has none."""
        low, high = (self.high, inf) if self.low == -inf else (-inf, self.low)
        edge = self._replace(low=low, high=high, if_missing=1 - self.if_missing)
        return edge if self.is_edge else None


class OneOf(NamedTuple):
    """A cell is one of some categories.

    Attributes:
        factors: The column, alone.
        categories: Their fingerprints, sorted. With none, it tests for a gap, in any column.
        or_missing: Whether a gap counts as one of them.
        negated: Whether the test is reversed.
    """

    factors: tuple[Factor]
    categories: tuple[float, ...] = ()
    or_missing: bool = False
    negated: bool = False

    def degrees(self, values: Values) -> np.ndarray:
        """Return 1 for each row on which it holds, and 0 for the others.

        Args:
            values: `Rows.values`: gives a factor's value on each row.
        """
        categories = np.array(self.categories, float)
        return _is_among(values(self.factors[0]), categories, self.or_missing, self.negated)

    def opposite(self) -> "OneOf":
        """Return the condition that holds where this one does not."""
        return self._replace(negated=not self.negated)

    def and_also(self, other: "OneOf") -> "OneOf":
        """Return the one condition that holds where this one and another on its column both do.

        Args:
            other: A condition on the same column.
        """
        keys = np.array([*sorted({*self.categories, *other.categories}), np.nan])
        negated = self.negated and other.negated
        is_listed = (self.degrees(lambda _: keys) * other.degrees(lambda _: keys)) != negated
        listed = tuple(keys[:-1][is_listed[:-1]].tolist())
        return OneOf(self.factors, listed, bool(is_listed[-1]), negated)


Condition = Band | OneOf


class Rule(NamedTuple):
    """Adds `weight`, times the product of how far its conditions hold, to one class's score.

    Attributes:
        weight: Its vote.
        conditions: All that must hold.
    """

    weight: float
    conditions: tuple[Condition, ...]

    def degrees(self, values: Values) -> np.ndarray:
        """Return how far it holds on each row.

        Args:
            values: `Rows.values`: gives a factor's value on each row.
        """
        degrees = self.conditions[0].degrees(values)
        for condition in self.conditions[1:]:
            degrees *= condition.degrees(values)
        return degrees

    def with_condition(self, index: int, condition: Condition | None) -> "Rule":
        """Return a copy in which a condition is replaced, appended, or with None removed.

        Args:
            index: Which one, from 0.
            condition: The new one, or None.
        """
        return Rule(self.weight, replaced(self.conditions, index, condition))


class Score(NamedTuple):
    """One class's score: a bias, plus its rules. The class with the highest score wins.

    Attributes:
        bias: Where it starts.
        rules: What adds to it.
    """

    bias: float = 0.0
    rules: tuple[Rule, ...] = ()

    @property
    def conditions(self) -> list[Condition]:
        """The conditions of all the rules, in order."""
        return [condition for rule in self.rules for condition in rule.conditions]

    @property
    def factors(self) -> list[Factor]:
        """The factors of all the conditions."""
        return [factor for rule in self.rules for c in rule.conditions for factor in c.factors]

    @property
    def columns(self) -> list[int]:
        """The columns that the rules mention, once for each mention: the terms."""
        return [column for factor in self.factors for column in factor.columns]

    def total(self, rows: Rows) -> np.ndarray:
        """Return the score on each row.

        Args:
            rows: The rows, with the formulas' values that are known so far.
        """
        rows.compute(self.factors)
        # Not a matrix product, whose last bits depend on how many rows it is given.
        scores = np.full(len(rows), self.bias, float)
        for rule in self.rules:
            scores += rule.weight * rule.degrees(rows.values)
        return scores

    def with_rule(self, index: int, rule: Rule | None) -> "Score":
        """Return a copy in which a rule is replaced, added at the end, or with None removed.

        Args:
            index: Which one, from 0.
            rule: The new one, or None.
        """
        return Score(self.bias, replaced(self.rules, index, rule))

    def turned(self, index: int) -> "Score | None":
        """Return the same score with a rule's one condition reversed, if that can be said.

        Args:
            index: Which one, from 0.
        """
        weight, (condition, *others) = self.rules[index]
        if others or (opposite := condition.opposite()) is None:
            return None
        return Score(self.bias + weight, replaced(self.rules, index, Rule(-weight, (opposite,))))


ONE_OFF = -1.0
"""Stands for all of an identifier's values that occur once. No fingerprint is below 0."""

ABSENT = Score(-30.0)
"""The score of a class that has no rows. It never wins."""


def replaced(items: Sequence, index: int, item: object) -> tuple:
    """Return `items` with `item` at `index`, or with None, without what was there."""
    return (*items[:index], *(() if item is None else (item,)), *items[index + 1 :])


@kernel
def ramps(
    numbers: np.ndarray, low: float, high: float, soft: float, if_missing: float
) -> np.ndarray:
    """Return how far each number lies in a band, as `Band` defines it."""
    degrees, slope = np.empty(len(numbers)), 0.5 / max(soft, 1e-150)
    for i in range(len(numbers)):
        degree = 0.5 + slope * min(numbers[i] - low, high - numbers[i])
        degrees[i] = min(max(degree, 0.0), 1.0) if numbers[i] == numbers[i] else if_missing
    return degrees


@kernel
def _is_among(
    cells: np.ndarray, categories: np.ndarray, or_missing: bool, negated: bool
) -> np.ndarray:
    degrees = np.empty(len(cells))
    for i in range(len(cells)):
        is_among = or_missing and cells[i] != cells[i]
        for category in categories:
            is_among |= cells[i] == category
        degrees[i] = is_among != negated
    return degrees
