"""The operators, as NumPy functions. docs/operators.md defines each in words."""

import dis
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

LIMIT = 1e9
"""In single precision, inputs and every result are clipped to ±LIMIT. So is every constant."""
DOUBLE_LIMIT = 1e100
"""In double precision, they are clipped to this."""
LARGEST_SINGLE = 2.0**24
"""Beyond this, single precision cannot tell whole numbers apart."""
PROBE = np.array(list(product([-1e9, -2.5, -1, 0, 0.3, 1, 1e9], repeat=2))).T.copy()
"""Pairs of arguments on which two forms of an operator are compared."""


class Operator(NamedTuple):
    """A function of one or two arrays, or of floats.

    Attributes:
        name: What listings call it.
        arity: How many arguments it takes: 1 or 2.
        function: Computes it.
        symbol: Such as `"+"`, or None to print it as a call.
    """

    name: str
    arity: int
    function: Callable[..., np.ndarray]
    symbol: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle refuses a lambda, so a built-in operator travels as its opcode.
        if self in OPERATORS:
            return _built_in, (OPERATORS.index(self),)
        return Operator, tuple(self)


def _built_in(opcode: int) -> Operator:
    return OPERATORS[opcode]


def _pow(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    base = np.where((a == 0) & (b < 0), 1, np.where(b == np.floor(b), a, np.abs(a)))
    return np.power(base, b, dtype=float)


# An operator's position is its opcode. Those with a `dtype` work in double precision, so that
# NumPy and compiled code round to the same single.
OPERATORS = (
    Operator("add", 2, np.add, "+"),
    Operator("sub", 2, np.subtract, "-"),
    Operator("mul", 2, np.multiply, "*"),
    Operator("div", 2, lambda a, b: np.where(b == 0, 1, a / np.where(b == 0, 1, b)), "/"),
    Operator("aq", 2, lambda a, b: a / np.sqrt(1 + b * b)),
    Operator("pow", 2, _pow, "**"),
    Operator("min", 2, np.minimum),
    Operator("max", 2, np.maximum),
    Operator("copy", 1, np.positive),
    Operator("abs", 1, np.abs),
    Operator("square", 1, np.square),
    Operator("sqrt", 1, lambda a: np.sqrt(np.abs(a))),
    Operator("log", 1, lambda a: np.log(np.where(a == 0, 1, np.abs(a)), dtype=float)),
    Operator("log1p_abs", 1, lambda a: np.log1p(np.abs(a), dtype=float)),
    Operator("exp", 1, lambda a: np.exp(np.minimum(a, 700), dtype=float)),
    Operator("sin", 1, lambda a: np.sin(a, dtype=float)),
    Operator("cos", 1, lambda a: np.cos(a, dtype=float)),
    Operator("lt", 2, np.less, "<"),
    Operator("le", 2, np.less_equal, "<="),
    Operator("gt", 2, np.greater, ">"),
    Operator("ge", 2, np.greater_equal, ">="),
    Operator("eq", 2, np.equal, "=="),
    Operator("and", 2, lambda a, b: (a > 0) & (b > 0), "and"),
    Operator("or", 2, lambda a, b: (a > 0) | (b > 0), "or"),
    Operator("xor", 2, lambda a, b: (a > 0) != (b > 0)),
    Operator("not", 1, lambda a: a <= 0, "not"),
    Operator("if", 1, lambda a: a > 0),
    Operator("if_gt", 2, np.greater, ">"),
    Operator("if_le", 2, np.less_equal, "<="),
)
(ADD, SUB, MUL, DIV, AQ, POW, MIN, MAX, COPY, ABS, SQUARE, SQRT, LOG, LOG1P_ABS, EXP, SIN, COS,
 LT, LE, GT, GE, EQ, AND, OR, XOR, NOT, IF, IF_GT, IF_LE) = range(len(OPERATORS))  # fmt: skip

BY_OPCODE = dict(enumerate(OPERATORS))
CONDITIONALS = (IF, IF_GT, IF_LE)
"""These write no register. Where one is false, the next instruction that does is skipped."""
FIRST_CUSTOM_OPCODE = 128

DEFAULT_OPERATORS = ("add", "sub", "mul", "div", "min", "max", "abs", "sqrt")


def limit_of(dtype: DTypeLike) -> Any:
    """Return the largest value that a register of this precision holds."""
    if np.dtype(dtype) == np.float32:
        return np.float32(LIMIT)
    if np.dtype(dtype) == np.float64:
        return np.float64(DOUBLE_LIMIT)
    raise ValueError(f"dtype must be float32 or float64, got {np.dtype(dtype)}")


def protect(values: ArrayLike, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Return `values` as a register holds them: clipped, with NaN as 0."""
    limit = float(limit_of(dtype))
    return np.nan_to_num(np.clip(np.asarray(values, np.float64), -limit, limit)).astype(dtype)


def evaluate(operator: Operator, *arguments: np.ndarray) -> np.ndarray:
    """Return any operator's results on rows of arguments, not yet clipped."""
    with np.errstate(all="ignore"):
        if operator in OPERATORS or not is_on_floats(operator):
            return operator.function(*arguments)
        rows = np.transpose(arguments).tolist()
        return np.array([_call_on_floats(operator, row) for row in rows])


@lru_cache(256)
def is_on_floats(operator: Operator) -> bool:
    """Say whether an operator must be given one float at a time, since arrays would not do."""
    function, arguments = operator.function, PROBE[-operator.arity :]
    with np.errstate(all="ignore"):
        on_floats = {}
        for i, each in enumerate(arguments.T.tolist()):
            with suppress(Exception):
                on_floats[i] = float(function(*each))
        if not on_floats or catches_errors(function):  # NumPy would not raise them.
            return bool(on_floats)
        try:
            on_arrays = np.broadcast_to(function(*arguments.copy()), PROBE.shape[1])
        except Exception as error:
            return isinstance(error, TypeError | ValueError)
    return not np.allclose(protect(on_arrays[list(on_floats)]), protect([*on_floats.values()]))


def catches_errors(function: Callable[..., object]) -> bool:
    """Say whether a function has an `except` clause."""
    code = dis.get_instructions(function) if hasattr(function, "__code__") else ()
    names = Counter(step.opname for step in code)
    return names["PUSH_EXC_INFO"] > names["WITH_EXCEPT_START"]


def _call_on_floats(operator: Operator, numbers: list[float]) -> float:
    try:
        return float(operator.function(*numbers))
    except Exception as error:
        error.args = (f"operator {operator.name!r} failed on {numbers}: {error}",)
        raise
