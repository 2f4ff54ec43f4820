"""The compiled interpreter: a whole population in one call, without its introns."""

import copy
from array import array
from collections.abc import Sequence
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import inlined, kernel
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instructions import (
    BYTE,
    MODE_SHIFT,
    OPERAND_SHIFT,
    TARGET_SHIFT,
    Instruction,
    InstructionSet,
    Mode,
)
from deap_cmgp.lgp.plain import as_rows, execute_plain

BLOCK = 512  # Rows at a time: few enough that the registers stay in the fastest cache.
WORD = np.dtype(np.uint64).char  # This platform's native 64-bit type, for `array`.

P = TypeVar("P", bound=list[Instruction])
Programs = Sequence[Sequence[Instruction]]


def execute(programs: Programs, X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return every program's output on every row of `X`, with shape (programs, rows).

    Arithmetic is in single precision. Inputs and results are clipped to ±`LIMIT`, and an input
    that is NaN reads as 0, so every output is finite.
    """
    rows = as_rows(X, iset)
    if len(iset.operators) > len(op.OPERATORS):
        return execute_plain([effective(list(program), iset) for program in programs], rows, iset)
    code, starts = _without_introns(*_pack(programs, iset))
    outputs = np.empty((len(programs), len(rows)), np.float32)
    _run(code, starts, rows, iset.n_registers, outputs)
    return outputs


def effective(program: P, iset: InstructionSet) -> P:
    """Return a copy of `program` without its introns: instructions that cannot reach the output."""
    _, _, live = _pack([program], iset)
    stripped = copy.deepcopy(program) if type(program) is not list else copy.copy(program)
    stripped[:] = compress(program, live.tolist())
    return stripped


def effective_lengths(programs: Programs, iset: InstructionSet) -> np.ndarray:
    """Return how many instructions of each program are executed."""
    _, starts = _without_introns(*_pack(programs, iset))
    return np.diff(starts)


def inputs_used(program: Sequence[Instruction], iset: InstructionSet) -> list[int]:
    """Return the indexes of the inputs that the effective code reads."""
    code = effective(list(program), iset)
    return sorted({int(step.operand) for step in code if step.mode == Mode.INPUT})


def _pack(programs: Programs, iset: InstructionSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return all instructions end to end, where each program starts, and which are effective."""
    words, bounds = array(WORD), array(WORD, [0])  # It converts integers faster than NumPy does.
    for program in programs:
        words.fromlist(program if isinstance(program, list) else list(program))
        bounds.append(len(words))
    code, starts = np.frombuffer(words, np.int64), np.frombuffer(bounds, np.int64)
    arities = np.zeros(BYTE + 1, np.int8)
    for opcode, operator in iset.operators.items():
        arities[opcode] = operator.arity
    stray = _find_stray(code, arities, iset.n_registers, iset.n_inputs)
    if stray >= 0:
        raise ValueError(
            f"instruction {code[stray]:#x} needs an operator, a register or an input that this "
            f"set ({iset.n_registers} registers, {iset.n_inputs} inputs) does not have"
        )
    return code, starts, _mark_effective(code, starts, arities, iset.n_registers)


@kernel
def _fields(word: int) -> tuple[int, int, int, int]:
    return (
        word & BYTE,
        word >> TARGET_SHIFT & BYTE,
        word >> MODE_SHIFT & BYTE,
        word >> OPERAND_SHIFT,
    )


@kernel
def _find_stray(code: np.ndarray, arities: np.ndarray, n_registers: int, n_inputs: int) -> int:
    # Compiled code does not check its indexes, so they are checked here, once.
    bounds = (n_registers, n_inputs, 1 << 32)
    for i in range(len(code)):
        opcode, target, mode, operand = _fields(code[i])
        if not arities[opcode] or target >= n_registers or mode >= len(bounds):
            return i
        if not 0 <= operand < bounds[mode]:
            return i
    return -1


@kernel
def _mark_effective(
    code: np.ndarray, starts: np.ndarray, arities: np.ndarray, n_registers: int
) -> np.ndarray:
    """Walk back from the output, keeping the set of registers whose values still matter."""
    live = np.zeros(len(code), np.bool_)
    needed = np.empty(n_registers, np.bool_)
    for program in range(len(starts) - 1):
        needed[:] = False
        needed[0] = True
        for i in range(starts[program + 1] - 1, starts[program] - 1, -1):
            opcode, target, mode, operand = _fields(code[i])
            if needed[target]:
                live[i] = True
                needed[target] = arities[opcode] == 2
                if mode == Mode.REGISTER.value:
                    needed[operand] = True
    return live


@kernel
def _without_introns(
    code: np.ndarray, starts: np.ndarray, live: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    kept, bounds, n = np.empty_like(code), np.zeros_like(starts), 0
    for program in range(1, len(starts)):
        for i in range(starts[program - 1], starts[program]):
            kept[n] = code[i]
            n += live[i]  # An `if` would be mispredicted half the time.
        bounds[program] = n
    return kept[:n], bounds


@kernel
def _clip(value: float) -> float:
    limit = np.float32(op.LIMIT)
    return _lesser(_greater(value, -limit), limit)


@kernel
def _lesser(a: Any, b: Any) -> float:
    return a if a < b else b


@kernel
def _greater(a: Any, b: Any) -> float:
    return a if a > b else b


@inlined
def _apply(opcode: int, a: np.ndarray, b: np.ndarray) -> None:
    """Run one instruction on a block. The choice is outside the loops, so that they vectorise."""
    if opcode == op.ADD:
        for i in range(len(a)):
            a[i] = _clip(a[i] + b[i])
    elif opcode == op.SUB:
        for i in range(len(a)):
            a[i] = _clip(a[i] - b[i])
    elif opcode == op.MUL:
        for i in range(len(a)):
            a[i] = _clip(a[i] * b[i])
    elif opcode == op.DIV:
        for i in range(len(a)):
            a[i] /= np.sqrt(np.float32(1) + b[i] * b[i])
    elif opcode == op.MIN:
        for i in range(len(a)):
            a[i] = _clip(_lesser(a[i], b[i]))  # Unclipped, it becomes a slow masked store.
    elif opcode == op.MAX:
        for i in range(len(a)):
            a[i] = _clip(_greater(a[i], b[i]))
    elif opcode == op.COPY:
        for i in range(len(a)):
            a[i] = b[i]
    elif opcode == op.ABS:
        for i in range(len(a)):
            a[i] = abs(b[i])
    elif opcode == op.SQRT:
        for i in range(len(a)):
            a[i] = np.sqrt(abs(b[i]))
    else:
        for i in range(len(a)):
            a[i] = _transcendental(opcode, np.float64(b[i]))


@kernel
def _transcendental(opcode: int, value: float) -> float:
    if opcode == op.LOG:
        return np.log1p(abs(value))
    if opcode == op.EXP:
        return min(np.exp(min(value, 30.0)), op.LIMIT)
    return np.sin(value) if opcode == op.SIN else np.cos(value)


@kernel
def _run(
    code: np.ndarray, starts: np.ndarray, X: np.ndarray, n_registers: int, outputs: np.ndarray
) -> None:
    # Memory has a row for each register, then a spare one, then one for each input that is read.
    spare = n_registers
    slots = np.zeros(X.shape[1], np.int64)
    for word in code:
        _, _, mode, operand = _fields(word)
        if mode == Mode.INPUT.value:
            slots[operand] = 1
    columns = np.flatnonzero(slots)
    slots[columns] = spare + 1 + np.arange(len(columns))
    memory = np.zeros((spare + 1 + len(columns), min(BLOCK, _padded(len(X))) + 16), np.float32)
    constants = (code >> OPERAND_SHIFT).astype(np.uint32).view(np.float32)

    for first in range(0, len(X), BLOCK):
        rows = X[first : first + BLOCK]
        for column in columns:
            inputs = memory[slots[column]]
            for i in range(len(rows)):
                inputs[i] = rows[i, column]
            for i in range(len(inputs)):  # A loop of its own, which vectorises.
                inputs[i] = _clip(inputs[i]) if inputs[i] == inputs[i] else np.float32(0)
        _run_block(code, starts, slots, constants, memory, spare, outputs, first, len(rows))


@kernel
def _padded(n: int) -> int:
    """Round up to whole vectors, since a loop's last few rows would be its slowest."""
    return (n + 31) // 32 * 32


@kernel
def _run_block(
    code: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    constants: np.ndarray,
    memory: np.ndarray,
    spare: int,
    outputs: np.ndarray,
    first: int,
    n: int,
) -> None:
    width = _padded(n)
    for program in range(len(starts) - 1):
        for register in range(spare):
            _fill(memory[register, :width], np.float32(0))
        for step in range(starts[program], starts[program + 1]):
            opcode, target, mode, source = _fields(code[step])
            if mode == Mode.INPUT.value:
                source = slots[source]
            elif mode == Mode.CONSTANT.value:
                source = spare
                _fill(memory[spare, :width], constants[step])
            elif source == target:  # A loop over two views of one row is not vectorised.
                source = spare
                _apply(op.COPY, memory[spare, :width], memory[target])
            _apply(opcode, memory[target, :width], memory[source])
        _apply(op.COPY, outputs[program, first : first + n], memory[0])


@inlined
def _fill(row: np.ndarray, value: Any) -> None:
    for i in range(len(row)):
        row[i] = value
