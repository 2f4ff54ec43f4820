"""Which values each instruction of a program reads."""

from collections.abc import Sequence
from typing import NamedTuple

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import effective
from deap_cmgp.lgp.operators import CONDITIONALS


class Assignment(NamedTuple):
    """An instruction that writes a register, if all the tests before it hold."""

    tests: list[Instruction]
    step: Instruction


def assignments(program: Sequence[Instruction], iset: InstructionSet) -> list[Assignment]:
    """Return the effective code, with each test joined to the instruction that it guards."""
    found: list[Assignment] = []
    tests: list[Instruction] = []
    for step in effective(list(program), iset):
        if step.opcode in CONDITIONALS:
            tests.append(step)
        else:
            found.append(Assignment(tests, step))
            tests = []
    return found


def remembered(program: Sequence[Instruction], iset: InstructionSet) -> list[int]:
    """Return the registers that carry a value from one step to the next, on its way to an output.

    Args:
        program: The instructions.
        iset: Its instruction set. Without `memory`, no register is remembered.
    """
    written: set[int] = set()
    read_first: set[int] = set()
    for tests, step in assignments(program, iset):
        read = {step.target} if tests else set()
        read |= {each.target for each in (*tests, step) if iset.operators[each.opcode].arity == 2}
        read |= {int(each.operand) for each in (*tests, step) if each.mode == Mode.REGISTER}
        read_first |= read - written
        written.add(step.target)
    return sorted(read_first & written) if iset.memory else []
