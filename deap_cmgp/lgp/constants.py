"""A program's constants as a vector, for any numerical optimiser."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import LIMIT

WITH_NUMBER = (Mode.CONSTANT, Mode.SCALED_INPUT)


def get_constants(program: Sequence[Instruction]) -> np.ndarray:
    """Return the constants and coefficients of `program`, in order, those of introns included.

    Args:
        program: The program.
    """
    steps = (step for step in program if step.mode in WITH_NUMBER)
    return np.array([s.operand if s.mode == Mode.CONSTANT else s.coefficient for s in steps], float)


def set_constants(program: list[Instruction], values: ArrayLike) -> None:
    """Write new constants into a program. Its fitness, if it has one, is then out of date.

    Args:
        program: Changed in place.
        values: One for each of `get_constants(program)`. They are clipped to ±`LIMIT`.
    """
    positions = [i for i, step in enumerate(program) if step.mode in WITH_NUMBER]
    numbers = np.asarray(values, float)
    if numbers.shape != (len(positions),) or np.isnan(numbers).any():
        raise ValueError(f"the program needs {len(positions)} number(s), got {values!r:.80}")
    for i, number in zip(positions, numbers.clip(-LIMIT, LIMIT).tolist(), strict=True):
        step = program[i]
        operand = number if step.mode == Mode.CONSTANT else step.operand
        program[i] = Instruction.of(step.opcode, step.target, step.mode, operand, number)
