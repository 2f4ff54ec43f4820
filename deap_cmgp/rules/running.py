"""Many rules as arrays, so that one compiled call runs them all."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp.compiled import bare_kernel, fill, inlined
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.rows import Rows


class Packed(NamedTuple):
    """The rules of some scores. A set of categories runs as a band on whether a cell is in it.

    Attributes:
        code: For each score: how many rules follow, and how many formulas they have. For each rule:
            its weight, and how many conditions follow. For each of those: whether it is a set, its
            band, and how many pairs of a source and a number follow.
        formulas: The factors that are no plain columns. A score numbers its own -1, -2 and so on.
        n_rules: How many rules there are.
    """

    code: np.ndarray
    formulas: list[Factor]
    n_rules: int

    @classmethod
    def of(cls, rules: Sequence[Any]) -> "Packed":
        """Pack the rules of one score."""
        code: list[float] = []
        formulas = []
        for weight, conditions in rules:
            code += weight, len(conditions)
            for condition in conditions:
                factors, numbers, settings = condition.packed()
                code += *settings, len(factors)
                for k, factor in enumerate(factors):
                    if factor.program is None:
                        code += factor.columns[0], numbers[k]
                    else:
                        formulas.append(factor)
                        code += -len(formulas), numbers[k]
        header = len(rules), len(formulas)
        return cls(np.array([*header, *code], float), formulas, len(rules))

    @classmethod
    def joined(cls, scores: Iterable[Any]) -> "Packed":
        """Pack the rules of several scores."""
        codes, formulas, n_rules = zip(*[s.packed for s in scores], strict=True)
        return cls(np.concatenate(codes), list(chain(*formulas)), sum(n_rules))

    def totals(self, rows: Rows, biases: Any) -> np.ndarray:
        """Return each score on each row, starting from `biases`."""
        return self._run(rows, biases, np.empty((1, len(rows))))

    def active(self, rows: Rows, biases: Any) -> np.ndarray:
        """Return how far each rule holds on each row."""
        self._run(rows, biases, active := np.empty((self.n_rules, len(rows))))
        return active

    def _run(self, rows: Rows, biases: Any, active: np.ndarray) -> np.ndarray:
        totals, columns = np.empty((len(biases), len(rows))), rows.columns
        computed = np.array(rows.computed(self.formulas)) if self.formulas else columns
        room = totals, active, np.empty(len(rows))
        if not _run(self.code, np.asarray(biases, float), columns, computed, *room):
            raise IndexError(f"a rule reads a column that is not among these {len(columns)}")
        return totals


@inlined
def ramp(number: float, low: float, high: float, soft: float, if_missing: float) -> float:
    """Return how far a number lies in a band, as `Band` defines it."""
    degree = 0.5 + 0.5 / max(soft, 1e-150) * min(number - low, high - number)
    return min(max(degree, 0.0), 1.0) if number == number else if_missing


@bare_kernel
def _run(
    code: np.ndarray,
    biases: np.ndarray,
    columns: np.ndarray,
    computed: np.ndarray,
    totals: np.ndarray,
    active: np.ndarray,
    number: np.ndarray,
) -> bool:
    """Fill `totals` and `active`, and say whether every column was there.

    `active` may have a single row, which is then used again and again.
    """
    # Not a matrix product, whose last bits depend on how many rows it is given.
    at = n_rules = n_formulas = 0
    for label in range(len(totals)):
        total, own_rules, own_formulas, at = totals[label], code[at], code[at + 1], at + 2
        fill(total, biases[label])
        for _ in range(int(own_rules)):
            weight, own_conditions, at = code[at], code[at + 1], at + 2
            product, n_rules = active[n_rules % len(active)], n_rules + 1
            fill(product, 1.0)
            for _ in range(int(own_conditions)):
                is_set, low, high = code[at], code[at + 1], code[at + 2]
                soft, if_missing, n_terms = code[at + 3], code[at + 4], int(code[at + 5])
                at += 6
                fill(number, 0.0)
                for _ in range(n_terms):
                    source, value, at = int(code[at]), code[at + 1], at + 2
                    if not -own_formulas <= source < len(columns):
                        return False
                    cells = columns[source] if source >= 0 else computed[n_formulas - 1 - source]
                    for i in range(len(cells)):
                        cell = cells[i]
                        number[i] += (cell == value) + 0 * cell if is_set else value * cell
                for i in range(len(number)):
                    product[i] *= ramp(number[i], low, high, soft, if_missing)
            for i in range(len(total)):
                total[i] += weight * product[i]
        n_formulas += int(own_formulas)
    return True
