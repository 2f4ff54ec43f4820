"""Derivatives of a program's outputs with respect to its constants, in forward mode."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import bare_kernel, fill, inlined, kernel
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.arithmetic import apply, clip, read
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import is_conditional, marked
from deap_cmgp.lgp.own_operators import addresses_of, raise_failure
from deap_cmgp.lgp.plain import as_rows

BLOCK = 512  # Rows at a time.
MOST = op.DOUBLE_LIMIT
STEP = 1e-6  # Of the central differences of a user's own operator, relative to its argument.
# Rows of scratch space: an instruction's result, its derivatives by its two arguments, whether it
# is taken, and two more for finite differences.
RESULT, BY_A, BY_B, TAKEN, SPARE_A, SPARE_B = range(6)


def jacobian(program: Sequence[Instruction], X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return the derivatives of the outputs with respect to the constants, in double precision.

    A test, a comparison and a clipped result have the derivative 0. An operator of your own is
    differentiated by central differences.

    Args:
        program: The instructions.
        X: A row of inputs for each run. If the set has memory, the rows are steps in time.
        iset: The program's instruction set.

    Returns:
        An array of shape (rows, constants), or (rows, outputs, constants) if there are several.
        The constants are those of `get_constants`, and an intron's has the derivative 0.

    >>> from deap_cmgp import lgp
    >>> iset = lgp.InstructionSet(1)
    >>> jacobian(lgp.parse("r0 = copy(3 * x0); r0 = r0 + 1", iset), [[5], [7]], iset)
    array([[5., 1.],
           [7., 1.]])
    """
    code, _, live = marked([program], iset)
    inputs, free = as_inputs(X, iset), np.flatnonzero(has_number(code[live]))
    results = np.empty((len(free) + 1, iset.n_outputs, inputs.shape[1]))
    forward(code[live], free, inputs, iset.n_registers, iset.memory, addresses_of(iset), results)
    raise_failure()
    slopes = np.zeros((inputs.shape[1], iset.n_outputs, has_number(code).sum()))
    slopes[:, :, live[has_number(code)]] = results[:-1].T
    return slopes[:, 0] if iset.n_outputs == 1 else slopes


def as_inputs(X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return `X` as `forward` reads it: with a row for each input."""
    return np.ascontiguousarray(op.protect(as_rows(X, iset), np.float64).T)


def has_number(code: np.ndarray) -> np.ndarray:
    """Say which of some packed instructions hold a constant or a coefficient."""
    return code["mode"] >= Mode.CONSTANT.value


@kernel
def forward(
    code: np.ndarray,
    free: np.ndarray,
    inputs: np.ndarray,
    n_registers: int,
    memory: bool,
    addresses: np.ndarray,
    results: np.ndarray,
) -> bool:
    """Run `code`, and return whether it needed protection, or clipping in single precision.

    `results[j]` gets the derivatives by the number of `code[free[j]]`, and `results[-1]` gets the
    outputs. Each has the shape (outputs, rows).
    """
    k, n_outputs, n_rows = len(free), results.shape[1], results.shape[2]
    block, is_protected = 1 if memory else BLOCK, False
    # Laid out as `results` is. One more register holds an operand that is not a register.
    state = np.empty((k + 1, n_registers + 1, min(block, n_rows)))
    depends = np.empty((k, n_registers + 1), np.bool_)  # Where false, `state` stands for 0.
    scratch = np.empty((SPARE_B + 1, state.shape[2]))
    for first in range(0, n_rows, block):
        n, is_guarded = min(block, n_rows - first), False
        if first == 0 or not memory:
            state[k].fill(0)
            depends.fill(False)
        for i in range(len(code)):
            step, source = code[i], np.int64(code[i].index)
            if step.mode != Mode.REGISTER.value:
                source = np.int64(n_registers)
                _load(step, inputs[step.index, first : first + n], free, i, state, depends)
            is_protected |= _step(step, source, n, is_guarded, state, depends, scratch, addresses)
            is_guarded = is_conditional(step.opcode)
        for j in range(k + 1):
            for r in range(n_outputs):
                is_known, row, out = j == k or depends[j, r], state[j, r], results[j, r, first:]
                for at in range(n):
                    out[at] = row[at] if is_known else 0.0
    return is_protected


@inlined
def _load(
    step: np.void, x: np.ndarray, free: np.ndarray, i: int, state: np.ndarray, depends: np.ndarray
) -> None:
    """Put the operand of instruction `i`, a constant or an input, in the last register."""
    number = step["number"]
    is_constant, last = step["mode"] == Mode.CONSTANT.value, state.shape[1] - 1
    for row in range(len(x)):
        state[len(free), last, row] = number if is_constant else clip(number * x[row], MOST)
    for j in range(len(free)):
        depends[j, last] = free[j] == i
        for row in range(len(x) * (free[j] == i)):
            state[j, last, row] = 1.0 if is_constant else x[row]


@inlined
def _step(
    step: np.void,
    source: int,
    n: int,
    is_guarded: bool,
    state: np.ndarray,
    depends: np.ndarray,
    scratch: np.ndarray,
    addresses: np.ndarray,
) -> bool:
    """Run one instruction on `n` rows, and return whether it needed protection."""
    opcode, target, k = np.int64(step["opcode"]), np.int64(step["target"]), len(depends)
    a, b, result = state[k, target, :n], state[k, source, :n], scratch[RESULT, :n]
    by_a, by_b, taken = scratch[BY_A, :n], scratch[BY_B, :n], scratch[TAKEN, :n]
    _operate(opcode, a, b, result, addresses)
    if is_conditional(opcode):
        for row in range(n):
            taken[row] = result[row] > 0 and (taken[row] > 0 or not is_guarded)
        return False

    in_a = in_b = False
    for j in range(k):
        in_a, in_b = in_a or depends[j, target], in_b or depends[j, source]
    if in_a or in_b:
        if opcode >= op.FIRST_CUSTOM_OPCODE:
            _differences(opcode, a, b, scratch, addresses)
        else:
            for row in range(n):
                by_a[row], by_b[row] = _partials(opcode, a[row], b[row], result[row])
    is_protected = False
    for row in range(n * is_guarded):
        if not taken[row]:
            result[row], by_a[row], by_b[row] = a[row], 1.0, 0.0
    for row in range(n):
        is_protected |= _is_protected(opcode, a[row], b[row], result[row]) & (
            (taken[row] > 0) | (not is_guarded)
        )
        a[row] = result[row]
    if in_a or in_b:
        _chain(by_a, by_b, target, source, state, depends)
    return is_protected


@bare_kernel
def _operate(
    opcode: int, a: np.ndarray, b: np.ndarray, result: np.ndarray, addresses: np.ndarray
) -> None:
    for row in range(len(a)):
        result[row] = a[row]
    apply(opcode, result, b, MOST, addresses)


@inlined
def _is_protected(opcode: int, a: float, b: float, result: float) -> bool:
    return (
        (max(abs(b), abs(result)) >= op.LIMIT)
        | ((opcode == op.DIV) & (b == 0))
        | ((opcode == op.SQRT) & (b < 0))
        | ((opcode == op.LOG) & (b <= 0))
        | ((opcode == op.POW) & (((a < 0) & (b != np.floor(b))) | ((a == 0) & (b < 0))))
    )


@inlined
def _partials(opcode: int, a: float, b: float, result: float) -> tuple[float, float]:
    """Return the derivatives of `a op b`, or of `op(b)`, by `a` and by `b`."""
    if abs(result) >= MOST:
        return 0.0, 0.0
    if opcode == op.ADD:
        return 1.0, 1.0
    if opcode == op.SUB:
        return 1.0, -1.0
    if opcode == op.MUL:
        return b, a
    if opcode == op.COPY:
        return 0.0, 1.0
    if opcode == op.DIV and b != 0:
        return 1 / b, -result / b
    if opcode == op.AQ:
        return 1 / np.sqrt(1 + b * b), -result * b / (1 + b * b)
    if opcode == op.POW:
        return (b * result / a, result * np.log(abs(a))) if a != 0 else (1.0 * (b == 1), 0.0)
    if opcode == op.MIN or opcode == op.MAX:
        return (1.0, 0.0) if result == a else (0.0, 1.0)
    if opcode == op.ABS:
        return 0.0, np.sign(b)
    if opcode == op.SQUARE:
        return 0.0, 2 * b
    if opcode == op.SQRT and b != 0:
        return 0.0, result / (2 * b)
    if opcode == op.LOG and b != 0:
        return 0.0, 1 / b
    if opcode == op.LOG1P_ABS:
        return 0.0, np.sign(b) / (1 + abs(b))
    if opcode == op.EXP:
        return 0.0, result
    if opcode == op.SIN:
        return 0.0, np.cos(b)
    return 0.0, -np.sin(b) if opcode == op.COS else 0.0


@inlined
def _differences(
    opcode: int, a: np.ndarray, b: np.ndarray, scratch: np.ndarray, addresses: np.ndarray
) -> None:
    moved, result = scratch[SPARE_A, : len(a)], scratch[SPARE_B, : len(a)]
    for by, argument in ((BY_A, a), (BY_B, b)):
        fill(scratch[by], 0.0)
        for step in (STEP, -STEP):
            for row in range(len(a)):
                moved[row] = argument[row] + step * (abs(argument[row]) + 1e-3)
            _operate(
                opcode, moved if by == BY_A else a, moved if by == BY_B else b, result, addresses
            )
            for row in range(len(a)):
                scratch[by, row] += result[row] / (2 * (moved[row] - argument[row]))


@inlined
def _chain(
    by_a: np.ndarray,
    by_b: np.ndarray,
    target: int,
    source: int,
    state: np.ndarray,
    depends: np.ndarray,
) -> None:
    """Apply the chain rule, for only those constants that an argument depends on."""
    uses_a = changes_a = False
    for row in range(len(by_a)):
        uses_a |= by_a[row] != 0
        changes_a |= by_a[row] != 1
    for j in range(len(depends)):
        in_a, in_b = depends[j, target] and uses_a, depends[j, source]
        depends[j, target] = in_a or in_b
        if in_b or (in_a and changes_a):
            of_a, of_b = state[j, target], state[j, source]
            for row in range(len(by_a)):
                left = by_a[row] * of_a[row] if in_a else 0.0
                right = by_b[row] * of_b[row] if in_b else 0.0
                of_a[row] = read(left + right, MOST)
