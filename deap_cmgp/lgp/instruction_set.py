"""The set that instructions are drawn from."""

import keyword
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.operators import (
    BY_OPCODE,
    COPY,
    DEFAULT_OPERATORS,
    FIRST_CUSTOM_OPCODE,
    LIMIT,
    OPERATORS,
    Operator,
    is_on_floats,
    limit_of,
)

MAX_REGISTERS = MAX_OPCODE = 255  # Each is one byte of an instruction.
MAX_INPUTS = 2**16
WORKING_REGISTERS = 3
_OPCODES = {operator.name: opcode for opcode, operator in enumerate(OPERATORS)}


class InstructionSet:
    """What programs are made of: the counterpart of `deap.gp.PrimitiveSet`.

    The first registers hold the outputs at the end.

    Args:
        n_inputs: The number of columns that programs read.
        names: The inputs' names, for printing. The default is `x0`, `x1` and so on.
        operators: What new instructions use: names from `OPERATORS`, or an `Operator` of your own.
        n_registers: The number of registers. The default is three more than the outputs.
        constants: The range that new constants are drawn from, or None for no constants.
        coefficients: Whether new instructions may scale an input, as in `r0 = r0 + 0.37 * x3`.
        n_outputs: The number of outputs, which are `r0`, `r1` and so on.
        memory: Whether registers keep their values from one row to the next, as an agent's do.
        addresses: With 2, a new instruction's first argument is the register that it writes, as in
            `r1 = r1 * x0`. With 3, it is drawn too, as in `r1 = x0 * r2`.
        constant_values: A fixed list that new constants are drawn from, in place of the range.
        constant_rate: The chance that a new instruction's operand is a constant.
        start: What registers hold at first: `"zero"`, or `"inputs"`, which are taken in turn.
        dtype: The precision of a call that names none. With None, its inputs decide.

    Attributes:
        operators: Every operator that a program may run, by opcode.
        opcodes: The operators that new instructions use.
        prologue: The instructions that run before every program, to fill its registers.
        inputs: The inputs that new instructions read: all of them, unless you narrow it.
    """

    def __init__(
        self,
        n_inputs: int,
        *,
        names: Sequence[str] | None = None,
        operators: Iterable[str | Operator] = DEFAULT_OPERATORS,
        n_registers: int | None = None,
        constants: tuple[float, float] | None = (-2.0, 2.0),
        coefficients: bool = False,
        n_outputs: int = 1,
        memory: bool = False,
        addresses: int = 2,
        constant_values: Iterable[float] | None = None,
        constant_rate: float = 1 / 6,
        start: str = "zero",
        dtype: DTypeLike | None = None,
    ) -> None:
        n_inputs = _count("n_inputs", n_inputs, MAX_INPUTS)
        self.names = [f"x{i}" for i in range(n_inputs)] if names is None else list(map(str, names))
        if len(self.names) != n_inputs:
            raise ValueError(f"got {len(self.names)} names for {n_inputs} inputs")
        self.n_outputs = _count("n_outputs", n_outputs, MAX_REGISTERS)
        if n_registers is None:
            n_registers = min(self.n_outputs + WORKING_REGISTERS, MAX_REGISTERS)
        self.n_registers = _count("n_registers", n_registers, MAX_REGISTERS)
        if self.n_outputs > self.n_registers:
            raise ValueError(f"n_outputs={n_outputs} needs as many registers, not {n_registers}")
        self.constants = None if constants is None else _range(constants)
        if coefficients and constants is None:
            raise ValueError("coefficients are drawn from the range `constants`, which is None")
        self.coefficients, self.memory = bool(coefficients), bool(memory)
        if addresses not in (2, 3) or not 0 <= constant_rate <= 1:
            raise ValueError(
                f"need 2 or 3 addresses, and a rate from 0 to 1: {addresses=}, {constant_rate=}"
            )
        if start not in ("zero", "inputs") or (memory and start == "inputs"):
            raise ValueError(f"start must be 'zero' or, without memory, 'inputs'; got {start!r}")
        self.addresses, self.constant_rate, self.start = int(addresses), float(constant_rate), start
        self.dtype = None if dtype is None else limit_of(dtype).dtype.name
        self.constant_values = None if constant_values is None else _values(constant_values)
        filled = range(self.n_registers * (start == "inputs"))
        self.prologue = [Instruction.of(COPY, r, Mode.INPUT, r % n_inputs) for r in filled]
        self.inputs = list(range(n_inputs))
        self.operators = dict(BY_OPCODE)
        self.opcodes: list[int] = []
        if isinstance(operators, str):
            raise ValueError(f"operators must be a list of names, such as [{operators!r}]")
        for operator in operators:
            if not isinstance(operator, Operator):
                self.opcodes.append(self.opcode(operator))
            elif operator in self.operators.values():
                self.opcodes.append(self.opcode(operator.name))
            else:
                self.addOperator(operator.function, operator.arity, operator.name)

    @property
    def n_inputs(self) -> int:
        """The number of columns that programs read."""
        return len(self.names)

    @property
    def own_operators(self) -> list[Operator]:
        """The operators that were added, in the order of their opcodes."""
        return list(self.operators.values())[len(OPERATORS) :]

    def opcode(self, name: str) -> int:
        """Return the opcode of the operator called `name`. One that you added comes first.

        Args:
            name: Such as `"add"`.
        """
        own = enumerate(self.own_operators, FIRST_CUSTOM_OPCODE)
        opcodes = _OPCODES | {operator.name: opcode for opcode, operator in own}
        if name not in opcodes:
            raise ValueError(f"unknown operator {name!r}; choose from {', '.join(opcodes)}")
        return opcodes[name]

    def addOperator(
        self, function: Callable[..., Any], arity: int, name: str | None = None
    ) -> None:
        """Add a function of one or two floats or arrays, as `addPrimitive` does for trees.

        Its results are clipped, and NaN becomes 0. It runs compiled if numba can compile it, and
        then sees global variables as they were at its first use.

        Args:
            function: Works on Python floats, or on NumPy arrays element by element.
            arity: How many arguments it takes: 1 or 2.
            name: What it is printed as. The default is the function's own name.
        """
        name = name or getattr(function, "__name__", "")
        if isinstance(arity, bool) or arity not in (1, 2):
            raise ValueError(f"an operator takes 1 or 2 arguments, got arity={arity!r}")
        drawn = (self.operators[opcode] for opcode in self.opcodes)
        taken = {operator.name for operator in (*drawn, *self.own_operators)}
        if not name.isidentifier() or keyword.iskeyword(name) or name in taken:
            raise ValueError(f"an operator needs an unused identifier as its name, got {name!r}")
        if getattr(function, "nin", arity) != arity:  # A ufunc takes a further array as its output.
            raise ValueError(f"{name} takes {function.nin} argument(s), got arity={arity}")  # type: ignore[attr-defined]
        operator = Operator(name, int(arity), function)
        try:
            with np.errstate(all="ignore"):
                if not is_on_floats(operator):
                    np.broadcast_to(function(*np.ones((arity, 2))), 2)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must take {arity} float(s) or whole array(s)") from error
        opcode = FIRST_CUSTOM_OPCODE + len(self.own_operators)
        if opcode > MAX_OPCODE:
            raise ValueError(f"at most {len(self.own_operators)} operators can be added")
        self.operators[opcode] = operator
        self.opcodes.append(opcode)


def _count(name: str, value: Any, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from 1 to {most}, got {value!r}")
    return int(value)


def _values(constants: Any) -> list[float]:
    values = list(constants) if np.iterable(constants) else []
    if not values or not all(isinstance(v, Real) and -LIMIT <= float(v) <= LIMIT for v in values):
        raise ValueError(f"constant_values must list numbers within ±{LIMIT:g}; got {constants!r}")
    return list(map(float, values))


def _range(constants: Any) -> tuple[float, float]:
    ends = list(constants) if np.iterable(constants) else []
    is_pair = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    if not is_pair or not -LIMIT <= ends[0] <= ends[1] <= LIMIT:
        raise ValueError(
            f"constants must be a range (low, high), in that order and within ±{LIMIT:g}, or None; "
            f"got {constants!r}. For a fixed list, use constant_values"
        )
    return float(ends[0]), float(ends[1])
