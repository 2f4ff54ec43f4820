"""The operators, compiled for a block of rows."""

from typing import Any

import numpy as np

from deap_cmgp.compiled import inlined
from deap_cmgp.lgp import elementary
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.own_operators import STACKED, call_address, on_stack


@inlined
def clip(value: Any, limit: Any) -> Any:
    """Keep a result within ±`limit`."""
    value = value if value > -limit else -limit
    return value if value < limit else limit


@inlined
def read(value: Any, limit: Any) -> Any:
    """Return an input as a register holds it: clipped, with NaN as 0."""
    return clip(value, limit) if value == value else type(limit)(0)


@inlined
def is_arithmetic(opcode: int) -> bool:
    """Say whether an operator takes only a machine instruction or two."""
    return (opcode <= op.SQRT) & (opcode != op.POW)


@inlined
def _arithmetic(opcode: int, a: Any, b: Any, limit: Any) -> Any:
    one = type(limit)(1)  # A plain 1 would widen single precision.
    if opcode == op.ADD:
        return clip(a + b, limit)
    if opcode == op.SUB:
        return clip(a - b, limit)
    if opcode == op.MUL:
        return clip(a * b, limit)
    if opcode == op.DIV:
        return clip(a / b if b else one, limit)
    if opcode == op.AQ:
        return a / np.sqrt(one + b * b)
    if opcode == op.MIN:
        return clip(a if a < b else b, limit)  # Unclipped, it becomes a slow masked store.
    if opcode == op.MAX:
        return clip(a if a > b else b, limit)
    if opcode == op.ABS:
        return abs(b)
    if opcode == op.SQUARE:
        return clip(b * b, limit)
    return np.sqrt(abs(b)) if opcode == op.SQRT else b


@inlined
def _transcendental(opcode: int, a: float, b: float) -> float:
    if opcode == op.POW:
        return 1.0 if a == 0 and b < 0 else (a if b == np.floor(b) else abs(a)) ** b
    if opcode == op.LOG:
        return np.log(abs(b)) if b else 0.0
    if opcode == op.LOG1P_ABS:
        return np.log1p(abs(b))
    if opcode == op.EXP:
        return np.exp(b)
    return np.sin(b) if opcode == op.SIN else np.cos(b)


# Each test's truth table. A comparison's bits are for below, equal and above. The bits of a logical
# operator are for neither true, only the operand, only the target, and both.
_COMPARISONS = {op.LT: 1, op.EQ: 2, op.LE: 3, op.GT: 4, op.GE: 6, op.IF_GT: 4, op.IF_LE: 3}
_LOGIC = {op.AND: 0b1000, op.OR: 0b1110, op.XOR: 0b0110, op.NOT: 0b0101, op.IF: 0b1010}
_TRUTH = np.array([(_COMPARISONS | _LOGIC).get(i, 0) for i in range(len(op.OPERATORS))], np.int32)


@inlined
def _compare(table: Any, a: Any, b: Any) -> bool:
    return table & (1 if a < b else 4 if a > b else 2) != 0


@inlined
def _combine(table: Any, a: Any, b: Any) -> bool:
    return table & ((8 if b > 0 else 4) if a > 0 else (2 if b > 0 else 1)) != 0


@inlined
def _loop(opcode: int, out: np.ndarray, a: np.ndarray, b: np.ndarray, limit: Any) -> None:
    for i in range(len(out)):
        out[i] = _arithmetic(opcode, a[i], b[i], limit)


@inlined
def apply(
    opcode: int, out: np.ndarray, a: np.ndarray, b: np.ndarray, limit: Any, addresses: Any
) -> None:
    """Set `out` to `a op b`, or to `op(b)`, on a block of rows. A test gives 1 or 0.

    The loops vectorise, since `out` is another row than either argument, and the operator is chosen
    outside them. `addresses` are those of the user's own operators. With None, only arithmetic is
    compiled, which is much quicker.
    """
    if opcode == op.ADD:
        _loop(op.ADD, out, a, b, limit)
    elif opcode == op.SUB:
        _loop(op.SUB, out, a, b, limit)
    elif opcode == op.MUL:
        _loop(op.MUL, out, a, b, limit)
    elif opcode == op.DIV:
        _loop(op.DIV, out, a, b, limit)
    elif opcode == op.AQ:
        _loop(op.AQ, out, a, b, limit)
    elif opcode == op.MIN:
        _loop(op.MIN, out, a, b, limit)
    elif opcode == op.MAX:
        _loop(op.MAX, out, a, b, limit)
    elif opcode == op.COPY:
        _loop(op.COPY, out, a, b, limit)
    elif opcode == op.ABS:
        _loop(op.ABS, out, a, b, limit)
    elif opcode == op.SQUARE:
        _loop(op.SQUARE, out, a, b, limit)
    elif opcode == op.SQRT:
        _loop(op.SQRT, out, a, b, limit)
    elif addresses is not None:
        _apply_other(opcode, out, a, b, limit, addresses)


@inlined
def _apply_other(
    opcode: int, out: np.ndarray, a: np.ndarray, b: np.ndarray, limit: Any, addresses: np.ndarray
) -> None:
    if opcode >= op.FIRST_CUSTOM_OPCODE:
        wide_a, wide_b = on_stack(), on_stack()
        for first in range(0, len(out), STACKED):
            some = out[first : first + STACKED]
            for i in range(len(some)):
                wide_a[i], wide_b[i] = a[first + i], b[first + i]
            call_address(addresses[opcode - op.FIRST_CUSTOM_OPCODE], wide_a, wide_b, len(some))
            for i in range(len(some)):
                some[i] = read(wide_a[i], np.float64(limit))
    elif limit <= op.LIMIT and opcode in (op.SIN, op.COS):  # That limit is single precision's.
        phase = 0.5 * (opcode == op.COS)
        for i in range(len(out)):
            out[i] = elementary.sine(np.float64(b[i]), phase)
    elif limit <= op.LIMIT and opcode == op.EXP:
        for i in range(len(out)):
            out[i] = min(elementary.exp(np.float64(b[i])), op.LIMIT)
    elif limit <= op.LIMIT and opcode == op.LOG:
        for i in range(len(out)):
            out[i] = elementary.log_abs(np.float64(b[i]))
    elif opcode < op.LT:
        for i in range(len(out)):
            value = _transcendental(opcode, np.float64(a[i]), np.float64(b[i]))
            out[i] = clip(value, np.float64(limit))
    elif op.AND <= opcode <= op.IF:
        table = _TRUTH[opcode]
        for i in range(len(out)):
            out[i] = _combine(table, a[i], b[i])
    else:
        table = _TRUTH[opcode]
        for i in range(len(out)):
            out[i] = _compare(table, a[i], b[i])
