"""Regression: programs that are sums of terms, with every constant fitted to the data."""

import math
import random
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.derivatives import as_inputs, forward, has_number
from deap_cmgp.lgp.fitting import descend
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import RECORD, Instruction
from deap_cmgp.lgp.least_squares import eliminate, gram
from deap_cmgp.lgp.operators import ADD, MUL, SUB
from deap_cmgp.lgp.own_operators import addresses_of, raise_failure
from deap_cmgp.lgp.plain import as_rows
from deap_cmgp.lgp.terms import Code, Term, read_term, simplified, sine_depth, summands, write_term
from deap_cmgp.lgp.units import Units, exceeds_single

ROUNDING = 5e-8  # The relative error of a result in single precision.
EXACT = 1e-12  # An error below this share of the variance of y is only rounding.
STEPS, TOLERANCE = 25, 0.003  # The fit is compiled, so it costs less than breeding a child does.
ROWS_PER_INSTRUCTION = 3  # With fewer, a sum can fit by chance, and must keep clear of poles.
MOST_ROUNDED = 12  # A program with more constants is an approximation, with none to simplify.


class Column(NamedTuple):
    """A term on the sample: its values less their mean, and what its code takes."""

    centred: np.ndarray
    mean: float
    deviation: float
    length: int
    registers: int


class Regression:
    """The data of a regression, and the means to fit sums of terms to it.

    Args:
        iset: What terms are made of. It must have one output and no memory.
        X: The inputs, of shape (rows, inputs).
        y: The wanted output for each row.
        max_length: The most instructions in a program, besides those that change units.
        sample: The most rows that constants are fitted on.
        rng: The generator that draws those rows.

    Attributes:
        price: How much an instruction must lower the logarithm of the error to be worth having.
    """

    def __init__(
        self,
        iset: InstructionSet,
        X: ArrayLike,
        y: ArrayLike,
        *,
        max_length: int = 64,
        sample: int = 256,
        rng: Any = random,
    ) -> None:
        if iset.n_outputs != 1 or iset.memory:
            raise ValueError("regression needs an instruction set with one output and no memory")
        if min(max_length, sample) < 4:
            raise ValueError(f"max_length and sample must be 4 or more, got {max_length}, {sample}")
        self.X, self.y = as_rows(_finite_array("X", X), iset), _finite_array("y", y)
        if self.y.shape != (len(self.X),) or len(self.y) < 2:
            shapes = f"got shapes {self.X.shape} and {self.y.shape}"
            raise ValueError(f"y must have one number for each row of X, of two or more; {shapes}")
        self.iset, self.max_length = iset, max_length
        if is_large := exceeds_single(self.X, self.y):
            if iset.n_registers < 2:
                raise ValueError("numbers with so many digits need two registers or more")
            iset.dtype = "float64"  # So that any later rows are run as these are.
        self._units = units = Units(iset, self.X, self.y, scale=is_large)
        X, y, self._registers = units.X, units.y, iset.n_registers - is_large
        self.floor = float(EXACT * y.var() + (ROUNDING * y.mean()) ** 2) * units.y_unit**2 or 1e-100
        self._has_sums = self._registers > 1 and not {ADD, SUB}.isdisjoint(iset.opcodes)

        rows = set(range(len(self.y)))
        if len(rows) > sample:  # A term that needs protection usually needs it at an extreme.
            rows = set([*X.argmin(0), *X.argmax(0)][: sample // 4])
            rows.update(rng.sample(range(len(self.y)), sample - len(rows)))
        self._inputs, self._targets = as_inputs(X[sorted(rows)], iset), y[[sorted(rows)]]
        self._mean = float(self._targets.mean())
        self._centred = self._targets[0] - self._mean
        self._exact_error = EXACT * (float(self._targets.var()) + 1e-16 * self._mean**2) or 1e-100
        self._probe_inputs = _random_inputs(self._inputs, rng)
        self.price = math.log(len(rows)) / len(rows) / 4  # BIC, at four instructions a constant.
        self.column = lru_cache(1 << 10)(self._column)
        self.whole = lru_cache(1 << 10)(units.term)
        self._fitted = lru_cache(1 << 10)(self._fit)

    def terms(self, program: Sequence[Instruction]) -> list[Term]:
        """Return the terms of a program, without their coefficients.

        Args:
            program: One that branches, or is too large, has none.
        """
        return summands(simplified(self.whole(tuple(program)), self.iset), split=self._has_sums)

    def program(self, terms: Iterable[Term], price: float = 0.0) -> Code:
        """Return a fitted sum of those of `terms` that are worth `price`, or `self.price`.

        Args:
            terms: The candidates, in the form that the method `terms` returns.
            price: How much an instruction must lower the logarithm of the error.
        """
        columns, has_deep = {}, False
        for whole in terms:
            for term in summands(simplified(whole, self.iset), split=self._has_sums):
                if column := self.column(term):
                    # Only the first term of a sum can use the register that the sum is kept in.
                    is_deep = column.registers == self._registers or not self._has_sums
                    if not (is_deep and has_deep):
                        columns[term], has_deep = column, has_deep or is_deep
        # Of terms that are collinear the first is kept, so the shortest go first.
        ordered = sorted(columns, key=lambda term: columns[term].length)
        kept = self._weights(ordered, max(price, self.price))
        return self._units.restored(self._fitted(tuple(kept)))

    def _run(self, code: Code, inputs: np.ndarray) -> np.ndarray | None:
        """Return the outputs in double precision, or None if they need protection."""
        values, addresses = np.empty((1, 1, inputs.shape[1])), addresses_of(self.iset)
        records, free = _records(code), np.empty(0, np.int64)
        is_protected = forward(records, free, inputs, self._registers, False, addresses, values)
        raise_failure()
        return None if is_protected else values[0, 0]

    def _column(self, term: Term) -> Column | None:
        """Run a term, or return None if it is too large, nests sines, is protected or constant."""
        code = self._code_of(term) if sine_depth(term) < 2 else ()
        if not code or (values := self._run(code, self._inputs)) is None:
            return None
        mean = float(values.sum()) / len(values)
        centred = values - mean
        deviation = math.sqrt(centred.dot(centred) / len(values))
        if deviation <= max(4 * ROUNDING * abs(mean), 1e-30):
            return None
        return Column(centred, mean, deviation, len(code), _count_registers(code))

    def _stays_in_range(self, code: Code) -> bool:
        """Say whether a program stays near the range of y between the rows, and just beyond."""
        values, reach = self._run(code, self._probe_inputs), np.abs(self._centred).max()
        return values is not None and np.abs(values - self._mean).max() < 2 * reach

    def _code_of(self, term: Term) -> Code:
        """Return a term's code, or none if it has too many instructions or registers."""
        try:
            code = write_term(term, 0, self.iset.coefficients)
        except ValueError:  # A constant is beyond the limit.
            return ()
        fits = _count_registers(code) <= self._registers
        return code if fits and len(code) <= self.max_length else ()

    def _weights(self, terms: list[Term], price: float) -> dict[Term, float]:
        """Return the terms that backward elimination keeps, with their coefficients."""
        columns: list[Any] = [self.column(term) for term in terms]
        products = gram(np.array([*(column.centred for column in columns), self._centred]))
        n = len(self._centred)
        for i, column in enumerate(columns):
            # Counting the rounding as error keeps huge terms from cancelling each other.
            products[i, i] += n * ROUNDING**2 * (column.mean**2 + column.deviation**2)
        sizes = np.array([column.length + 2 for column in columns], np.int64)  # Scaled and added.
        weights = eliminate(products, sizes, price, self.max_length, n * self._exact_error)
        return {t: w for t, w in zip(terms, weights.tolist(), strict=True) if w}

    def _fit(self, terms: tuple[Term, ...]) -> Code:
        weights = self._weights(list(terms), 0.0)
        columns: dict[Term, Any] = {term: self.column(term) for term in weights}
        offset = self._mean - sum(weights[term] * columns[term].mean for term in weights)
        ordered = sorted(weights, key=lambda term: -columns[term].registers)
        scaled = [(MUL, term, weights[term]) for term in ordered]
        code = self._code_of(reduce(lambda a, b: (ADD, a, b), [*scaled, offset]))
        if not code:
            return self._code_of(self._mean)
        records = _records(code)
        free = np.flatnonzero(has_number(records))
        error = self._descend(records, free, STEPS if len(free) > len(weights) + 1 else 0)
        if error <= self._exact_error and len(free) <= MOST_ROUNDED:
            return self._round_constants(records, free)
        code, has_rows = _code(records), len(code) * ROWS_PER_INSTRUCTION <= len(self._centred)
        return code if has_rows or self._stays_in_range(code) else self._code_of(self._mean)

    def _descend(self, records: np.ndarray, free: np.ndarray, steps: int) -> float:
        """Fit the numbers of `records[free]`, and return the mean squared error."""
        problem = self._inputs, self._targets, self._registers, False, addresses_of(self.iset)
        total = descend(records, free, *problem, steps, TOLERANCE)
        raise_failure()
        return total / self._targets.size

    def _round_constants(self, records: np.ndarray, free: np.ndarray) -> Code:
        """Give an exact program the simplest constants that keep it exact."""
        for position in free:
            rest, number = free[free != position], float(records["number"][position])
            rounded = [float(f"{number:.{digits}g}") for digits in (1, 2, 4)]
            for simple in dict.fromkeys([0.0, math.copysign(1, number), *rounded]):
                trial = records.copy()
                trial["number"][position] = simple
                is_exact = self._descend(trial, rest, STEPS // 4) <= self._exact_error
                if is_exact and self._run(_code(trial), self._inputs) is not None:
                    records, free = trial, rest
                    break
        code = _code(records)
        return self._code_of(simplified(read_term(code, self.iset), self.iset)) or code


def _finite_array(name: str, values: ArrayLike) -> np.ndarray:
    try:
        numbers = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be finite, but has NaN or infinity")
    return numbers


def _random_inputs(inputs: np.ndarray, rng: Any) -> np.ndarray:
    """Return random inputs from a box that is wider than the data by four average gaps."""
    low, high = inputs.min(1, keepdims=True), inputs.max(1, keepdims=True)
    margin = 4 * (high - low) / inputs.shape[1]
    generator = np.random.default_rng(rng.getrandbits(64))
    return generator.uniform(low - margin, high + margin, (len(inputs), 512))


def _count_registers(code: Code) -> int:
    return max(step.target for step in code) + 1


def _records(code: Code) -> np.ndarray:
    return np.frombuffer(bytearray().join(code), RECORD)


def _code(records: np.ndarray) -> Code:
    return tuple(map(Instruction, records.view(f"V{RECORD.itemsize}").tolist()))
