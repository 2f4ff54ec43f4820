"""Columns of any magnitude, brought within the reach of single precision, and back."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction
from deap_cmgp.lgp.operators import ADD, DIV, LARGEST_SINGLE, LIMIT, MUL, OPERATORS, SUB
from deap_cmgp.lgp.terms import Code, Term, read_term, write_term

Step = tuple[int, Term]  # An opcode, and its second argument.
NARROW = 0.01  # A column is measured from an origin if it differs from it by under this share.


class Units:
    """Measures each column from an origin, in a power of ten. An ordinary one stays as it is.

    The origin is a round number, or an earlier input that is nearly the same, as a start is for
    an end. `X` and `y` are the data in these units, and `y_unit` is the power of ten of `y`.
    Unless `scale` is true, every column stays as it is.
    """

    def __init__(self, iset: InstructionSet, X: np.ndarray, y: np.ndarray, scale: bool) -> None:
        self.iset, self.X, self.y, self.y_unit = iset, X, y, 1.0
        self._inputs: dict[Term, Term] = {}
        self._output: list[Step] = []
        if scale:
            columns = np.vstack([X.T, y], dtype=float)
            rescaled = (_rescaled(column, columns[:i]) for i, column in enumerate(columns))
            (*of_inputs, of_y), (*inputs, self.y) = zip(*rescaled, strict=True)
            self.X = np.column_stack(inputs)
            self.y_unit = math.prod(unit for opcode, unit in of_y if opcode == DIV)
            self._inputs = {f"x{i}": _applied(f"x{i}", steps) for i, steps in enumerate(of_inputs)}
            self._output = [(ADD if opcode == SUB else MUL, b) for opcode, b in reversed(of_y)]

    def restored(self, program: Sequence[Instruction]) -> Code:
        """Rewrite a program of the scaled data for the original. It may need one register more."""
        if not self._inputs:
            return tuple(program)
        term = _replaced(read_term(program, self.iset), self._inputs)
        return write_term(_applied(term, self._output), 0, False)

    def term(self, program: Sequence[Instruction]) -> Term:
        """Undo `restored`, and return the program as a term."""
        term = read_term(program, self.iset)
        for _ in self._output:
            term = term[1] if type(term) is tuple else term
        names = {rescaled: name for name, rescaled in self._inputs.items()}
        return _replaced(term, names) if names else term


def exceeds_single(X: np.ndarray, y: np.ndarray) -> bool:
    """Say whether single precision would clip the data, or keep under three of a column's digits.

    Those are the digits in which it varies, or in which it differs from another column.
    """
    if np.abs(X).max() > LARGEST_SINGLE or np.abs(y).max() >= LIMIT:
        return True
    columns = X[:: len(X) // 256 + 1].T
    gaps = (
        np.ptp(column - np.vstack([0 * column, columns[:i]]), axis=1)
        for i, column in enumerate(columns)
    )
    return any(
        ((gap > 0) & (gap < 1e-4 * size)).any()
        for gap, size in zip(gaps, np.abs(columns).max(axis=1), strict=True)
    )


def _rescaled(values: np.ndarray, earlier: np.ndarray) -> tuple[list[Step], np.ndarray]:
    steps: list[Step] = []
    stride = len(values) // 256 + 1
    gaps = np.ptp(earlier[:, ::stride] - values[::stride], axis=1)
    if len(twins := np.flatnonzero(gaps < NARROW * np.ptp(values[::stride]))):
        steps, values = [(SUB, f"x{twins[0]}")], values - earlier[twins[0]]
    done, middle = len(steps), values.mean()
    spread = max(values.std(), 1e-12 * abs(middle))  # So that a constant keeps its digits too.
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
