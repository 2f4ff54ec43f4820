"""Random instructions and programs."""

import random
from collections.abc import Sequence
from typing import Any

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import CONDITIONALS, IF, NOT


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


def draw_opcode(opcodes: Sequence[int], rng: Any) -> int:
    """Choose an operator. One that is listed twice is chosen twice as often."""
    if not opcodes:
        raise ValueError("the instruction set has no operators to draw from: add one")
    return pick(opcodes, rng)


def genInstruction(iset: InstructionSet, *, rng: Any = random) -> Instruction:
    """Return one random instruction.

    Args:
        iset: The set that new code is drawn from.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    return _draw_instruction(iset.opcodes, iset, rng)


def _draw_instruction(opcodes: Sequence[int], iset: InstructionSet, rng: Any) -> Instruction:
    opcode, target = draw_opcode(opcodes, rng), draw_target(iset, rng)
    # `if` writes no register, and `not` is the only way that pure logic can load one.
    if iset.operators[opcode].arity == 1 and opcode not in (IF, NOT) and rng.random() < 0.75:
        # With any other operand, it would turn all earlier work on its register into introns.
        return Instruction.of(opcode, target, Mode.REGISTER, target)
    return Instruction.of(opcode, target, *draw_operand(iset, rng))


def draw_statement(iset: InstructionSet, rng: Any) -> list[Instruction]:
    """Return one instruction, or conditionals together with the instruction that they guard."""
    tests = [opcode for opcode in iset.opcodes if opcode in CONDITIONALS]
    if not tests:
        return [genInstruction(iset, rng=rng)]
    others = [opcode for opcode in iset.opcodes if opcode not in CONDITIONALS] or tests
    # Twice their share, since an if-else takes two here, where a tree needs one.
    chance, guards = min(0.5, 2 * len(tests) / len(iset.opcodes)), []
    while rng.random() < chance:
        guards.append(_draw_instruction(tests, iset, rng))
    return [*guards, _draw_instruction(others, iset, rng)]


def genRandom(
    iset: InstructionSet, min_: int, max_: int, *, rng: Any = random
) -> list[Instruction]:
    """Return a list of random instructions.

    Args:
        iset: The set that new code is drawn from.
        min_: The least length.
        max_: The greatest length.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if not 0 <= min_ <= max_:
        raise ValueError(f"need 0 <= min_ <= max_, got min_={min_} and max_={max_}")
    length, code = pick(range(min_, max_ + 1), rng), list[Instruction]()
    while len(code) < length:
        code += draw_statement(iset, rng)
    return code[-length:]  # Cut at the front, so that every conditional has something to guard.
