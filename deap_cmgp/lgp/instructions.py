"""Instructions, and the set that they are drawn from."""

import struct
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum

import numpy as np

from deap_cmgp.lgp.operators import DEFAULT_OPERATORS, LIMIT, OPERATORS, Operator

# An instruction's bits, from the lowest: opcode (8), target (8), mode (8), operand (32).
TARGET_SHIFT, MODE_SHIFT, OPERAND_SHIFT = 8, 16, 24
BYTE = 0xFF
FIRST_CUSTOM_OPCODE = 128


class Mode(IntEnum):
    """Where an instruction's operand comes from."""

    REGISTER = 0
    INPUT = 1
    CONSTANT = 2


_MODES = tuple(Mode)
_SINGLE = struct.Struct("<f")


class Instruction(int):
    """`R[target] <- R[target] op operand`, or `R[target] <- op(operand)` for one argument.

    It is one immutable integer, so that a population is packed for the interpreter at little cost.

    >>> instruction = Instruction.of(opcode=0, target=1, mode=Mode.CONSTANT, operand=2.5)
    >>> instruction.target, instruction.operand
    (1, 2.5)
    """

    __slots__ = ()

    @classmethod
    def of(cls, opcode: int, target: int, mode: Mode, operand: float) -> "Instruction":
        """Build one from its fields. `operand` is a register's or input's index, or a constant."""
        if mode == Mode.CONSTANT:
            if not abs(operand) <= LIMIT:
                raise ValueError(f"a constant must lie within ±{LIMIT:g}, got {operand}")
            operand = int.from_bytes(_SINGLE.pack(operand), "little")
        if not (0 <= opcode <= BYTE and 0 <= target <= BYTE and 0 <= operand < 1 << 32):
            raise ValueError(f"field out of range: {opcode=}, {target=}, {operand=}")
        return cls(
            opcode | target << TARGET_SHIFT | mode << MODE_SHIFT | int(operand) << OPERAND_SHIFT
        )

    @property
    def opcode(self) -> int:
        """The operator's key in `InstructionSet.operators`."""
        return self & BYTE

    @property
    def target(self) -> int:
        """The register that is written."""
        return self >> TARGET_SHIFT & BYTE

    @property
    def mode(self) -> Mode:
        """What `operand` means."""
        return _MODES[self >> MODE_SHIFT & BYTE]

    @property
    def operand(self) -> int | float:
        """The index of a register or an input, or the constant's value."""
        bits = self >> OPERAND_SHIFT
        if self.mode == Mode.CONSTANT:
            return _SINGLE.unpack(bits.to_bytes(4, "little"))[0]
        return bits

    def __repr__(self) -> str:
        return (
            f"Instruction.of({self.opcode}, {self.target}, Mode.{self.mode.name}, {self.operand})"
        )


class InstructionSet:
    """What programs are made of: the counterpart of `deap.gp.PrimitiveSet`.

    Every register starts at 0 for each row, and register 0 holds the output.

    Args:
        n_inputs: The number of columns that programs read.
        names: The inputs' names, for printing. The default is `x0`, `x1` and so on.
        operators: What new instructions use: names from `OPERATORS`, or an `Operator` of your own.
        n_registers: The number of registers.
        constants: The range that new constants are drawn from, or None for no constants.

    Attributes:
        operators: Every operator that a program may run, by opcode.
        opcodes: The operators that new instructions use.
        inputs: The inputs that new instructions read: all of them, unless you narrow it.
    """

    def __init__(
        self,
        n_inputs: int,
        *,
        names: Sequence[str] | None = None,
        operators: Iterable[str | Operator] = DEFAULT_OPERATORS,
        n_registers: int = 4,
        constants: tuple[float, float] | None = (-2.0, 2.0),
    ) -> None:
        if n_inputs < 1:
            raise ValueError(f"n_inputs must be at least 1, got {n_inputs}")
        if not 1 <= n_registers <= BYTE:
            raise ValueError(f"n_registers must be from 1 to {BYTE}, got {n_registers}")
        self.names = [f"x{i}" for i in range(n_inputs)] if names is None else list(map(str, names))
        if len(self.names) != n_inputs:
            raise ValueError(f"got {len(self.names)} names for {n_inputs} inputs")
        self.n_registers = n_registers
        self.constants = constants
        self.operators = dict(enumerate(OPERATORS))
        self.opcodes: list[int] = []
        for operator in operators:
            if isinstance(operator, Operator):
                self.addOperator(operator.function, operator.arity, operator.name)
            else:
                self.opcodes.append(self.opcode(operator))
        self.inputs = list(range(n_inputs))

    @property
    def n_inputs(self) -> int:
        """The number of columns that programs read."""
        return len(self.names)

    def opcode(self, name: str) -> int:
        """Return the opcode of the operator called `name`."""
        opcodes = {operator.name: opcode for opcode, operator in self.operators.items()}
        if name not in opcodes:
            raise ValueError(f"unknown operator {name!r}; choose from {', '.join(opcodes)}")
        return opcodes[name]

    def addOperator(
        self, function: Callable[..., np.ndarray], arity: int, name: str | None = None
    ) -> None:
        """Add a NumPy function of one or two arrays, as `addPrimitive` does for trees.

        Its results are clipped, and NaN becomes 0. The set then runs on the NumPy interpreter.
        """
        name = name or getattr(function, "__name__", "")
        if arity not in (1, 2):
            raise ValueError(f"an operator takes 1 or 2 arguments, got arity={arity}")
        if not name.isidentifier() or any(name == known.name for known in self.operators.values()):
            raise ValueError(f"an operator needs an unused identifier as its name, got {name!r}")
        try:
            function(*[np.ones(2, np.float32)] * arity)
        except TypeError as error:
            raise ValueError(f"{name} must take {arity} whole array(s), as NumPy's do") from error
        opcode = FIRST_CUSTOM_OPCODE + len(self.operators) - len(OPERATORS)
        if opcode > BYTE:
            raise ValueError(f"at most {BYTE + 1 - FIRST_CUSTOM_OPCODE} operators can be added")
        self.operators[opcode] = Operator(name, arity, function)
        self.opcodes.append(opcode)
