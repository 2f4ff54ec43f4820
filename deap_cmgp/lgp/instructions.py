"""One instruction of a linear program."""

import struct
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from deap_cmgp.lgp.operators import CONDITIONALS, IF, LIMIT


class Mode(IntEnum):
    """Where an instruction's argument comes from."""

    REGISTER = 0
    INPUT = 1
    CONSTANT = 2
    SCALED_INPUT = 3  # An input times a coefficient.


class Operand(NamedTuple):
    """An argument of an instruction.

    Attributes:
        mode: What `value` means.
        value: A register's or an input's index, or a constant.
        coefficient: What the input is multiplied by, under `Mode.SCALED_INPUT`.
    """

    mode: Mode
    value: float
    coefficient: float = 1.0

    @property
    def has_number(self) -> bool:
        """Whether it holds a constant or a coefficient."""
        return self.mode >= _CONSTANT

    @property
    def reads_input(self) -> bool:
        """Whether it is an input, with or without a coefficient."""
        return self.mode in (_INPUT, _SCALED_INPUT)


_MODES = tuple(Mode)
_REGISTER, _INPUT, _CONSTANT, _SCALED_INPUT = _MODES  # Quicker to reach than through the class.
_BYTES = struct.Struct("=BBBBHHd")
_FIELDS = [(name, "u1") for name in ("opcode", "target", "mode", "first_mode")]
RECORD = np.dtype((np.record, [*_FIELDS, ("index", "u2"), ("first_index", "u2"), ("number", "f8")]))
"""The same bytes as compiled code reads them. `number` is the constant or the coefficient.

`first_mode` is 0 if the first argument is the target, and otherwise 1 more than its `Mode`."""


class Instruction(bytes):
    """`R[target] <- first op operand`, or `R[target] <- op(operand)` for one argument.

    In the two-address form, `first` is the target. An instruction holds at most one number. It is
    16 immutable bytes, so that a population is packed for the interpreter at little cost.

    >>> instruction = Instruction.of(opcode=0, target=1, mode=Mode.CONSTANT, operand=2.5)
    >>> instruction.target, instruction.operand
    (1, 2.5)
    """

    __slots__ = ()

    @classmethod
    def of(
        cls,
        opcode: int,
        target: int,
        mode: Mode,
        operand: float,
        coefficient: float = 1.0,
        first: Operand | None = None,
    ) -> "Instruction":
        """Build one from its fields.

        Args:
            opcode: The operator's key in `InstructionSet.operators`.
            target: The register that is written.
            mode: What `operand` means.
            operand: A register's or an input's index, or a constant.
            coefficient: What the input is multiplied by, under `Mode.SCALED_INPUT`.
            first: The first of two arguments. None is the target.
        """
        index, number = _stored(mode, operand, coefficient)
        first_mode = first_index = 0
        # A test writes nothing, so its target is its argument.
        if first and opcode in CONDITIONALS:
            target = int(first.value) if first.mode == _REGISTER else 0
        if first and opcode != IF and first[:2] != (_REGISTER, target):
            if first.has_number and mode >= _CONSTANT:
                raise ValueError("an instruction holds at most one number")
            first_mode, (first_index, own) = first.mode + 1, _stored(*first)
            number = own if first.has_number else number
        if not abs(number) <= LIMIT:
            raise ValueError(f"a constant must lie within ±{LIMIT:g}, got {number}")
        try:
            target *= opcode != IF
            return cls(_BYTES.pack(opcode, target, mode, first_mode, index, first_index, number))
        except struct.error:
            raise ValueError(f"field out of range: {opcode=}, {target=}, {operand=}") from None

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
    def arguments(self) -> tuple[Operand, Operand]:
        """The first argument and the operand. An operator of one argument takes only the latter."""
        return _arguments(self)

    @property
    def operand(self) -> int | float:
        """The index of a register or an input, or the constant's value."""
        return _arguments(self)[1].value

    @property
    def coefficient(self) -> float:
        """What the operand is multiplied by: 1, except under `Mode.SCALED_INPUT`."""
        return _arguments(self)[1].coefficient

    @property
    def reads_input(self) -> bool:
        """Whether the operand is an input, with or without a coefficient."""
        return self[2] in (_INPUT, _SCALED_INPUT)

    @property
    def is_two_address(self) -> bool:
        """Whether the first argument is the target."""
        return not self[3]

    @property
    def number(self) -> float | None:
        """Its constant or coefficient, if it has one."""
        return _BYTES.unpack(self)[-1] if self[2] >= _CONSTANT or self[3] > _CONSTANT else None

    def with_number(self, number: float) -> "Instruction":
        """Return a copy with another constant or coefficient.

        Args:
            number: The new one. It is clipped to ±`LIMIT`.
        """
        return Instruction(_BYTES.pack(*_BYTES.unpack(self)[:-1], max(-LIMIT, min(number, LIMIT))))

    def __repr__(self) -> str:
        first, second = (
            f"Mode.{o.mode.name}, {o.value}" + f", {o.coefficient}" * (o.mode == _SCALED_INPUT)
            for o in self.arguments
        )
        rest = "" if self.is_two_address else f", first=Operand({first})"
        return f"Instruction.of({self.opcode}, {self.target}, {second}{rest})"

    __str__ = __repr__


def _stored(mode: Mode, value: float, coefficient: float) -> tuple[int, float]:
    if mode == _CONSTANT:
        return 0, value
    return int(value), coefficient if mode == _SCALED_INPUT else 1.0


@lru_cache(1 << 12)
def _arguments(instruction: Instruction) -> tuple[Operand, Operand]:
    _, target, mode, first_mode, index, first_index, number = _BYTES.unpack(instruction)

    def operand(mode: int, index: int) -> Operand:
        scale = number if mode == _SCALED_INPUT else 1.0
        return Operand(_MODES[mode], number if mode == _CONSTANT else index, scale)

    first = operand(first_mode - 1, first_index) if first_mode else Operand(_REGISTER, target)
    return first, operand(mode, index)
