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
from deap_cmgp.lgp.introns import argument, is_conditional, packed, reads_input
from deap_cmgp.lgp.own_operators import addresses_of, on_stack, raise_failure
from deap_cmgp.lgp.packing import Programs
from deap_cmgp.lgp.plain import arranged, as_rows, precision_for

BLOCK = 2048  # Rows at a time: few enough that the registers stay in the cache.
STRIP = 128  # Rows that are turned into columns at a time, in the fastest cache.
# The workspace has a row for each of these, then for each register, then for each input in use.
FIRST, OPERAND, TAKEN, ZERO, SPARE, REGISTERS = range(6)
# An instruction with its rows in the workspace. `scaled` is the argument that has the number.
_ROWS = [(name, "i4") for name in ("opcode", "result", "old", "first", "operand", "scaled")]
STEP = np.dtype((np.record, [*_ROWS, ("number", "f8")]))


def execute(
    programs: Programs, X: ArrayLike, iset: InstructionSet, dtype: DTypeLike | None = None
) -> np.ndarray:
    """Run every program on every row.

    Inputs and results are clipped, and an input that is NaN reads as 0, so every output is finite.

    Args:
        programs: A list of programs.
        X: A row of inputs for each run. If the set has memory, the rows are steps in time.
        iset: The programs' instruction set.
        dtype: `float32`, clipped to ±1e9; or `float64`, clipped to ±1e100, which is slower and
            which finite differences need. None is the set's. If that is None too, it is `float32`
            unless an input exceeds 2**24, where that no longer tells whole numbers apart.

    Returns:
        The outputs, of shape (programs, rows), or (programs, rows, outputs) if there are several.
    """
    rows = as_rows(X, iset)
    limit = op.limit_of(dtype := precision_for(rows, iset, dtype))
    slots = np.zeros(iset.n_inputs, np.int64)
    steps, starts, ends, n_slots, is_simple = _resolved(programs, iset, slots)
    # The set is asked too, so that a run does not compile the interpreter in both of its forms.
    is_simple = is_simple and is_arithmetic(max(iset.opcodes, default=0))
    addresses = None if is_simple else addresses_of(iset)
    block = 1 if iset.memory else min(BLOCK, len(rows) or 1)
    workspace = _aligned(n_slots, _padded(block), dtype)
    kept = np.zeros((len(programs) * iset.memory, iset.n_registers), dtype)
    outputs = np.empty((len(programs), iset.n_outputs, len(rows)), dtype)
    _run(steps, starts, ends, rows, block, slots, workspace, kept, limit, addresses, outputs)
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
        dtype: The precision, as for `execute`. With None and memory, it stays double from the first
            large input until `reset`.

    Attributes:
        registers: The registers now. One that cannot reach an output is not computed.
    """

    def __init__(
        self, program: Sequence[Instruction], iset: InstructionSet, dtype: DTypeLike | None = None
    ) -> None:
        steps, _, ends, n_slots, _ = _resolved([program], iset, np.ones(iset.n_inputs, np.int64))
        # numba is slow to tell the type of an array of records.
        self._code, self._iset = (steps.view(np.int32), ends[0]), iset
        self._inputs = np.empty(iset.n_inputs)
        dtype = iset.dtype if dtype is None else dtype
        self._largest = op.LARGEST_SINGLE if dtype is None else np.inf
        self._first = np.zeros((n_slots, 1), np.float32 if dtype is None else dtype)
        self._use(self._first)

    def __call__(self, *inputs: float) -> Any:
        """Take one number for each input, and return the output, or a list if there are several."""
        iset = self._iset
        if len(inputs) != len(self._inputs):
            raise ValueError(f"the program takes {iset.n_inputs} input(s), got {len(inputs)}")
        self._inputs[:] = inputs
        if not iset.memory and self._workspace is not self._first:
            self.reset()
        largest = self._largest
        while not _one_step(*self._arguments, largest, addresses_of(iset)):
            self._use(self._workspace.astype(np.float64, copy=False))
            largest = np.inf
        raise_failure()
        return self._outputs.item() if iset.n_outputs == 1 else self._outputs.tolist()

    def reset(self) -> None:
        """Set every register to 0, for a new episode."""
        self._first.fill(0)
        self._use(self._first)

    def _use(self, workspace: np.ndarray) -> None:
        self._workspace, limit = workspace, float(op.limit_of(workspace.dtype))
        self._arguments = *self._code, workspace, self._inputs, limit
        self.registers = workspace[REGISTERS : REGISTERS + self._iset.n_registers, 0]
        self._outputs = self.registers[: self._iset.n_outputs]


def _resolved(programs: Programs, iset: InstructionSet, slots: np.ndarray) -> tuple[Any, ...]:
    """Return the effective code as steps, where each program starts, and the rows that hold its
    registers at its end. Then come the workspace's rows, and whether the code is all arithmetic.

    Each input that is read, or is marked in `slots`, gets a row there.
    """
    code, starts = packed(programs, iset)
    steps, ends = np.empty(len(code), STEP), np.empty((len(starts), iset.n_registers), np.int32)
    return steps, starts, ends, *_resolve(code, starts, iset.memory, slots, steps, ends)


@bare_kernel
def _resolve(
    code: np.ndarray,
    starts: np.ndarray,
    memory: bool,
    slots: np.ndarray,
    steps: np.ndarray,
    ends: np.ndarray,
) -> tuple[int, bool]:
    """A result goes to the spare row, and its register's old row becomes the spare one."""
    is_simple, n_slots, homes = True, REGISTERS + ends.shape[1], ends[-1]
    for i in range(len(code)):
        is_simple &= is_arithmetic(code[i].opcode)
        for side in range(2):
            mode, index = argument(code[i], side == FIRST)
            slots[index * reads_input(mode)] |= reads_input(mode)
    for column in range(len(slots)):
        if slots[column]:
            slots[column], n_slots = n_slots, n_slots + 1
    for program in range(len(starts) - 1):
        rows, spare = ends[program], SPARE
        for r in range(len(rows)):
            homes[r], rows[r] = REGISTERS + r, REGISTERS + r if memory else ZERO
        for i in range(starts[program], starts[program + 1]):
            step, target = steps[i], code[i].target
            step.opcode, step.number, step.scaled = code[i].opcode, code[i].number, -1
            for side in range(2):
                mode, index = argument(code[i], side == FIRST)
                is_input, is_register = reads_input(mode), mode == Mode.REGISTER.value
                # A constant has the row -1. An `if` would be mispredicted.
                row = (slots[index * is_input] + 1) * is_input - 1
                row += (rows[index * is_register] + 1) * is_register
                step.first, step.operand = row if side == FIRST else step.first, row
                step.scaled = side if mode >= Mode.CONSTANT.value else step.scaled
            step.result, step.old = spare, rows[target]
            if not is_conditional(step.opcode):
                spare, homes[target], rows[target] = homes[target], spare, spare
    return n_slots, is_simple


@bare_kernel
def _one_step(
    steps: np.ndarray,
    ends: np.ndarray,
    workspace: np.ndarray,
    inputs: np.ndarray,
    most: float,
    largest: float,
    addresses: np.ndarray,
) -> bool:
    """Run an agent's program, unless an input is beyond the `largest`. Say whether it ran."""
    first_input = len(workspace) - len(inputs)
    for i in range(len(inputs)):
        if largest < abs(inputs[i]) < np.inf:
            return False
        workspace[first_input + i, 0] = read(inputs[i], most)
    _run_program(
        steps.view(STEP), workspace, 1, workspace[0, :0], workspace.dtype.type(most), addresses
    )
    held = on_stack()  # The registers go back to their own rows.
    for r in range(len(ends)):
        held[r] = workspace[ends[r], 0]
    for r in range(len(ends)):
        workspace[REGISTERS + r, 0] = held[r]
    return True


@bare_kernel
def _run(
    steps: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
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
    n_kept = kept.shape[1] * (len(kept) > 0)
    for first in range(0, len(X), block):
        n = min(block, len(X) - first)
        _load(X[first : first + n], slots, workspace, limit)
        for program in range(len(outputs)):
            for r in range(n_kept):
                workspace[REGISTERS + r, 0] = kept[program, r]
            code = steps[starts[program] : starts[program + 1]]
            # A lone output is the last instruction's result, which then needs no copying.
            is_direct = (
                (outputs.shape[1] == 1) & (n == _padded(n)) & (n_kept == 0) & (len(code) > 0)
            )
            direct = outputs[program, 0, first : first + n * is_direct]
            _run_program(code, workspace, _padded(n), direct, limit, addresses)
            for r in range(outputs.shape[1] * (not is_direct)):
                copy_into(outputs[program, r, first : first + n], workspace[ends[program, r]])
            for r in range(n_kept):
                kept[program, r] = workspace[ends[program, r], 0]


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
    workspace: np.ndarray,
    width: int,
    direct: np.ndarray,
    limit: Any,
    addresses: np.ndarray | None,
) -> None:
    """Run some instructions on the first `width` rows of data that the workspace holds."""
    is_guarded, taken = False, workspace[TAKEN]
    for i in range(len(steps)):
        step = steps[i]
        first, operand, scaled = step["first"], step["operand"], step["scaled"]
        if scaled >= 0:
            source, number = first if scaled == FIRST else operand, type(limit)(step["number"])
            first, operand = (scaled, operand) if scaled == FIRST else (first, scaled)
            own = workspace[scaled, :width]
            if source < 0:
                fill(own, number)
            else:
                for row in range(width):
                    own[row] = clip(number * workspace[source, row], limit)
        opcode, result = np.int64(step["opcode"]), workspace[step["result"], :width]
        result = direct if i == len(steps) - 1 and len(direct) else result
        apply(opcode, result, workspace[first], workspace[operand], limit, addresses)
        if addresses is not None:
            if is_conditional(opcode):
                for row in range(width):
                    taken[row] = result[row] * ((taken[row] > 0) | (not is_guarded))
            elif is_guarded:
                old = workspace[step["old"]]
                for row in range(width):
                    new, kept = result[row], old[row]  # Both are loaded, so that this vectorises.
                    result[row] = new if taken[row] > 0 else kept
            is_guarded = is_conditional(opcode)
