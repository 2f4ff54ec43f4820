"""Programs packed for compiled code, without their introns."""

import copy
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

import numpy as np

from deap_cmgp.compiled import inlined, kernel
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import MAX_OPCODE, InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.packing import Programs, joined

P = TypeVar("P", bound=list[Instruction])

_ARITIES = np.zeros(MAX_OPCODE + 1, np.int8)
_ARITIES[: len(op.OPERATORS)] = [operator.arity for operator in op.OPERATORS]


def effective(program: P, iset: InstructionSet) -> P:
    """Return a copy of `program` without its introns: instructions that cannot reach an output.

    Args:
        program: It is left as it is.
        iset: Its instruction set, which says what the outputs are and whether there is memory.
    """
    stripped = copy.deepcopy(program) if type(program) is not list else copy.copy(program)
    stripped[:] = compress(program, marked([program], iset)[2].tolist())
    return stripped


def effective_lengths(programs: Programs, iset: InstructionSet) -> np.ndarray:
    """Return how many instructions of each of `programs` are executed under `iset`.

    Args:
        programs: The programs.
        iset: The instruction set.
    """
    return np.diff(packed(programs, iset)[1])


def inputs_used(program: Sequence[Instruction], iset: InstructionSet) -> list[int]:
    """Return the indexes of the inputs that the effective code of `program` reads under `iset`.

    Args:
        program: The program.
        iset: The instruction set.
    """
    code = effective(list(program), iset)
    return sorted({int(step.operand) for step in code if step.reads_input})


def packed(programs: Programs, iset: InstructionSet) -> tuple[np.ndarray, np.ndarray]:
    """Return the effective instructions as records, end to end, and where each program starts."""
    return _without_introns(*marked(programs, iset))


def marked(programs: Programs, iset: InstructionSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return all instructions as records, where each program starts, and which are effective."""
    code, starts = joined(programs)
    arities = _ARITIES
    if len(iset.operators) > len(op.OPERATORS):
        arities = arities.copy()
        arities[list(iset.operators)] = [operator.arity for operator in iset.operators.values()]
    if (stray := _find_stray(code, arities, iset.n_registers, iset.n_inputs)) >= 0:
        raise ValueError(
            f"{Instruction(code[stray].tobytes())} needs an operator, a register or an input that "
            f"this set ({iset.n_registers} registers, {iset.n_inputs} inputs) does not have"
        )
    live = _mark_effective(code, starts, arities, iset.n_registers, iset.n_outputs, iset.memory)
    return code, starts, live


@inlined
def is_conditional(opcode: int) -> bool:
    """Say whether an opcode is one of `CONDITIONALS`."""
    return op.IF <= opcode <= op.IF_LE


@kernel
def _find_stray(code: np.ndarray, arities: np.ndarray, n_registers: int, n_inputs: int) -> int:
    # Compiled code does not check its indexes, so they are checked here, once.
    sizes = np.zeros(MAX_OPCODE + 1, np.int64)  # By mode.
    sizes[0], sizes[1], sizes[2], sizes[3] = n_registers, n_inputs, 1, n_inputs
    for i in range(len(code)):
        step = code[i]
        if not arities[step.opcode] or step.target >= n_registers or step.index >= sizes[step.mode]:
            return i
    return -1


@kernel
def _mark_effective(
    code: np.ndarray,
    starts: np.ndarray,
    arities: np.ndarray,
    n_registers: int,
    n_outputs: int,
    memory: bool,
) -> np.ndarray:
    """Walk back from the outputs, keeping the set of registers whose values still matter."""
    live = np.zeros(len(code), np.bool_)
    at_end, needed = np.empty(n_registers, np.bool_), np.empty(n_registers, np.bool_)
    for program in range(len(starts) - 1):
        first, end = starts[program], starts[program + 1]
        for register in range(n_registers):
            at_end[register] = register < n_outputs
        has_grown = True
        while has_grown:
            for register in range(n_registers):
                needed[register] = at_end[register]
            for i in range(end - 1, first - 1, -1):
                step, reads_target = code[i], arities[code[i].opcode] == 2
                if is_conditional(step.opcode):
                    live[i] = i + 1 < end and live[i + 1]
                    needed[step.target] |= live[i] and reads_target
                elif needed[step.target]:
                    may_be_skipped = i > first and is_conditional(code[i - 1].opcode)
                    live[i], needed[step.target] = True, reads_target or may_be_skipped
                if live[i] and step.mode == Mode.REGISTER.value:
                    needed[step.index] = True
            # With memory, what one row needs at its start, the row before needs at its end.
            has_grown = False
            for register in range(n_registers * memory):
                has_grown |= needed[register] and not at_end[register]
                at_end[register] |= needed[register]
    return live


@kernel
def _without_introns(
    code: np.ndarray, starts: np.ndarray, live: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Close up `code` in place."""
    bounds, n, words = np.zeros(len(starts), np.int64), 0, code.view(np.uint64)
    for program in range(1, len(starts)):
        for i in range(starts[program - 1], starts[program]):
            words[2 * n], words[2 * n + 1] = words[2 * i], words[2 * i + 1]
            n += live[i]  # An `if` would be mispredicted half the time.
        bounds[program] = n
    return code[:n], bounds
