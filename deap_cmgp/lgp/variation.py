"""Crossover and mutation. All work in place, as DEAP's do."""

import random
from collections.abc import Sequence
from math import inf
from typing import Any, TypeVar

from deap_cmgp.lgp import introns
from deap_cmgp.lgp.generation import (
    TRIES,
    draw_opcode,
    draw_operand,
    draw_statement,
    draw_target,
    pick,
    readable,
    with_arguments,
)
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import ADD, CONDITIONALS, NOT, SUB

MIN_LENGTH = 2  # DEAP's cxTwoPoint raises on anything shorter.
MAX_LENGTH = 32
FIELD_RATES = (0.3, 0.15, 0.35, 0.2)

P = TypeVar("P", bound=list[Instruction])


def _room(program: Sequence[Instruction], max_length: int | None, longest: int = 0) -> float:
    """Return how many instructions may be added. The default limit binds only those within it."""
    if max_length is not None:
        return max(max_length - len(program), 0)
    return inf if longest > MAX_LENGTH or len(program) > MAX_LENGTH else MAX_LENGTH - len(program)


def cxSegment(ind1: P, ind2: P, *, max_length: int | None = None, rng: Any = random) -> tuple[P, P]:
    """Swap a run of instructions in one program for a run, of any length, in the other.

    Args:
        ind1: The first program, which is changed in place.
        ind2: The second, likewise.
        max_length: The length that neither may grow past. None is 32, unless one is longer already.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if not ind1 or not ind2:
        return ind1, ind2
    size1 = rng.randint(1, len(ind1))
    # The second run's size decides both children's lengths, so it is drawn to keep them legal.
    most_gained = int(min(_room(ind1, max_length, len(ind2)), len(ind2) - MIN_LENGTH))
    most_lost = int(min(_room(ind2, max_length, len(ind1)), len(ind1) - MIN_LENGTH))
    smallest, largest = max(1, size1 - most_lost), min(len(ind2), size1 + most_gained)
    if smallest <= largest:
        size2 = rng.randint(smallest, largest)
        start1, start2 = rng.randint(0, len(ind1) - size1), rng.randint(0, len(ind2) - size2)
        run1, run2 = slice(start1, start1 + size1), slice(start2, start2 + size2)
        ind1[run1], ind2[run2] = ind2[run2], ind1[run1]
    return ind1, ind2


def mutInsert(
    individual: P,
    *,
    iset: InstructionSet,
    max_length: int | None = None,
    effective: bool = False,
    rng: Any = random,
) -> tuple[P]:
    """Insert a random instruction. A conditional comes with a new instruction to guard.

    A full program is left alone, unless the set has `not` or a conditional. Then random
    instructions make way, since a branch needs room for several at once.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        max_length: The length that it may not grow past. None is 32, unless it is longer already.
        effective: Whether it writes a register that can reach an output from there.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    longest = len(individual) + _room(individual, max_length)
    if len(individual) < longest or not {NOT, *CONDITIONALS}.isdisjoint(iset.opcodes):
        place, targets = pick(range(len(individual) + 1), rng), list[int]()
        while effective and not (targets := introns.effective_registers(individual[place:], iset)):
            place = pick(range(len(individual) + 1), rng)
        individual[place:place] = draw_statement(iset, rng, targets)
        while len(individual) > longest:
            del individual[pick(range(len(individual)), rng)]
    return (individual,)


def mutDelete(
    individual: P, *, iset: InstructionSet | None = None, effective: bool = False, rng: Any = random
) -> tuple[P]:
    """Delete an instruction, if there are more than two.

    Args:
        individual: The program, which is changed in place.
        iset: Its instruction set, which only `effective` needs.
        effective: Whether to choose an effective instruction.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if len(individual) > MIN_LENGTH:
        del individual[_draw_place(individual, iset, effective, rng)]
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


def mutField(
    individual: P,
    *,
    iset: InstructionSet,
    rates: Sequence[float] = FIELD_RATES,
    effective: bool = False,
    rng: Any = random,
) -> tuple[P]:
    """Redraw one instruction's operator, target or an argument, or change its constant a little.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        rates: The weights of the operator, the target, the constant and an argument. Without a
            constant, an argument is redrawn in its place.
        effective: Whether to choose an effective instruction, and a target that keeps it so.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if not individual:
        return (individual,)
    i = _draw_place(individual, iset, effective, rng)
    old = individual[i]
    opcode, target, (first, operand) = old.opcode, old.target, old.arguments
    is_first_free = iset.addresses == 3 or not old.is_two_address
    has_first = is_first_free and iset.operators[opcode].arity == 2
    draw = _total(rates) * rng.random()
    opcode_rate, target_rate, number_rate, _ = rates
    if is_scaled := Mode.SCALED_INPUT in (first.mode, operand.mode):
        number_rate *= 5 / 7  # Changing a coefficient never brings in another input.
    if draw < opcode_rate:
        opcode = draw_opcode(iset.opcodes, rng)
    elif draw < opcode_rate + target_rate:
        targets = effective and introns.effective_registers(individual[i + 1 :], iset)
        target = pick(targets, rng) if targets else draw_target(iset, rng)
    elif draw < opcode_rate + target_rate + number_rate and old.number is not None:
        listed = not is_scaled and iset.constant_values
        number = pick(listed, rng) if listed else readable(old.number * rng.gauss(1, 0.3))
        individual[i] = old.with_number(number)
        return (individual,)
    elif has_first and rng.random() < 0.5:
        first = draw_operand(iset, rng, may_have_number=not operand.has_number)
    else:
        operand = draw_operand(iset, rng, may_have_number=not first.has_number)
    individual[i] = with_arguments(opcode, target, iset, rng, first if has_first else None, operand)
    return (individual,)


def _draw_place(
    program: Sequence[Instruction], iset: InstructionSet | None, effective: bool, rng: Any
) -> int:
    """Draw a position: that of an effective instruction, if one is wanted and there is one."""
    if not effective:
        return pick(range(len(program)), rng)
    if iset is None:
        raise ValueError("effective=True needs the instruction set: pass iset")
    places = [i for i, is_intron in enumerate(introns.intron_mask(program, iset)) if not is_intron]
    return pick(places or range(len(program)), rng)


def _total(rates: Sequence[float]) -> float:
    if len(rates) != 4 or min(rates) < 0 or not 0 < sum(rates) < inf:
        raise ValueError(f"need four rates of 0 or more, and not all 0; got {rates}")
    return sum(rates)


def mutExtend(
    individual: P, *, iset: InstructionSet, max_length: int | None = None, rng: Any = random
) -> tuple[P]:
    """Add an input to an output, or subtract one: a step towards a linear score.

    A set with neither `add` nor `sub` uses any of its operators that writes a register.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        max_length: The length that it may not grow past. None is 32, unless it is longer already.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    opcodes = [opcode for opcode in (ADD, SUB) if opcode in iset.opcodes]
    opcodes = opcodes or [opcode for opcode in iset.opcodes if opcode not in CONDITIONALS]
    if _room(individual, max_length):
        opcode = draw_opcode(opcodes, rng)
        output = pick(range(iset.n_outputs), rng) if iset.n_outputs > 1 else 0
        individual.append(Instruction.of(opcode, output, Mode.INPUT, pick(iset.inputs, rng)))
    return (individual,)


def mutProgram(
    individual: P,
    *,
    iset: InstructionSet,
    effective: bool = False,
    insert: float = 0.4,
    field: float = 0.35,
    delete: float = 0.2,
    swap: float = 0.05,
    field_rates: Sequence[float] = FIELD_RATES,
    extend: float = 0.0,
    max_length: int | None = None,
    rng: Any = random,
) -> tuple[P]:
    """Apply one of four mutations. Insertion and deletion are macro mutations, and the rest micro.

    Args:
        individual: The program, which is changed in place.
        iset: The set that new code is drawn from.
        effective: Whether the mutation must change the code that runs.
        insert: The weight of `mutInsert`.
        field: That of `mutField`.
        delete: That of `mutDelete`.
        swap: That of `mutSwap`.
        field_rates: The `rates` of `mutField`.
        extend: The probability of applying `mutExtend` instead.
        max_length: The length that it may not grow past. None is 32, unless it is longer already.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if extend and rng.random() < extend and (_room(individual, max_length) or not effective):
        return mutExtend(individual, iset=iset, max_length=max_length, rng=rng)
    total, parent = _total((insert, field, delete, swap)), list(individual)
    running = introns.effective(parent, iset) if effective else None
    for _ in range(TRIES):
        kind = total * rng.random()
        if kind < insert:
            mutInsert(individual, iset=iset, max_length=max_length, effective=effective, rng=rng)
        elif kind < insert + field:
            mutField(individual, iset=iset, rates=field_rates, effective=effective, rng=rng)
        elif kind < insert + field + delete:
            mutDelete(individual, iset=iset, effective=effective, rng=rng)
        else:
            mutSwap(individual, rng=rng)
        if not effective or introns.effective(list(individual), iset) != running:
            break
        individual[:] = parent
    return (individual,)
