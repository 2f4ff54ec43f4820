"""Random instructions and programs."""

import random
from collections.abc import Sequence
from typing import Any

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import IF


def pick(options: Sequence[int], rng: Any) -> int:
    """Do what `rng.choice` does, in a third of the time."""
    return options[int(rng.random() * len(options))]


def draw_target(iset: InstructionSet, rng: Any) -> int:
    """Favour the output registers, which keeps most code effective."""
    draw = 2 * rng.random()
    return int(draw * iset.n_outputs) if draw < 1 else pick(range(iset.n_registers), rng)


def draw_operand(iset: InstructionSet, rng: Any) -> tuple[Mode, float, float]:
    """Read an input two times in three, and otherwise a register or a constant."""
    kind = rng.random()
    if kind < 1 / 3 and iset.coefficients and iset.constants:
        return Mode.SCALED_INPUT, pick(iset.inputs, rng), readable(rng.uniform(*iset.constants))
    if kind < 2 / 3:
        return Mode.INPUT, pick(iset.inputs, rng), 1.0
    if kind < 5 / 6 or iset.constants is None:
        return Mode.REGISTER, pick(range(iset.n_registers), rng), 1.0
    return Mode.CONSTANT, readable(rng.uniform(*iset.constants)), 1.0


def readable(constant: float) -> float:
    """Round to three significant digits."""
    return float(f"{constant:.3g}")


def genInstruction(iset: InstructionSet, *, rng: Any = random) -> Instruction:
    """Return one random instruction."""
    opcode, target = pick(iset.opcodes, rng), draw_target(iset, rng)
    if iset.operators[opcode].arity == 1 and opcode != IF and rng.random() < 0.75:
        # With any other operand, it would turn all earlier work on its register into introns.
        return Instruction.of(opcode, target, Mode.REGISTER, target)
    return Instruction.of(opcode, target, *draw_operand(iset, rng))


def genRandom(
    iset: InstructionSet, min_: int, max_: int, *, rng: Any = random
) -> list[Instruction]:
    """Return a list of `min_` to `max_` random instructions."""
    if not 0 <= min_ <= max_:
        raise ValueError(f"need 0 <= min_ <= max_, got min_={min_} and max_={max_}")
    return [genInstruction(iset, rng=rng) for _ in range(pick(range(min_, max_ + 1), rng))]
