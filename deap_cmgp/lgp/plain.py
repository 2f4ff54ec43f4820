"""The NumPy interpreter: the definition of what a program means."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.instructions import Instruction, InstructionSet, Mode
from deap_cmgp.lgp.operators import protect


def as_rows(X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return `X` as a float matrix with one column for each input."""
    rows = np.asarray(X)
    if rows.ndim != 2 or rows.shape[1] != iset.n_inputs:
        raise ValueError(f"X must have shape (rows, {iset.n_inputs}), got {rows.shape}")
    return np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64)


def _steps(
    program: Sequence[Instruction], inputs: np.ndarray, iset: InstructionSet
) -> Iterator[np.ndarray]:
    registers = np.zeros((iset.n_registers, len(inputs)), np.float32)
    yield registers
    for instruction in program:
        if instruction.mode == Mode.REGISTER:
            operand = registers[int(instruction.operand)]
        elif instruction.mode == Mode.INPUT:
            operand = inputs[:, int(instruction.operand)]
        else:
            operand = np.full(len(inputs), instruction.operand, np.float32)
        operator = iset.operators[instruction.opcode]
        arguments = (registers[instruction.target], operand)[-operator.arity :]
        with np.errstate(all="ignore"):
            registers[instruction.target] = protect(operator.function(*arguments))
        yield registers


def trace(program: Sequence[Instruction], X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return the registers at the start and after each instruction: (steps, registers, rows)."""
    inputs = protect(as_rows(X, iset))
    return np.array([registers.copy() for registers in _steps(program, inputs, iset)])


def execute_plain(
    programs: Sequence[Sequence[Instruction]], X: ArrayLike, iset: InstructionSet
) -> np.ndarray:
    """Do what `execute` does, with one NumPy call for each instruction."""
    inputs = protect(as_rows(X, iset))
    outputs = np.empty((len(programs), len(inputs)), np.float32)
    for i, program in enumerate(programs):
        (final_registers,) = deque(_steps(program, inputs, iset), maxlen=1)
        outputs[i] = final_registers[0]
    return outputs
