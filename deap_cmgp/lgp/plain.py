"""The NumPy interpreter: the definition of what a program means."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.operators import (
    CONDITIONALS,
    FIRST_CUSTOM_OPCODE,
    LARGEST_SINGLE,
    evaluate,
    protect,
)


def as_rows(X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return `X` as a float matrix with one column for each input."""
    rows = np.asarray(X)
    if rows.ndim != 2 or rows.shape[1] != iset.n_inputs:
        raise ValueError(f"X must have shape (rows, {iset.n_inputs}), got {rows.shape}")
    return np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64)


def precision_for(rows: np.ndarray, iset: InstructionSet, dtype: DTypeLike | None) -> Any:
    """Return `dtype`, or the set's, or the least precision that holds the inputs' whole numbers."""
    if (given := iset.dtype if dtype is None else dtype) is not None:
        return given
    is_large = _has_large(rows.reshape(-1), rows.dtype.type(LARGEST_SINGLE))
    return np.float64 if is_large else np.float32


@bare_kernel
def _has_large(values: np.ndarray, largest: Any) -> bool:
    found = False
    for i in range(len(values)):
        found |= (abs(values[i]) > largest) & (abs(values[i]) < np.inf)
    return found


def arranged(outputs: np.ndarray) -> np.ndarray:
    """Turn (programs, outputs, rows) into (programs, rows), or (programs, rows, outputs)."""
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs.swapaxes(1, 2)


def _value(operand: Operand, registers: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    if operand.mode == Mode.REGISTER:
        return registers[int(operand.value)]
    if operand.mode == Mode.CONSTANT:
        return np.full(len(inputs), operand.value, inputs.dtype)
    return protect(operand.coefficient * inputs[:, int(operand.value)], inputs.dtype)


def _states(
    program: Sequence[Instruction], registers: np.ndarray, inputs: np.ndarray, iset: InstructionSet
) -> Iterator[np.ndarray]:
    """Run the program on `registers` in place, and yield a copy at first and after each step."""
    for step in iset.prologue:
        registers[step.target] = _value(step.arguments[1], registers, inputs)
    yield registers.copy()
    is_taken = np.ones(len(inputs), bool)
    for step in program:
        operator = iset.operators[step.opcode]
        arguments = [_value(each, registers, inputs) for each in step.arguments[-operator.arity :]]
        if step.opcode >= FIRST_CUSTOM_OPCODE:
            arguments = [argument.astype(np.float64) for argument in arguments]
        result = protect(evaluate(operator, *arguments), registers.dtype)
        if step.opcode in CONDITIONALS:
            is_taken &= result > 0
        else:
            np.copyto(registers[step.target], result, where=is_taken)
            is_taken[:] = True
        yield registers.copy()


def _last_states(
    program: Sequence[Instruction], inputs: np.ndarray, iset: InstructionSet, n: int
) -> np.ndarray:
    """Return the last `n` steps of a trace. With memory, each row is a pass of its own."""
    passes = inputs[:, None] if iset.memory and len(inputs) else inputs[None]
    registers = np.zeros((iset.n_registers, passes.shape[1]), inputs.dtype)
    return np.dstack([deque(_states(program, registers, rows, iset), n) for rows in passes])


def trace(
    program: Sequence[Instruction],
    X: ArrayLike,
    iset: InstructionSet,
    dtype: DTypeLike | None = None,
) -> np.ndarray:
    """Return the registers at the start and after each instruction: (steps, registers, rows).

    Args:
        program: A `Program`, or any list of instructions.
        X: A row of inputs for each run.
        iset: The program's instruction set.
        dtype: The precision, as for `execute`.
    """
    rows = as_rows(X, iset)
    inputs = protect(rows, precision_for(rows, iset, dtype))
    return _last_states(program, inputs, iset, len(program) + 1)


def execute_plain(
    programs: Sequence[Sequence[Instruction]],
    X: ArrayLike,
    iset: InstructionSet,
    dtype: DTypeLike | None = None,
) -> np.ndarray:
    """Do what `execute` does, with the same arguments, and one NumPy call for each instruction.

    Args:
        programs: The programs.
        X: Numbers, of shape (rows, inputs).
        iset: Says which inputs, registers and operators there are.
        dtype: The precision.
    """
    rows = as_rows(X, iset)
    inputs = protect(rows, precision_for(rows, iset, dtype))
    outputs = np.empty((len(programs), iset.n_outputs, len(inputs)), inputs.dtype)
    for i, program in enumerate(programs):
        outputs[i] = _last_states(program, inputs, iset, 1)[0, : iset.n_outputs]
    return arranged(outputs)
