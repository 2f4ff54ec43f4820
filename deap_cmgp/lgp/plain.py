"""The NumPy interpreter: the definition of what a program means."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import CONDITIONALS, FIRST_CUSTOM_OPCODE, protect


def as_rows(X: ArrayLike, iset: InstructionSet) -> np.ndarray:
    """Return `X` as a float matrix with one column for each input."""
    rows = np.asarray(X)
    if rows.ndim != 2 or rows.shape[1] != iset.n_inputs:
        raise ValueError(f"X must have shape (rows, {iset.n_inputs}), got {rows.shape}")
    return np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64)


def arranged(outputs: np.ndarray) -> np.ndarray:
    """Turn (programs, outputs, rows) into (programs, rows), or (programs, rows, outputs)."""
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs.swapaxes(1, 2)


def _operand(instruction: Instruction, registers: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    if instruction.mode == Mode.REGISTER:
        return registers[int(instruction.operand)]
    if instruction.mode == Mode.CONSTANT:
        return np.full(len(inputs), instruction.operand, inputs.dtype)
    return protect(instruction.coefficient * inputs[:, int(instruction.operand)], inputs.dtype)


def _steps(
    program: Sequence[Instruction], registers: np.ndarray, inputs: np.ndarray, iset: InstructionSet
) -> Iterator[np.ndarray]:
    """Run the program on `registers` in place, and yield them before and after each step."""
    yield registers
    is_taken = np.ones(len(inputs), bool)
    for instruction in program:
        operator, target = iset.operators[instruction.opcode], registers[instruction.target]
        arguments = np.array([target, _operand(instruction, registers, inputs)])[-operator.arity :]
        if instruction.opcode >= FIRST_CUSTOM_OPCODE:
            arguments = arguments.astype(np.float64)
        with np.errstate(all="ignore"):
            result = protect(operator.function(*arguments), registers.dtype)
        if instruction.opcode in CONDITIONALS:
            is_taken &= result > 0
        else:
            np.copyto(target, result, where=is_taken)
            is_taken[:] = True
        yield registers


def _run(
    program: Sequence[Instruction], inputs: np.ndarray, iset: InstructionSet
) -> Iterator[Iterator[np.ndarray]]:
    """Yield the steps of each pass: one over all rows, or with memory, one for each row."""
    passes = inputs[:, None] if iset.memory and len(inputs) else inputs[None]
    registers = np.zeros((iset.n_registers, passes.shape[1]), inputs.dtype)
    return (_steps(program, registers, rows, iset) for rows in passes)


def trace(
    program: Sequence[Instruction],
    X: ArrayLike,
    iset: InstructionSet,
    dtype: DTypeLike = np.float32,
) -> np.ndarray:
    """Return the registers at the start and after each instruction: (steps, registers, rows).

    Args:
        program: The instructions.
        X: A row of inputs for each run.
        iset: The program's instruction set.
        dtype: The precision, as for `execute`.
    """
    passes = _run(program, protect(as_rows(X, iset), dtype), iset)
    return np.concatenate([[registers.copy() for registers in steps] for steps in passes], axis=2)


def execute_plain(
    programs: Sequence[Sequence[Instruction]],
    X: ArrayLike,
    iset: InstructionSet,
    dtype: DTypeLike = np.float32,
) -> np.ndarray:
    """Do what `execute` does, with the same arguments, and one NumPy call for each instruction.

    Args:
        programs: The programs.
        X: The rows.
        iset: The instruction set.
        dtype: The precision.
    """
    inputs = protect(as_rows(X, iset), dtype)
    outputs = np.empty((len(programs), iset.n_outputs, len(inputs)), dtype)
    for i, program in enumerate(programs):
        ends = [
            deque(steps, 1)[0][: iset.n_outputs].copy() for steps in _run(program, inputs, iset)
        ]
        outputs[i] = np.concatenate(ends, axis=1)
    return arranged(outputs)
