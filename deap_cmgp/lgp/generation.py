"""Random instructions and programs."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.introns import effective_registers
from deap_cmgp.lgp.operators import CONDITIONALS, IF, NOT

T = TypeVar("T")
TRIES = 100  # At drawing something effective.
_TESTS = frozenset(CONDITIONALS)
_REGISTER, _INPUT, _CONSTANT, _SCALED_INPUT = Mode  # Quicker to reach than through the class.


def pick(options: Sequence[T], rng: Any) -> T:
    """Do what `rng.choice` does, in a third of the time."""
    return options[int(rng.random() * len(options))]


def draw_target(iset: InstructionSet, rng: Any) -> int:
    """Favour the output registers, which keeps most two-address code effective."""
    if iset.addresses == 3:
        return pick(range(iset.n_registers), rng)
    draw = 2 * rng.random()
    return int(draw * iset.n_outputs) if draw < 1 else int(rng.random() * iset.n_registers)


def draw_operand(iset: InstructionSet, rng: Any, *, may_have_number: bool = True) -> Operand:
    """Draw an argument. With two addresses, the other one is a register, so inputs are favoured."""
    kind, rate = rng.random(), iset.constant_rate * may_have_number
    inputs = (1 - rate) * (0.8 if iset.addresses == 2 else 0.5)
    if kind < inputs / 2 and iset.coefficients and iset.constants and may_have_number:
        column = pick(iset.inputs, rng)
        return Operand(_SCALED_INPUT, column, readable(rng.uniform(*iset.constants)))
    if kind < inputs:
        return Operand(_INPUT, pick(iset.inputs, rng))
    if kind >= 1 - rate and iset.constant_values:
        return Operand(_CONSTANT, pick(iset.constant_values, rng))
    if kind >= 1 - rate and iset.constants:
        return Operand(_CONSTANT, readable(rng.uniform(*iset.constants)))
    return Operand(_REGISTER, pick(range(iset.n_registers), rng))


def with_arguments(
    opcode: int,
    target: int,
    iset: InstructionSet,
    rng: Any,
    first: Operand | None,
    operand: Operand,
) -> Instruction:
    """Return an instruction. With three addresses, a `first` argument of None is drawn."""
    if (first is None and iset.addresses == 2) or iset.operators[opcode].arity == 1:
        return Instruction.of(opcode, target, *operand)
    if first is None:
        first = draw_operand(iset, rng, may_have_number=False)
        if operand.has_number and rng.random() < 0.5:  # As in 1 / x0.
            first, operand = operand, first
    return Instruction.of(opcode, target, *operand, first)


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


def _draw_instruction(
    opcodes: Sequence[int], iset: InstructionSet, rng: Any, targets: Sequence[int] = ()
) -> Instruction:
    opcode = draw_opcode(opcodes, rng)
    target = pick(targets, rng) if targets else draw_target(iset, rng)
    # `if` writes no register, and `not` is the only way that pure logic can load one.
    is_function = iset.operators[opcode].arity == 1 and opcode not in (IF, NOT)
    if iset.addresses == 2 and is_function and rng.random() < 0.75:
        # With any other operand, it would turn all earlier work on its register into introns.
        return Instruction.of(opcode, target, _REGISTER, target)
    return with_arguments(opcode, target, iset, rng, None, draw_operand(iset, rng))


def draw_statement(
    iset: InstructionSet, rng: Any, targets: Sequence[int] = ()
) -> list[Instruction]:
    """Return an instruction that writes one of the `targets`, perhaps after its conditionals."""
    if _TESTS.isdisjoint(iset.opcodes):
        return [_draw_instruction(iset.opcodes, iset, rng, targets)]
    tests = [opcode for opcode in iset.opcodes if opcode in CONDITIONALS]
    others = [opcode for opcode in iset.opcodes if opcode not in CONDITIONALS] or tests
    # Twice their share, since an if-else takes two here, where a tree needs one.
    chance, guards = min(0.5, 2 * len(tests) / len(iset.opcodes)), []
    while rng.random() < chance:
        guards.append(_draw_instruction(tests, iset, rng))
    return [*guards, _draw_instruction(others, iset, rng, targets)]


def genRandom(
    iset: InstructionSet, min_: int, max_: int, *, effective: bool = False, rng: Any = random
) -> list[Instruction]:
    """Return a list of random instructions.

    Args:
        iset: The set that new code is drawn from.
        min_: The least length.
        max_: The greatest length.
        effective: Whether to build it from its end, so that it has no structural intron.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if not 0 <= min_ <= max_:
        raise ValueError(f"need 0 <= min_ <= max_, got min_={min_} and max_={max_}")
    length, code = pick(range(min_, max_ + 1), rng), list[Instruction]()
    if effective and not _TESTS.issuperset(iset.opcodes):
        return _effective_code(length, iset, rng)
    while len(code) < length:
        code += draw_statement(iset, rng)
    return code[-length:]  # Cut at the front, so that every conditional has something to guard.


def _effective_code(length: int, iset: InstructionSet, rng: Any) -> list[Instruction]:
    code, targets = list[Instruction](), list(range(iset.n_outputs))
    for _ in range(TRIES * length):
        longer = (draw_statement(iset, rng, targets) + code)[-length:]
        if len(longer) == length:
            return longer
        if needed := effective_registers(longer, iset):  # Or nothing could come before it.
            code, targets = longer, needed
    if length:
        raise ValueError("this set's instructions hardly ever read a register: lower constant_rate")
    return code
