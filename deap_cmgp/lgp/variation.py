"""Crossover and mutation. All work in place, as DEAP's do."""

import random
from typing import Any, TypeVar

from deap_cmgp.lgp.generation import (
    draw_opcode,
    draw_operand,
    draw_statement,
    draw_target,
    pick,
    readable,
)
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import ADD, CONDITIONALS, LIMIT, NOT, SUB

MIN_LENGTH = 2  # DEAP's cxTwoPoint raises on anything shorter.
MAX_LENGTH = 32

P = TypeVar("P", bound=list[Instruction])


def cxSegment(ind1: P, ind2: P, *, max_length: int = MAX_LENGTH, rng: Any = random) -> tuple[P, P]:
    """Swap a run of instructions in one program for a run, of any length, in the other.

    Args:
        ind1: The first program, which is changed in place.
        ind2: The second, likewise.
        max_length: The length that neither may grow past.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if not ind1 or not ind2:
        return ind1, ind2
    size1 = rng.randint(1, len(ind1))
    # The second run's size decides both children's lengths, so it is drawn to keep them legal.
    most_gained = min(max_length - len(ind1), len(ind2) - MIN_LENGTH)
    most_lost = min(max_length - len(ind2), len(ind1) - MIN_LENGTH)
    smallest, largest = max(1, size1 - most_lost), min(len(ind2), size1 + most_gained)
    if smallest <= largest:
        size2 = rng.randint(smallest, largest)
        start1, start2 = rng.randint(0, len(ind1) - size1), rng.randint(0, len(ind2) - size2)
        run1, run2 = slice(start1, start1 + size1), slice(start2, start2 + size2)
        ind1[run1], ind2[run2] = ind2[run2], ind1[run1]
    return ind1, ind2


def mutInsert(
    individual: P, *, iset: InstructionSet, max_length: int = MAX_LENGTH, rng: Any = random
) -> tuple[P]:
    """Insert a random instruction. A conditional comes with a new instruction to guard.

    A full program is left alone, unless the set has `not` or a conditional. Then random
    instructions make way, since a branch needs room for several at once.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        max_length: The length that it may not grow past.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    longest = max(max_length, len(individual))
    if len(individual) < longest or not {NOT, *CONDITIONALS}.isdisjoint(iset.opcodes):
        place = pick(range(len(individual) + 1), rng)
        individual[place:place] = draw_statement(iset, rng)
        while len(individual) > longest:
            del individual[pick(range(len(individual)), rng)]
    return (individual,)


def mutDelete(individual: P, *, rng: Any = random) -> tuple[P]:
    """Delete an instruction, if more than two are left.

    Args:
        individual: The program, which is changed in place.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if len(individual) > MIN_LENGTH:
        del individual[pick(range(len(individual)), rng)]
    return (individual,)


def mutSwap(individual: P, *, rng: Any = random) -> tuple[P]:
    """Let two instructions change places.

    Args:
        individual: The program, which is changed in place.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if len(individual) >= 2:
        i, j = rng.sample(range(len(individual)), 2)
        individual[i], individual[j] = individual[j], individual[i]
    return (individual,)


def mutField(individual: P, *, iset: InstructionSet, rng: Any = random) -> tuple[P]:
    """Redraw one instruction's operator, target or operand, or nudge its constant.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if individual:
        i = pick(range(len(individual)), rng)
        old = individual[i]
        opcode, target, mode, operand = old.opcode, old.target, old.mode, old.operand
        coefficient, field = old.coefficient, rng.random()
        if field < 0.3:
            opcode = draw_opcode(iset.opcodes, rng)
        elif field < 0.45:
            target = draw_target(iset, rng)
        elif field < 0.8 and mode == Mode.CONSTANT:
            operand = _nudged(operand, rng)
        elif field < 0.7 and mode == Mode.SCALED_INPUT:
            coefficient = _nudged(coefficient, rng)
        else:
            mode, operand, coefficient = draw_operand(iset, rng)
        individual[i] = Instruction.of(opcode, target, mode, operand, coefficient)
    return (individual,)


def _nudged(number: float, rng: Any) -> float:
    return readable(max(-LIMIT, min(LIMIT, number * rng.gauss(1, 0.3))))


def mutExtend(
    individual: P, *, iset: InstructionSet, max_length: int = MAX_LENGTH, rng: Any = random
) -> tuple[P]:
    """Add an input to an output, or subtract one: a step towards a linear score.

    A set with neither `add` nor `sub` uses any of its operators that writes a register.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        max_length: The length that it may not grow past.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    opcodes = [opcode for opcode in (ADD, SUB) if opcode in iset.opcodes]
    opcodes = opcodes or [opcode for opcode in iset.opcodes if opcode not in CONDITIONALS]
    if len(individual) < max_length:
        opcode = draw_opcode(opcodes, rng)
        output = pick(range(iset.n_outputs), rng) if iset.n_outputs > 1 else 0
        individual.append(Instruction.of(opcode, output, Mode.INPUT, pick(iset.inputs, rng)))
    return (individual,)


def mutProgram(
    individual: P,
    *,
    iset: InstructionSet,
    extend: float = 0.0,
    max_length: int = MAX_LENGTH,
    rng: Any = random,
) -> tuple[P]:
    """Apply one of the four mutations: insert (40%), field (35%), delete (20%) or swap (5%).

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        extend: The probability of applying `mutExtend` instead.
        max_length: The length that it may not grow past.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if extend and rng.random() < extend:
        return mutExtend(individual, iset=iset, max_length=max_length, rng=rng)
    kind = rng.random()
    if kind < 0.4:
        return mutInsert(individual, iset=iset, max_length=max_length, rng=rng)
    if kind < 0.75:
        return mutField(individual, iset=iset, rng=rng)
    if kind < 0.95:
        return mutDelete(individual, rng=rng)
    return mutSwap(individual, rng=rng)
