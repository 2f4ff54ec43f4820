"""One instruction of a linear program."""

import struct
from enum import IntEnum

import numpy as np

from deap_cmgp.lgp.operators import IF, LIMIT


class Mode(IntEnum):
    """Where an instruction's operand comes from."""

    REGISTER = 0
    INPUT = 1
    CONSTANT = 2
    SCALED_INPUT = 3  # An input times a coefficient.


_MODES = tuple(Mode)
_, _INPUT, _CONSTANT, _SCALED_INPUT = _MODES  # Quicker to reach than through the class.
_BYTES = struct.Struct("=BBBxId")
RECORD = np.dtype(
    [("opcode", "u1"), ("target", "u1"), ("mode", "u1"), ("index", "u4"), ("number", "f8")],
    align=True,
)
"""The same bytes as compiled code reads them. `number` is the constant or the coefficient."""


class Instruction(bytes):
    """`R[target] <- R[target] op operand`, or `R[target] <- op(operand)` for one argument.

    It is 16 immutable bytes, so that a population is packed for the interpreter at little cost.

    >>> instruction = Instruction.of(opcode=0, target=1, mode=Mode.CONSTANT, operand=2.5)
    >>> instruction.target, instruction.operand
    (1, 2.5)
    """

    __slots__ = ()

    @classmethod
    def of(
        cls, opcode: int, target: int, mode: Mode, operand: float, coefficient: float = 1.0
    ) -> "Instruction":
        """Build one from its fields.

        Args:
            opcode: The operator's key in `InstructionSet.operators`.
            target: The register that is written, and the first of two arguments.
            mode: What `operand` means.
            operand: A register's or an input's index, or a constant.
            coefficient: What the input is multiplied by, under `Mode.SCALED_INPUT`.
        """
        if mode == _CONSTANT:
            index, number = 0, operand
        else:
            index, number = int(operand), coefficient if mode == _SCALED_INPUT else 1.0
        if not abs(number) <= LIMIT:
            raise ValueError(f"a constant must lie within ±{LIMIT:g}, got {number}")
        try:
            return cls(_BYTES.pack(opcode, target * (opcode != IF), mode, index, number))
        except struct.error:
            raise ValueError(f"field out of range: {opcode=}, {target=}, {operand=}") from None

    @property
    def fields(self) -> tuple[int, int, int, int, float]:
        """Its opcode, target, mode, index and number at once, as in `RECORD`."""
        return _BYTES.unpack(self)

    @property
    def opcode(self) -> int:
        """The operator's key in `InstructionSet.operators`."""
        return self[0]

    @property
    def target(self) -> int:
        """The register that is written."""
        return self[1]

    @property
    def mode(self) -> Mode:
        """What `operand` means."""
        return _MODES[self[2]]

    @property
    def operand(self) -> int | float:
        """The index of a register or an input, or the constant's value."""
        _, _, mode, index, number = _BYTES.unpack(self)
        return number if mode == _CONSTANT else index

    @property
    def coefficient(self) -> float:
        """What the operand is multiplied by: 1, except under `Mode.SCALED_INPUT`."""
        return _BYTES.unpack(self)[4] if self[2] == _SCALED_INPUT else 1.0

    @property
    def reads_input(self) -> bool:
        """Whether the operand is an input, with or without a coefficient."""
        return self[2] in (_INPUT, _SCALED_INPUT)

    def __repr__(self) -> str:
        fields = f"{self.opcode}, {self.target}, Mode.{self.mode.name}, {self.operand}"
        scale = f", {self.coefficient}" if self.mode == _SCALED_INPUT else ""
        return f"Instruction.of({fields}{scale})"

    __str__ = __repr__
