"""The NumPy interpreter: the definition of what a program means."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.lgp.float_operators import evaluate
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.operators import CONDITIONALS, FIRST_CUSTOM_OPCODE, LARGEST_SINGLE, protect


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


def _steps(
    program: Sequence[Instruction], registers: np.ndarray, inputs: np.ndarray, iset: InstructionSet
) -> Iterator[np.ndarray]:
    """Run the program on `registers` in place, and yield them before and after each step."""
    for each in iset.prologue:
        registers[each.target] = _value(each.arguments[1], registers, inputs)
    yield registers
    is_taken = np.ones(len(inputs), bool)
    for instruction in program:
        operator, target = iset.operators[instruction.opcode], registers[instruction.target]
        operands = instruction.arguments[-operator.arity :]
        arguments = np.array([_value(each, registers, inputs) for each in operands])
        if instruction.opcode >= FIRST_CUSTOM_OPCODE:
            arguments = arguments.astype(np.float64)
        result = protect(evaluate(operator, *arguments), registers.dtype)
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
    dtype: DTypeLike | None = None,
) -> np.ndarray:
    """Return the registers at the start and after each instruction: (steps, registers, rows).

    Args:
        program: A `Program`, or any list of instructions.
        X: A row of inputs for each run.
        iset: The program's instruction set.
        dtype: The precision, as for `execute`.
    """
    passes = _run(
        program, protect(rows := as_rows(X, iset), precision_for(rows, iset, dtype)), iset
    )
    return np.concatenate([[registers.copy() for registers in steps] for steps in passes], axis=2)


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
    inputs = protect(rows := as_rows(X, iset), precision_for(rows, iset, dtype))
    outputs = np.empty((len(programs), iset.n_outputs, len(inputs)), inputs.dtype)
    for i, program in enumerate(programs):
        ends = [
            deque(steps, 1)[0][: iset.n_outputs].copy() for steps in _run(program, inputs, iset)
        ]
        outputs[i] = np.concatenate(ends, axis=1)
    return arranged(outputs)
