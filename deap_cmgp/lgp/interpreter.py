"""The compiled interpreter: a whole population in one call, without its introns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from deap_cmgp.compiled import bare_kernel, copy_into, fill, inlined
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.arithmetic import apply, clip, is_arithmetic, read
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import is_conditional, packed, reads_input
from deap_cmgp.lgp.own_operators import addresses_of, raise_failure
from deap_cmgp.lgp.packing import Programs
from deap_cmgp.lgp.plain import arranged, as_rows

BLOCK = 2048  # Rows at a time: few enough that the registers stay in the cache.
STRIP = 128  # Rows that are turned into columns at a time, in the fastest cache.
# The workspace has a row for each of these, then for each register, then for each input in use.
OPERAND, RESULT, TAKEN, REGISTERS = range(4)


def execute(
    programs: Programs, X: ArrayLike, iset: InstructionSet, dtype: DTypeLike = np.float32
) -> np.ndarray:
    """Run every program on every row.

    Inputs and results are clipped, and an input that is NaN reads as 0, so every output is finite.

    Args:
        programs: A list of programs.
        X: A row of inputs for each run. If the set has memory, the rows are steps in time.
        iset: The programs' instruction set.
        dtype: `float32`, clipped to ±1e9; or `float64`, clipped to ±1e100, which is slower and
            which finite differences need.

    Returns:
        The outputs, of shape (programs, rows), or (programs, rows, outputs) if there are several.
    """
    rows, limit = as_rows(X, iset), op.limit_of(dtype)
    code, starts = packed(programs, iset)
    steps, slots = np.empty((len(code), 5)), np.zeros(iset.n_inputs, np.int64)
    n_slots, is_simple = _resolve(code, REGISTERS + iset.n_registers, slots, steps)
    # The set is asked too, so that a run does not compile the interpreter in both of its forms.
    is_simple = is_simple and is_arithmetic(max(iset.opcodes, default=0))
    addresses = None if is_simple else addresses_of(iset)
    block = 1 if iset.memory else min(BLOCK, len(rows) or 1)
    workspace = _aligned(n_slots, _padded(block), dtype)
    kept = np.zeros((len(programs) * iset.memory, iset.n_registers), dtype)
    outputs = np.empty((len(programs), iset.n_outputs, len(rows)), dtype)
    _run(steps, starts, rows, block, slots, workspace, kept, limit, addresses, outputs)
    raise_failure()
    return arranged(outputs)


class Agent:
    """A program that is run one step at a time, at about the cost of a Python function call.

    >>> from deap_cmgp import lgp
    >>> iset = lgp.InstructionSet(1, memory=True)
    >>> total = Agent(lgp.parse("r0 = r0 + x0", iset), iset)
    >>> total(2), total(3)
    (2.0, 5.0)

    Args:
        program: The instructions. Later changes to them are not seen.
        iset: Its instruction set. With `memory`, registers persist from one call to the next.
        dtype: The precision, as for `execute`.

    Attributes:
        registers: The registers now. One that cannot reach an output is not computed.
    """

    def __init__(
        self, program: Sequence[Instruction], iset: InstructionSet, dtype: DTypeLike = np.float32
    ) -> None:
        code, _ = packed([program], iset)
        first_input = REGISTERS + iset.n_registers
        steps, slots = np.empty((len(code), 5)), np.ones(iset.n_inputs, np.int64)
        workspace = np.zeros((_resolve(code, first_input, slots, steps)[0], 1), dtype)
        self.registers = workspace[REGISTERS:first_input, 0]
        self._outputs, self._iset = self.registers[: iset.n_outputs], iset
        self._inputs, self._limit = np.empty(iset.n_inputs), op.limit_of(dtype)
        self._fixed = steps, workspace

    def __call__(self, *inputs: float) -> Any:
        """Take one number for each input, and return the output, or a list if there are several."""
        iset = self._iset
        if len(inputs) != len(self._inputs):
            raise ValueError(f"the program takes {iset.n_inputs} input(s), got {len(inputs)}")
        self._inputs[:] = inputs
        if not iset.memory:
            self.reset()
        _one_step(*self._fixed, self._inputs, float(self._limit), addresses_of(iset))
        raise_failure()
        return self._outputs.item() if iset.n_outputs == 1 else self._outputs.tolist()

    def reset(self) -> None:
        """Set every register to 0, for a new episode."""
        self.registers.fill(0)


@bare_kernel
def _resolve(
    code: np.ndarray, n_slots: int, slots: np.ndarray, steps: np.ndarray
) -> tuple[int, bool]:
    """Write the instructions as plain numbers, with rows of the workspace for their indexes.

    Each input that is read, or is marked in `slots`, gets a row from `n_slots` on. Return how many
    rows there are then, and whether the code is all arithmetic.
    """
    is_simple = True
    for i in range(len(code)):
        is_simple &= is_arithmetic(code[i].opcode)
        slots[code[i].index * reads_input(code[i].mode)] |= reads_input(code[i].mode)
    for column in range(len(slots)):
        if slots[column]:
            slots[column], n_slots = n_slots, n_slots + 1
    for i in range(len(code)):
        step = code[i]
        is_input = reads_input(step.mode)
        steps[i, 0], steps[i, 1], steps[i, 2] = step.opcode, REGISTERS + step.target, step.mode
        steps[i, 3] = slots[step.index * is_input] * is_input + (REGISTERS + step.index) * (
            1 - is_input
        )
        steps[i, 4] = step.number
    return n_slots, is_simple


@bare_kernel
def _one_step(
    steps: np.ndarray, workspace: np.ndarray, inputs: np.ndarray, most: float, addresses: np.ndarray
) -> None:
    first_input = len(workspace) - len(inputs)
    for i in range(len(inputs)):
        workspace[first_input + i, 0] = read(inputs[i], most)
    _run_program(steps, 0, len(steps), workspace, 1, workspace.dtype.type(most), addresses)


@bare_kernel
def _run(
    steps: np.ndarray,
    starts: np.ndarray,
    X: np.ndarray,
    block: int,
    slots: np.ndarray,
    workspace: np.ndarray,
    kept: np.ndarray,
    limit: Any,
    addresses: np.ndarray | None,
    outputs: np.ndarray,
) -> None:
    """With memory, `kept` holds each program's registers. Without, it has no rows."""
    n_registers, memory = kept.shape[1], len(kept) > 0
    for first in range(0, len(X), block):
        n = min(block, len(X) - first)
        width = _padded(n)
        _load(X[first : first + n], slots, workspace, limit)
        for program in range(len(outputs)):
            for r in range(n_registers):
                fill(
                    workspace[REGISTERS + r, :width], kept[program, r] if memory else limit - limit
                )
            _run_program(
                steps, starts[program], starts[program + 1], workspace, width, limit, addresses
            )
            for r in range(outputs.shape[1]):
                copy_into(outputs[program, r, first : first + n], workspace[REGISTERS + r])
            for r in range(n_registers * memory):
                kept[program, r] = workspace[REGISTERS + r, 0]


def _aligned(n_slots: int, width: int, dtype: DTypeLike) -> np.ndarray:
    """Return zeros whose rows each start a line of the cache, and fall on different lines."""
    if width < 64:  # Too few rows to repay it.
        return np.zeros((n_slots, width), dtype)
    pitch = width // 16 * 16 + 16
    flat = np.zeros(n_slots * pitch + 16, dtype)
    start = -flat.ctypes.data % 64 // flat.itemsize
    return flat[start : start + n_slots * pitch].reshape(n_slots, pitch)


@inlined
def _padded(n: int) -> int:
    """Round up to whole vectors, since a loop's last few rows would be its slowest."""
    return (n + 15) // 16 * 16 if n > 1 else n


@inlined
def _load(rows: np.ndarray, slots: np.ndarray, workspace: np.ndarray, limit: Any) -> None:
    for first in range(0, len(rows), STRIP):
        strip = rows[first : first + STRIP]
        for column in range(len(slots)):
            if slots[column]:
                inputs = workspace[slots[column], first : first + len(strip)]
                for i in range(len(strip)):
                    inputs[i] = strip[i, column]
                for i in range(len(strip)):  # A loop of its own, which vectorises.
                    inputs[i] = read(inputs[i], limit)


@inlined
def _run_program(
    steps: np.ndarray,
    start: int,
    end: int,
    workspace: np.ndarray,
    width: int,
    limit: Any,
    addresses: np.ndarray | None,
) -> None:
    """Run some instructions on the first `width` rows of data that the workspace holds."""
    is_guarded = False
    for i in range(start, end):
        opcode, target, mode = int(steps[i, 0]), int(steps[i, 1]), int(steps[i, 2])
        source, number = int(steps[i, 3]), type(limit)(steps[i, 4])
        if mode == Mode.CONSTANT.value:
            source = OPERAND
            fill(workspace[OPERAND, :width], number)
        elif mode == Mode.SCALED_INPUT.value or source == target:
            # A register is copied too, since a loop over two views of one row is not vectorised.
            for row in range(width):
                workspace[OPERAND, row] = clip(number * workspace[source, row], limit)
            source = OPERAND

        if addresses is None:
            apply(opcode, workspace[target, :width], workspace[source], limit, None)
            continue
        # A test, or an instruction that may be skipped, works on a copy of its register.
        is_test = is_conditional(opcode)
        result = RESULT if is_guarded or is_test else target
        if result != target:
            copy_into(workspace[RESULT, :width], workspace[target])
        apply(opcode, workspace[result, :width], workspace[source], limit, addresses)
        if is_test:
            for row in range(width):
                is_open = workspace[TAKEN, row] > 0 or not is_guarded
                workspace[TAKEN, row] = workspace[RESULT, row] * is_open
        elif is_guarded:
            for row in range(width):
                if workspace[TAKEN, row] > 0:
                    workspace[target, row] = workspace[RESULT, row]
        is_guarded = is_test
