"""A program's constants: as a vector for any optimiser, or fitted by Levenberg-Marquardt."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import copy_into, kernel
from deap_cmgp.lgp.arithmetic import read
from deap_cmgp.lgp.derivatives import as_inputs, forward, has_number
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction
from deap_cmgp.lgp.interpreter import execute
from deap_cmgp.lgp.introns import marked
from deap_cmgp.lgp.least_squares import gram
from deap_cmgp.lgp.marquardt import solver
from deap_cmgp.lgp.operators import LIMIT
from deap_cmgp.lgp.own_operators import addresses_of, raise_failure

P = TypeVar("P", bound=list[Instruction])
FIRST_DAMPING = 5e-5


def get_constants(program: Sequence[Instruction]) -> np.ndarray:
    """Return the constants and coefficients of `program`, in order, those of introns included.

    Args:
        program: A `Program`, or any list of instructions.
    """
    return np.array([step.number for step in program if step.number is not None], float)


def set_constants(program: list[Instruction], values: ArrayLike) -> None:
    """Write new constants into a program. Its fitness, if it has one, is then out of date.

    Args:
        program: Changed in place.
        values: One for each of `get_constants(program)`. They are clipped to ±`LIMIT`.
    """
    positions = [i for i, step in enumerate(program) if step.number is not None]
    numbers = np.asarray(values, float)
    if numbers.shape != (len(positions),) or np.isnan(numbers).any():
        raise ValueError(f"the program needs {len(positions)} number(s), got {values!r:.80}")
    for i, number in zip(positions, numbers.tolist(), strict=True):
        program[i] = program[i].with_number(number)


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
    whole, _, live, _ = marked([individual], iset)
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
def _measure(problem: Any, numbers: np.ndarray) -> float:
    """Return the squared error. A program that needed no protection must still need none."""
    code, free, inputs, targets, n_registers, memory, addresses, results, protected = problem
    for j in range(len(free)):
        code[free[j]].number = numbers[j] = read(numbers[j], LIMIT)
    protected[1] = forward(code, free, inputs, n_registers, memory, addresses, results)
    error, residuals = 0.0, results[len(free)]
    for r in range(len(targets)):
        for row in range(targets.shape[1]):
            residuals[r, row] = targets[r, row] - residuals[r, row]
            error += residuals[r, row] ** 2
    return np.inf if protected[1] and not protected[0] else error


@kernel
def _linearise(problem: Any, numbers: np.ndarray, equations: np.ndarray) -> None:
    results, protected = problem[7], problem[8]
    protected[0] = protected[1]
    products = gram(results.reshape(len(results), results[0].size))
    for a in range(len(products)):
        copy_into(equations[a], products[a])


_minimise = solver(_measure, _linearise)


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
    results, vectors = np.empty((k + 1, n_outputs, n_rows)), np.empty((2, k))
    for j in range(k):
        vectors[0, j] = code[free[j]].number
    protected = np.ones(2, np.bool_)  # Whether the best numbers need it, and the newest.
    problem = code, free, inputs, targets, n_registers, memory, addresses, results, protected
    matrices = np.empty((2, k + 1, k + 1))
    error = _minimise(problem, vectors, matrices, FIRST_DAMPING, steps, 0.0, tolerance)
    for j in range(k):
        code[free[j]].number = vectors[0, j]
    return error
