"""Conditions, rules and scores, and how far they hold on some rows."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import inf, nan
from typing import NamedTuple

import numpy as np

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.rows import Rows
from deap_cmgp.rules.running import Packed, ramp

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

    def packed(self) -> tuple[Sequence[Factor], Sequence[float], tuple[float, ...]]:
        """Return its factors, their coefficients, and its other numbers, for `Packed`."""
        return self.factors, self.coefficients, (False, *self[2:])

    def shifted(self, by: float) -> "Band":
        """Return a copy with both ends moved.

        Args:
            by: How far.
        """
        return Band(self.factors, self.coefficients, self.low + by, self.high + by, *self[4:])

    def opposite(self) -> "Band | None":
        """Return the edge that holds as far as this one does not. A band has none."""
        low, high = (self.high, inf) if self.low == -inf else (-inf, self.low)
        edge = Band(self.factors, self.coefficients, low, high, self.soft, 1 - self.if_missing)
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
        cells, categories = values(self.factors[0]), np.array(self.categories, float)
        _mark_among(cells, categories, self.or_missing, self.negated, held := np.empty(len(cells)))
        return held

    def packed(self) -> tuple[Sequence[Factor], Sequence[float], tuple[float, ...]]:
        """Return its column for each category, the categories, and a band on their matches."""
        categories, ends = self.categories or (nan,), (-inf, 0.5) if self.negated else (0.5, inf)
        settings = True, *ends, 0.0, self.or_missing != self.negated
        return self.factors * len(categories), categories, settings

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

    @property
    def columns(self) -> list[int]:
        """The columns that it mentions, once for each mention."""
        return [column for c in self.conditions for f in c.factors for column in f.columns]

    @property
    def categories(self) -> list[tuple[int, float]]:
        """The column and the fingerprint of each category that it names."""
        sets = (c for c in self.conditions if isinstance(c, OneOf))
        return [(c.factors[0].columns[0], key) for c in sets for key in c.categories]

    def degrees(self, values: Values) -> np.ndarray:
        """Return how far it holds on each row.

        Args:
            values: `Rows.values`: gives a factor's value on each row.
        """
        degrees = self.conditions[0].degrees(values)
        for condition in self.conditions[1:]:
            degrees *= condition.degrees(values)
        return degrees


class _ScoreFields(NamedTuple):
    bias: float = 0.0
    rules: tuple[Rule, ...] = ()


class Score(_ScoreFields):
    """One class's score: a bias, plus its rules. The class with the highest score wins.

    Attributes:
        bias: Where it starts.
        rules: What adds to it.
    """

    def __deepcopy__(self, memo: dict) -> "Score":
        return self  # Nothing in it ever changes.

    @property
    def conditions(self) -> list[Condition]:
        """The conditions of all the rules, in order."""
        return [condition for rule in self.rules for condition in rule.conditions]

    @property
    def factors(self) -> list[Factor]:
        """The factors of all the conditions."""
        return [factor for rule in self.rules for c in rule.conditions for factor in c.factors]

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """The columns that the rules mention, once for each mention: the terms."""
        return tuple([column for rule in self.rules for column in rule.columns])

    @property
    def categories(self) -> set[float]:
        """The fingerprints of the categories that the rules name."""
        return {key for rule in self.rules for _, key in rule.categories}

    @cached_property
    def packed(self) -> Packed:
        """The rules, ready to run."""
        return Packed.of(self.rules)

    def total(self, rows: Rows) -> np.ndarray:
        """Return the score on each row.

        Args:
            rows: The rows, with the formulas' values that are known so far.
        """
        return self.packed.totals(rows, [self.bias])[0]

    def active(self, rows: Rows) -> np.ndarray:
        """Return how far each of its rules holds on each row.

        Args:
            rows: The rows.
        """
        return self.packed.active(rows, [self.bias])

    def turned(self, index: int) -> "Score | None":
        """Return the same score with a rule's one condition reversed, if that can be said.

        Args:
            index: Which one, from 0.
        """
        weight, (condition, *others) = self.rules[index]
        if others or (opposite := condition.opposite()) is None:
            return None
        return Score(self.bias + weight, replaced(self.rules, index, Rule(-weight, (opposite,))))


ABSENT = Score(-30.0)
"""The score of a class that has no rows. It never wins."""


def replaced(items: tuple, index: int, item: object) -> tuple:
    """Return `items` with `item` at `index`."""
    return (*items[:index], item, *items[index + 1 :])


def ramps(
    numbers: np.ndarray, low: float, high: float, soft: float, if_missing: float
) -> np.ndarray:
    """Return how far each number lies in a band, as `Band` defines it."""
    degrees = np.empty(len(numbers))
    _set_ramps(numbers, float(low), float(high), float(soft), float(if_missing), degrees)
    return degrees


@bare_kernel
def _set_ramps(
    numbers: np.ndarray, low: float, high: float, soft: float, if_missing: float, out: np.ndarray
) -> None:
    for i in range(len(numbers)):
        out[i] = ramp(numbers[i], low, high, soft, if_missing)


@bare_kernel
def _mark_among(
    cells: np.ndarray, categories: np.ndarray, or_missing: bool, negated: bool, out: np.ndarray
) -> None:
    for i in range(len(cells)):
        out[i] = (or_missing & (cells[i] != cells[i])) != negated
    for k in range(len(categories)):
        for i in range(len(cells)):
            out[i] = (not negated) if cells[i] == categories[k] else out[i]
