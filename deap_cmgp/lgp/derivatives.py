"""Derivatives of a program's outputs with respect to its constants, in forward mode."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import bare_kernel, fill, inlined, kernel
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.arithmetic import apply, clip, read
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import argument, is_conditional, marked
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
        program: A `Program`, or any list of instructions.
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
    code, _, live, _ = marked([program], iset)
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
    return (code["mode"] >= Mode.CONSTANT.value) | (code["first_mode"] > Mode.CONSTANT.value)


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
    # Laid out as `results` is. Two more registers hold arguments that are not registers.
    state = np.empty((k + 1, n_registers + 2, min(block, n_rows)))
    depends = np.empty((k, n_registers + 2), np.bool_)  # Where false, `state` stands for 0.
    scratch = np.empty((SPARE_B + 1, state.shape[2]))
    for first in range(0, n_rows, block):
        n, is_guarded = min(block, n_rows - first), False
        if first == 0 or not memory:
            state[k].fill(0)
            depends.fill(False)
        for i in range(len(code)):
            step, a, b = code[i], np.int64(0), np.int64(0)
            for side in range(2):
                mode, source = argument(step, side == 0)
                if mode != Mode.REGISTER.value:
                    x, source = inputs[source, first : first + n], np.int64(n_registers + side)
                    _load(mode, step.number, x, free, i, source, state, depends)
                a, b = source if side == 0 else a, source
            is_protected |= _step(step, a, b, n, is_guarded, state, depends, scratch, addresses)
            is_guarded = is_conditional(step.opcode)
        for j in range(k + 1):
            for r in range(n_outputs):
                is_known, row, out = j == k or depends[j, r], state[j, r], results[j, r, first:]
                for at in range(n):
                    out[at] = row[at] if is_known else 0.0
    return is_protected


@inlined
def _load(
    mode: int,
    number: float,
    x: np.ndarray,
    free: np.ndarray,
    i: int,
    register: int,
    state: np.ndarray,
    depends: np.ndarray,
) -> None:
    """Put an argument of instruction `i`, a constant or an input, in a register."""
    is_constant, has_own = mode == Mode.CONSTANT.value, mode >= Mode.CONSTANT.value
    factor = number if has_own else 1.0
    for row in range(len(x)):
        state[len(free), register, row] = number if is_constant else clip(factor * x[row], MOST)
    for j in range(len(free)):
        depends[j, register] = has_own and free[j] == i
        for row in range(len(x) * depends[j, register]):
            state[j, register, row] = 1.0 if is_constant else x[row]


@inlined
def _step(
    step: np.void,
    first: int,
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
    a, b, result = state[k, first, :n], state[k, source, :n], scratch[RESULT, :n]
    by_a, by_b, taken = scratch[BY_A, :n], scratch[BY_B, :n], scratch[TAKEN, :n]
    _operate(opcode, a, b, result, addresses)
    if is_conditional(opcode):
        for row in range(n):
            taken[row] = result[row] > 0 and (taken[row] > 0 or not is_guarded)
        return False

    is_read = is_written = is_protected = False
    for j in range(k):
        is_read |= depends[j, first] | depends[j, source]
        is_written |= depends[j, target]
    if is_read and opcode >= op.FIRST_CUSTOM_OPCODE:
        _differences(opcode, a, b, scratch, addresses)
    elif is_read:
        for row in range(n):
            by_a[row], by_b[row] = _partials(opcode, a[row], b[row], result[row])
    if not is_guarded:
        fill(taken, 1.0)
    own = state[k, target, :n]
    for row in range(n):
        is_protected |= _is_protected(opcode, a[row], b[row], result[row]) & (taken[row] > 0)
    for row in range(n):
        new, old = result[row], own[row]
        own[row] = new if taken[row] > 0 else old
    if is_read or is_written:
        _chain(by_a, by_b, taken, is_guarded, target, first, source, state, depends)
    return is_protected


@bare_kernel
def _operate(
    opcode: int, a: np.ndarray, b: np.ndarray, result: np.ndarray, addresses: np.ndarray
) -> None:
    apply(opcode, result, a, b, MOST, addresses)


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
    for by, at in ((BY_A, a), (BY_B, b)):
        fill(scratch[by], 0.0)
        for step in (STEP, -STEP):
            for row in range(len(a)):
                moved[row] = at[row] + step * (abs(at[row]) + 1e-3)
            _operate(
                opcode, moved if by == BY_A else a, moved if by == BY_B else b, result, addresses
            )
            for row in range(len(a)):
                scratch[by, row] += result[row] / (2 * (moved[row] - at[row]))


@inlined
def _chain(
    by_a: np.ndarray,
    by_b: np.ndarray,
    taken: np.ndarray,
    is_guarded: bool,
    target: int,
    first: int,
    source: int,
    state: np.ndarray,
    depends: np.ndarray,
) -> None:
    """Apply the chain rule, for only those constants that an argument depends on."""
    uses_a, changes_a = False, first != target
    for row in range(len(by_a)):
        uses_a |= by_a[row] != 0
        changes_a |= by_a[row] != 1
    for j in range(len(depends)):
        in_a, in_b = depends[j, first] and uses_a, depends[j, source]
        in_old = depends[j, target] and is_guarded
        depends[j, target] = in_a or in_b or in_old
        of_a, of_b, own = state[j, first], state[j, source], state[j, target]
        if in_b or in_old or (in_a and changes_a):
            for row in range(len(by_a)):
                left = by_a[row] * of_a[row] if in_a else 0.0
                right = by_b[row] * of_b[row] if in_b else 0.0
                old = own[row] if in_old else 0.0
                own[row] = read(left + right, MOST) if taken[row] > 0 else old
