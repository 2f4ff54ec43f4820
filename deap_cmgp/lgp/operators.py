"""The protected operators, as NumPy functions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

LIMIT = 1e9
"""Inputs, constants and every result are clipped to [-LIMIT, LIMIT]."""


class Operator(NamedTuple):
    """A function of one or two arrays. One with a `symbol` is printed between its arguments."""

    name: str
    arity: int
    function: Callable[..., np.ndarray]
    symbol: str | None = None


def protect(values: ArrayLike) -> np.ndarray:
    """Return `values` as a register holds them: clipped, NaN as 0, in single precision."""
    clipped = np.clip(np.asarray(values, dtype=np.float64), -LIMIT, LIMIT)
    return np.nan_to_num(clipped).astype(np.float32)


def _quotient(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a / np.sqrt(1 + b * b)


def _sqrt(a: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(a))


# These work in double precision, so that NumPy and compiled code round to the same single.
def _log(a: np.ndarray) -> np.ndarray:
    return np.log1p(np.abs(a), dtype=np.float64)


def _exp(a: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(a, 30), dtype=np.float64)


def _sin(a: np.ndarray) -> np.ndarray:
    return np.sin(a, dtype=np.float64)


def _cos(a: np.ndarray) -> np.ndarray:
    return np.cos(a, dtype=np.float64)


# An operator's position is its opcode. Saved programs depend on it: only ever append.
OPERATORS = (
    Operator("add", 2, np.add, "+"),
    Operator("sub", 2, np.subtract, "-"),
    Operator("mul", 2, np.multiply, "*"),
    Operator("div", 2, _quotient),
    Operator("min", 2, np.minimum),
    Operator("max", 2, np.maximum),
    Operator("copy", 1, np.positive),
    Operator("abs", 1, np.abs),
    Operator("sqrt", 1, _sqrt),
    Operator("log", 1, _log),
    Operator("exp", 1, _exp),
    Operator("sin", 1, _sin),
    Operator("cos", 1, _cos),
)
ADD, SUB, MUL, DIV, MIN, MAX, COPY, ABS, SQRT, LOG, EXP, SIN, COS = range(len(OPERATORS))

DEFAULT_OPERATORS = ("add", "sub", "mul", "div", "min", "max", "abs", "sqrt")
