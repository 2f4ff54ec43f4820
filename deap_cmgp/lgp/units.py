"""Columns of any magnitude, brought within the reach of single precision, and back."""

import math
from functools import reduce

import numpy as np

from deap_cmgp.lgp.operators import ADD, DIV, MUL, OPERATORS, SUB
from deap_cmgp.lgp.terms import Term

Step = tuple[int, Term]  # An opcode, and its second argument.
NARROW = 0.01  # A column that varies by less than this share of something is measured from it.


class Units:
    """Measures each column from an origin, in a power of ten. An ordinary one stays as it is.

    The origin is a round number, or an earlier input that is nearly the same, as a start is for
    an end. `X` and `y` are the data in these units, and `y_unit` is the power of ten of `y`.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        columns = np.vstack([X.T, y], dtype=float)
        steps, scaled = zip(
            *(_measured(c, columns[:i]) for i, c in enumerate(columns)), strict=True
        )
        self.X, self.y = np.column_stack(scaled[:-1]), scaled[-1]
        self.y_unit = math.prod(unit for opcode, unit in steps[-1] if opcode == DIV)
        self._inputs = {f"x{i}": _applied(f"x{i}", each) for i, each in enumerate(steps[:-1])}
        self._output = [(ADD if opcode == SUB else MUL, b) for opcode, b in reversed(steps[-1])]

    def restored(self, term: Term) -> Term:
        """Return a term of the scaled data as one of the original data. It needs a register more."""
        return _applied(_replaced(term, self._inputs), self._output)

    def scaled(self, term: Term) -> Term:
        """Undo `restored`."""
        for _ in self._output:
            term = term[1] if type(term) is tuple else term
        return _replaced(term, {measured: name for name, measured in self._inputs.items()})


def _measured(values: np.ndarray, earlier: np.ndarray) -> tuple[list[Step], np.ndarray]:
    steps: list[Step] = []
    stride = len(values) // 256 + 1
    gaps = np.ptp(earlier[:, ::stride] - values[::stride], axis=1)
    if len(twins := np.flatnonzero(gaps < NARROW * np.ptp(values[::stride]))):
        steps, values = [(SUB, f"x{twins[0]}")], values - earlier[twins[0]]
    done, spread, middle = len(steps), values.std(), values.mean()
    if 0 < spread < NARROW * abs(middle):
        origin = round(float(middle), -_exponent(spread))
        excess = max(_exponent(origin) - 8, 0)  # A constant must lie within ±1e9.
        steps += [*_divisions(excess), (SUB, origin / 10.0**excess)]
        steps += _divisions(_exponent(spread) - excess)
    elif not -2 <= (exponent := _exponent(math.hypot(spread, middle) or 1)) <= 2:
        steps += _divisions(exponent)
    for opcode, number in steps[done:]:
        values = OPERATORS[opcode].function(values, number)
    return steps, values


def _exponent(number: float) -> int:
    return math.floor(math.log10(abs(number)))


def _divisions(exponent: int) -> list[Step]:
    first = max(-9, min(exponent, 9))
    return [(DIV, 10.0**first), *_divisions(exponent - first)] if exponent else []


def _applied(term: Term, steps: list[Step]) -> Term:
    return reduce(lambda inner, step: (step[0], inner, step[1]), steps, term)


def _replaced(term: Term, replacements: dict[Term, Term]) -> Term:
    if term in replacements or type(term) is not tuple:
        return replacements.get(term, term)
    return term[0], *(_replaced(argument, replacements) for argument in term[1:])
