"""A program's constants, fitted by compiled Levenberg-Marquardt."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import kernel
from deap_cmgp.lgp.arithmetic import read
from deap_cmgp.lgp.constants import get_constants, set_constants
from deap_cmgp.lgp.derivatives import as_inputs, forward, has_number
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction
from deap_cmgp.lgp.interpreter import execute
from deap_cmgp.lgp.introns import marked
from deap_cmgp.lgp.least_squares import gram, swept
from deap_cmgp.lgp.operators import LIMIT
from deap_cmgp.lgp.own_operators import addresses_of, raise_failure

P = TypeVar("P", bound=list[Instruction])
FIRST_DAMPING = 1e-5


def mutFitConstants(
    individual: P, *, X: ArrayLike, y: ArrayLike, iset: InstructionSet, steps: int = 30
) -> tuple[P]:
    """Fit a program's constants and coefficients by least squares, and write them back.

    The squared error never rises, in either precision, and a program that needed no protection
    on these rows still needs none. As after any mutation, the fitness is out of date.

    Args:
        individual: The program. It is changed in place.
        X: A row of inputs for each run. If the set has memory, the rows are steps in time.
        y: The wanted outputs, of shape (rows,), or (rows, outputs) if there are several.
        iset: The program's instruction set.
        steps: The most steps of Levenberg-Marquardt to try.

    >>> from deap_cmgp import lgp
    >>> iset = lgp.InstructionSet(1)
    >>> line = lgp.parse("r0 = copy(1 * x0); r0 = r0 + 1", iset)
    >>> _ = mutFitConstants(line, X=[[0], [1], [2]], y=[5, 8, 11], iset=iset)
    >>> lgp.get_constants(line).round(6)
    array([3., 5.])
    """
    inputs, wanted = as_inputs(X, iset), np.asarray(y, float)
    shape = inputs.shape[1:] if iset.n_outputs == 1 else (inputs.shape[1], iset.n_outputs)
    if wanted.shape != shape:
        raise ValueError(f"y must have shape {shape}, got {wanted.shape}")
    if not np.isfinite(wanted).all():
        raise ValueError("y must be finite, but has NaN or infinity")
    whole, _, live = marked([individual], iset)
    code, targets = whole[live], np.ascontiguousarray(np.atleast_2d(wanted.T))
    free, addresses = np.flatnonzero(has_number(code)), addresses_of(iset)
    descend(code, free, inputs, targets, iset.n_registers, iset.memory, addresses, steps, 1e-9)
    raise_failure()

    fitted, constants = list(individual), get_constants(individual)
    constants[live[has_number(whole)]] = code["number"][free]
    set_constants(fitted, constants)
    # The fit was in double precision, and may rest on digits that single precision lacks.
    before, after = (np.sum((out - wanted) ** 2) for out in execute([individual, fitted], X, iset))
    if after <= before:
        individual[:] = fitted
    return (individual,)


@kernel
def descend(
    code: np.ndarray,
    free: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    n_registers: int,
    memory: bool,
    addresses: np.ndarray,
    steps: int,
    tolerance: float,
) -> float:
    """Fit the numbers of `code[free]` in place, and return the sum of squared errors.

    It stops early when a step changes the error by less than the share `tolerance`.
    """
    k, (n_outputs, n_rows) = len(free), targets.shape
    results, best = np.empty((k + 1, n_outputs, n_rows)), np.empty(k)
    products, error = np.zeros((k + 1, k + 1)), np.inf
    damping, was_protected = 10 * FIRST_DAMPING, True
    for step in range(steps + 1):
        is_protected = forward(code, free, inputs, n_registers, memory, addresses, results)
        trial = 0.0
        for r in range(n_outputs):
            for row in range(n_rows):
                results[k, r, row] = targets[r, row] - results[k, r, row]
                trial += results[k, r, row] ** 2
        has_settled = abs(error - trial) <= tolerance * trial
        if step == 0 or (trial < error and (was_protected or not is_protected)):
            error, was_protected, damping = trial, is_protected, damping / 10
            products = gram(results.reshape(k + 1, n_outputs * n_rows))
            for j in range(k):
                best[j] = code[free[j]].number
        else:
            damping *= 30
        if has_settled:
            break
        damped, kept = products.copy(), np.ones(k, np.bool_)
        for j in range(k):
            damped[j, j] *= 1 + damping
        table = swept(damped, kept)
        for j in range(k):
            code[free[j]].number = read(best[j] + (table[j, k] if kept[j] else 0.0), LIMIT)
    for j in range(k):
        code[free[j]].number = best[j]
    return error
