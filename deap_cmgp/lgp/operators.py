"""The operators, as NumPy functions. docs/operators.md defines each in words."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

LIMIT = 1e9
"""In single precision, inputs and every result are clipped to ±LIMIT. So is every constant."""
DOUBLE_LIMIT = 1e100
"""In double precision, they are clipped to this."""
LARGEST_SINGLE = 2.0**24
"""Beyond this, single precision cannot tell whole numbers apart."""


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


def _div(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(b == 0, 1, a / np.where(b == 0, 1, b))


def _aq(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a / np.sqrt(1 + b * b)


def _sqrt(a: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(a))


def _and(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a > 0) & (b > 0)


def _or(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a > 0) | (b > 0)


def _xor(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a > 0) != (b > 0)


def _is_true(a: np.ndarray) -> np.ndarray:
    return a > 0


def _is_false(a: np.ndarray) -> np.ndarray:
    return a <= 0


# These work in double precision, so that NumPy and compiled code round to the same single.
def _log(a: np.ndarray) -> np.ndarray:
    return np.log(np.where(a == 0, 1, np.abs(a)), dtype=np.float64)


def _log1p_abs(a: np.ndarray) -> np.ndarray:
    return np.log1p(np.abs(a), dtype=np.float64)


def _exp(a: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(a, 700), dtype=np.float64)


def _sin(a: np.ndarray) -> np.ndarray:
    return np.sin(a, dtype=np.float64)


def _cos(a: np.ndarray) -> np.ndarray:
    return np.cos(a, dtype=np.float64)


def _pow(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    base = np.where((a == 0) & (b < 0), 1, np.where(b == np.floor(b), a, np.abs(a)))
    return np.power(base, b, dtype=np.float64)


# An operator's position is its opcode.
OPERATORS = (
    Operator("add", 2, np.add, "+"),
    Operator("sub", 2, np.subtract, "-"),
    Operator("mul", 2, np.multiply, "*"),
    Operator("div", 2, _div, "/"),
    Operator("aq", 2, _aq),
    Operator("pow", 2, _pow, "**"),
    Operator("min", 2, np.minimum),
    Operator("max", 2, np.maximum),
    Operator("copy", 1, np.positive),
    Operator("abs", 1, np.abs),
    Operator("square", 1, np.square),
    Operator("sqrt", 1, _sqrt),
    Operator("log", 1, _log),
    Operator("log1p_abs", 1, _log1p_abs),
    Operator("exp", 1, _exp),
    Operator("sin", 1, _sin),
    Operator("cos", 1, _cos),
    Operator("lt", 2, np.less, "<"),
    Operator("le", 2, np.less_equal, "<="),
    Operator("gt", 2, np.greater, ">"),
    Operator("ge", 2, np.greater_equal, ">="),
    Operator("eq", 2, np.equal, "=="),
    Operator("and", 2, _and, "and"),
    Operator("or", 2, _or, "or"),
    Operator("xor", 2, _xor),
    Operator("not", 1, _is_false, "not"),
    Operator("if", 1, _is_true),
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
