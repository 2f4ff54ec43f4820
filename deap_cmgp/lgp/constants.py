"""A program's constants as a vector, for any numerical optimiser."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.instructions import Instruction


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
