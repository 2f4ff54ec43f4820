"""Programs packed for compiled code, without their introns."""

import copy
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deap_cmgp.compiled import bare_kernel, inlined
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import MAX_OPCODE, InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.packing import Programs, joined

P = TypeVar("P", bound=list[Instruction])

_ARITIES = np.zeros(MAX_OPCODE + 1, np.int8)
_ARITIES[: len(op.OPERATORS)] = [operator.arity for operator in op.OPERATORS]


class Marked(NamedTuple):
    """Programs end to end, each after the set's prologue."""

    code: np.ndarray  # Records.
    starts: np.ndarray  # Where each program starts, and where the last one ends.
    live: np.ndarray  # Which instructions are effective.
    needed: np.ndarray  # Which registers matter at the start of the last program.


def intron_mask(program: Sequence[Instruction], iset: InstructionSet) -> list[bool]:
    """Say which instructions are structural introns: those that cannot reach an output.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Its instruction set, which says what the outputs are and whether there is memory.
    """
    return (~marked([program], iset).live[len(iset.prologue) :]).tolist()


def effective(program: P, iset: InstructionSet) -> P:
    """Return a copy of `program` without its structural introns.

    Args:
        program: It is left as it is.
        iset: Says which inputs, registers and operators there are.
    """
    stripped = copy.deepcopy(program) if type(program) is not list else copy.copy(program)
    stripped[:] = compress(program, marked([program], iset).live[len(iset.prologue) :].tolist())
    return stripped


def executed(program: Sequence[Instruction], iset: InstructionSet) -> list[Instruction]:
    """Return the effective code, after those instructions of the set's prologue that it needs."""
    return list(compress([*iset.prologue, *program], marked([program], iset).live.tolist()))


def effective_lengths(programs: Programs, iset: InstructionSet) -> np.ndarray:
    """Return how many instructions of each of `programs` are executed under `iset`.

    Args:
        programs: The programs.
        iset: Says which inputs, registers and operators there are.
    """
    _, starts, live, _ = marked(programs, iset)
    totals = np.concatenate([[0], live.cumsum()])
    return totals[starts[1:]] - totals[starts[:-1] + len(iset.prologue)]


def effective_registers(code: Sequence[Instruction], iset: InstructionSet) -> list[int]:
    """Return the registers whose values before `code` can reach an output."""
    return np.flatnonzero(marked([code], iset, with_prologue=False).needed).tolist()


def packed(programs: Programs, iset: InstructionSet) -> tuple[np.ndarray, np.ndarray]:
    """Return the effective instructions as records, end to end, and where each program starts."""
    code, starts, live, _ = marked(programs, iset)
    _close_up(code.view(np.uint64), starts, live)
    return code[: starts[-1]], starts


def marked(programs: Programs, iset: InstructionSet, *, with_prologue: bool = True) -> Marked:
    """Find the effective instructions."""
    if iset.prologue and with_prologue:
        programs = [[*iset.prologue, *program] for program in programs]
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
    live, registers = np.zeros(len(code), bool), np.empty((2, iset.n_registers), bool)
    _mark_effective(code, starts, arities, iset.n_outputs, iset.memory, registers, live)
    return Marked(code, starts, live, registers[1])


@inlined
def is_conditional(opcode: int) -> bool:
    """Say whether an opcode is one of `CONDITIONALS`."""
    return op.IF <= opcode <= op.IF_LE


@inlined
def reads_input(mode: int) -> int:
    """Return 1 for the two modes that read an input, else 0. An `if` would be mispredicted."""
    return mode & 1


@inlined
def argument(step: Any, is_first: bool) -> tuple[Any, Any]:
    """Return the mode and the index of a record's first argument, or of its operand."""
    if not is_first:
        return np.int64(step["mode"]), np.int64(step["index"])
    if step["first_mode"]:
        return np.int64(step["first_mode"]) - 1, np.int64(step["first_index"])
    return np.int64(Mode.REGISTER.value), np.int64(step["target"])


@bare_kernel
def _find_stray(code: np.ndarray, arities: np.ndarray, n_registers: int, n_inputs: int) -> int:
    # Compiled code does not check its indexes, so they are checked here, once.
    for i in range(len(code)):
        is_legal = (code[i].target < n_registers) & (arities[code[i].opcode] > 0)
        for side in range(2):
            mode, index = argument(code[i], side == 0)
            size = n_inputs if reads_input(mode) else 1 if mode else n_registers
            is_legal &= (mode < 4) & (index < size)
        if not is_legal:
            return i
    return -1


@bare_kernel
def _mark_effective(
    code: np.ndarray,
    starts: np.ndarray,
    arities: np.ndarray,
    n_outputs: int,
    memory: bool,
    registers: np.ndarray,
    live: np.ndarray,
) -> None:
    """Walk back from the outputs, keeping the set of registers whose values still matter."""
    at_end, needed, n_registers = registers[0], registers[1], registers.shape[1]
    for program in range(len(starts) - 1):
        first, end = starts[program], starts[program + 1]
        for register in range(n_registers):
            at_end[register] = register < n_outputs
        has_grown = True
        while has_grown:
            for register in range(n_registers):
                needed[register] = at_end[register]
            for i in range(end - 1, first - 1, -1):
                step = code[i]
                if is_conditional(step.opcode):
                    live[i] = i + 1 < end and live[i + 1]
                elif needed[step.target]:
                    may_be_skipped = i > first and is_conditional(code[i - 1].opcode)
                    live[i], needed[step.target] = True, may_be_skipped
                for side in range(arities[step.opcode] * live[i]):
                    mode, index = argument(step, side == 1)
                    if mode == Mode.REGISTER.value:
                        needed[index] = True
            # With memory, what one row needs at its start, the row before needs at its end.
            has_grown = False
            for register in range(n_registers * memory):
                has_grown |= needed[register] and not at_end[register]
                at_end[register] |= needed[register]


@bare_kernel
def _close_up(words: np.ndarray, starts: np.ndarray, live: np.ndarray) -> None:
    """Move the effective instructions, of two words each, to the front, and `starts` with them."""
    first = n = 0
    for program in range(1, len(starts)):
        own, is_live = words[2 * first :], live[first : starts[program]]
        for i in range(len(is_live)):
            words[np.uint64(2 * n)], words[np.uint64(2 * n + 1)] = own[2 * i], own[2 * i + 1]
            n += is_live[i]  # An `if` would be mispredicted half the time.
        first, starts[program] = starts[program], n
