"""Each operator, applied to terms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from sympy import Eq, Expr, Ge, Gt, Le, Lt, S

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.symbolic import terms
from deap_cmgp.lgp.symbolic.conditions import choose, compare, is_true, is_zero, truth
from deap_cmgp.lgp.symbolic.terms import Abs, has_choice


def _power(a: Expr, b: Expr) -> Expr:
    if not b.is_Number or abs(b) > terms.LARGEST_WHOLE:
        return S.One if a == 1 else terms.Pow(a, b)
    if b.is_Integer:
        return a**b
    if a.is_Pow and a.exp.is_even:
        exponent = terms.number(a.exp * b)
        if exponent.is_Integer:
            return Abs(a.base) ** exponent
    return _root(a, b)


def _root(a: Expr, b: Expr) -> Expr:
    return terms.Radicand(a) ** (S.Half if float(b) == 0.5 else b)


def _analytic_quotient(a: Expr, b: Expr) -> Expr:
    return a / (terms.number(np.hypot(1, float(b))) if b.is_Number else _root(1 + b**2, S.Half))


def _protected_div(a: Expr, b: Expr) -> Expr:
    if b == 0:
        return S.One
    return choose(is_zero(b), S.One, a / (b + truth(is_zero(b)) if has_choice(b) else b))


def _protected_pow(a: Expr, b: Expr) -> Expr:
    if a == 0:
        return truth(~is_true(b))
    pole = truth(is_zero(a) & is_true(-b))
    if b.is_Number:
        return _power((a if float(b).is_integer() else Abs(a)) + pole, b)
    is_odd = compare(Eq, b, 2 * terms.floor(b / 2) + 1)
    return choose(is_true(-a) & is_odd, -S.One, S.One) * _power(Abs(a) + pole, b)


CONDITIONS: dict[int, Callable[..., Any]] = {
    op.LT: lambda a, b: compare(Lt, a, b),
    op.LE: lambda a, b: compare(Le, a, b),
    op.GT: lambda a, b: compare(Gt, a, b),
    op.GE: lambda a, b: compare(Ge, a, b),
    op.EQ: lambda a, b: compare(Eq, a, b),
    op.AND: lambda a, b: is_true(a) & is_true(b),
    op.OR: lambda a, b: is_true(a) | is_true(b),
    op.XOR: lambda a, b: is_true(a) ^ is_true(b),
    op.NOT: lambda a: ~is_true(a),
    op.IF: is_true,
    op.IF_GT: lambda a, b: compare(Gt, a, b),
    op.IF_LE: lambda a, b: compare(Le, a, b),
}
_USUAL: dict[int, Callable[..., Expr]] = {
    op.ADD: lambda a, b: a + b,
    op.SUB: lambda a, b: a - b,
    op.MUL: lambda a, b: a * b,
    op.DIV: lambda a, b: a / b,
    op.AQ: _analytic_quotient,
    op.POW: _power,
    op.MIN: terms.Min,
    op.MAX: terms.Max,
    op.COPY: lambda a: a,
    op.ABS: Abs,
    op.SQUARE: lambda a: a**2,
    op.SQRT: lambda a: _power(a, S.Half),
    op.LOG: terms.log,
    op.LOG1P_ABS: lambda a: terms.log(1 + Abs(a)),
    op.EXP: terms.exp,
    op.SIN: terms.sin,
    op.COS: terms.cos,
}
_PROTECTED: dict[int, Callable[..., Expr]] = {
    op.DIV: _protected_div,
    op.POW: _protected_pow,
    op.SQRT: lambda a: _power(Abs(a), S.Half),
    op.LOG: lambda a: terms.log(Abs(a) + truth(is_zero(a))),
}
_SAME_IN_SYMPY = {
    name: (getattr(np, name), getattr(math, name, None))
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "sign", "floor")
}


def constant(value: Any, dtype: str) -> Expr:
    """Return a number within the range of a precision, but with the digits of double."""
    limit = float(op.limit_of(dtype))
    value = np.clip(np.nan_to_num(float(value)), -limit, limit)
    return terms.number(value) if value.astype(dtype) else S.Zero


def apply(opcode: int, operator: op.Operator, arguments: list[Expr], protected: bool) -> Expr:
    """Return what an operator gives. Its protection is written if asked for, or needed."""
    if all(argument.is_Number for argument in arguments):
        value = np.ravel(op.evaluate(operator, *np.array(arguments, float)[:, None]))[0]
        return constant(value, "float64")
    if opcode in CONDITIONS:
        return truth(CONDITIONS[opcode](*arguments))
    if opcode >= op.FIRST_CUSTOM_OPCODE:
        if operator.function in _SAME_IN_SYMPY.get(operator.name, ()):
            return getattr(terms, operator.name)(*arguments)
        return sympy.Function(operator.name, real=True)(*arguments)
    if opcode in _PROTECTED and (protected or _is_undefined(opcode, arguments)):
        return _PROTECTED[opcode](*arguments)
    return _USUAL[opcode](*arguments)


def _is_undefined(opcode: int, arguments: list[Expr]) -> bool:
    """Say whether the usual function is undefined everywhere, or on a whole branch."""
    a, b = arguments[0], arguments[-1]
    if opcode == op.POW and b.is_Number and b > 0:
        return bool(a.is_nonpositive) and not b.is_Integer
    risky = b if opcode == op.DIV else a
    if opcode != op.SQRT and any(0 in choice.args[1:] for choice in risky.atoms(terms.Choice)):
        return True
    return b == 0 if opcode == op.DIV else bool(a.is_nonpositive) and not b.is_Integer
