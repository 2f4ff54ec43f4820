"""The built-in operators as Python text, and the helpers that exported code calls."""

import re

from numpy.typing import DTypeLike

from deap_cmgp.lgp import operators as op

TEXTS = {
    op.ADD: "protect({a} + {b})",
    op.SUB: "protect({a} - {b})",
    op.MUL: "protect({a} * {b})",
    op.DIV: "protect(protected_div({a}, {b}))",
    op.AQ: "protect({a} / single(math.sqrt(single(1 + single({b} * {b})))))",
    op.POW: "protect(protected_pow({a}, {b}))",
    op.MIN: "min({a}, {b})",
    op.MAX: "max({a}, {b})",
    op.COPY: "{b}",
    op.ABS: "abs({b})",
    op.SQUARE: "protect({b} * {b})",
    op.SQRT: "protect(math.sqrt(abs({b})))",
    op.LOG: "protect(math.log(abs({b}) or 1))",
    op.LOG1P_ABS: "protect(math.log1p(abs({b})))",
    op.EXP: "protect(math.exp(min({b}, 700)))",
    op.SIN: "protect(math.sin({b}))",
    op.COS: "protect(math.cos({b}))",
    op.LT: "float({a} < {b})",
    op.LE: "float({a} <= {b})",
    op.GT: "float({a} > {b})",
    op.GE: "float({a} >= {b})",
    op.EQ: "float({a} == {b})",
    op.AND: "float({a} > 0 and {b} > 0)",
    op.OR: "float({a} > 0 or {b} > 0)",
    op.XOR: "float(({a} > 0) != ({b} > 0))",
    op.NOT: "float({b} <= 0)",
    op.IF: "{b} > 0",
    op.IF_GT: "{a} > {b}",
    op.IF_LE: "{a} <= {b}",
}
"""By opcode: `a` is the register that is written or tested, and `b` is the operand."""

_PROTECT = '''\
def protect(value):
    """Return a value as a register holds it: clipped, with NaN as 0."""
    value = 0.0 if value != value else float(value)
    return {}'''
_DIV = """\
def protected_div(a, b):
    return a / b if b else 1.0"""
_POW = """\
def protected_pow(a, b):
    if a == 0 and b < 0:
        return 1.0
    try:
        return (a if b % 1 == 0 else abs(a)) ** b
    except OverflowError:
        return -math.inf if a < 0 and b % 2 == 1 else math.inf"""
_SINGLE = '''\
def single(value):
    """Round to single precision."""
    return array("f", [value])[0]'''
_PRECISION = f'''\
def precision(x):
    """Return how to clip and round: in double precision, if an input is too large for single."""
    if not any({op.LARGEST_SINGLE} < abs(value) < math.inf for value in x):
        return protect, single
    limit = {op.DOUBLE_LIMIT}
    return lambda v: max(-limit, min(float(v), limit)) if v == v else 0.0, float'''
_ON_NUMBERS = '''\
def on_numbers(function, *numbers):
    """Call a function of arrays."""
    with numpy.errstate(all="ignore"):
        return numpy.ravel(function(*numpy.array(numbers)[:, None]))[0]'''


def helpers(dtype: DTypeLike | None) -> dict[str, str]:
    """Return the source of each helper by its name, in a precision. Each follows its needs."""
    is_double = dtype is not None and op.limit_of(dtype) > op.LIMIT
    limit = op.DOUBLE_LIMIT if is_double else op.LIMIT
    clipped = f"max(-{limit:g}, min(value, {limit:g}))"
    return {
        "math": "import math",
        "array": "from array import array",
        "single": "single = float" if is_double else _SINGLE,
        "protect": _PROTECT.format(clipped if is_double else f"single({clipped})"),
        "precision": _PRECISION,
        "protected_div": _DIV,
        "protected_pow": _POW,
        "numpy": "import numpy",
        "on_numbers": _ON_NUMBERS,
    }


def helpers_for(code: str, dtype: DTypeLike | None) -> list[str]:
    """Return the imports and definitions that `code` needs, and no others."""
    needed: list[str] = []
    for name, source in reversed(helpers(dtype).items()):
        if re.search(rf"(?<![\w.]){name}[(.,]", "\n".join([code, *needed])):
            needed.insert(0, source)
    return needed


def constant_text(value: float, dtype: DTypeLike | None) -> str:
    """Return a constant, rounded as a register would round it."""
    is_exact = float(op.protect(value, "float32" if dtype is None else dtype)) == value
    return repr(value) if is_exact else f"single({value!r})"
