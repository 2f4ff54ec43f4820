"""Stand-ins for SymPy's functions, which simplify only in ways that are quick.

SymPy collects sums, products and powers quickly. Its `Abs`, `Max`, `Piecewise` and nested roots
can take exponential time to build, so they replace these stand-ins last, and unevaluated.
"""

from functools import lru_cache
from typing import Any

import sympy
from sympy import Expr, S

LARGEST_WHOLE = 10_000  # Larger numbers are floats, since exact powers of them take too long.


class StandIn(sympy.Function):
    """A real function that SymPy knows nothing else about."""

    is_real = True

    def _eval_evalf(self, precision: int) -> None:
        return None


class Abs(StandIn):
    """An absolute value."""

    is_nonnegative = True

    @classmethod
    def eval(cls, a: Expr) -> Expr | None:
        if a.is_nonnegative or a.is_nonpositive:
            return a if a.is_nonnegative else -a
        if a.could_extract_minus_sign():
            return cls(-a)
        factor, rest = a.as_coeff_Mul()
        return None if factor == 1 else abs(factor) * cls(rest)


class Radicand(StandIn):
    """The base of a power that is not whole."""

    is_nonnegative = True

    def _eval_power(self, exponent: Expr) -> Expr | None:
        return self.args[0] ** exponent if exponent.is_Integer else None


class Pow(StandIn):
    """A power whose exponent varies, or is very large."""


class exp(StandIn):
    """The exponential. It is not called positive, since it can underflow to 0."""

    is_nonnegative = True

    @classmethod
    def eval(cls, a: Expr) -> Expr | None:
        return a.args[0] if isinstance(a, log) else None


class log(StandIn):
    """The natural logarithm."""

    @classmethod
    def eval(cls, a: Expr) -> Expr | None:
        return a.args[0] if isinstance(a, exp) else None


class _Extreme(StandIn):
    sign: int

    @classmethod
    def eval(cls, *given: Expr) -> Expr | None:
        parts = {part for a in given for part in (a.args if isinstance(a, cls) else [a])}
        if numbers := {part for part in parts if part.is_Number}:
            parts -= numbers
            best = max(numbers, key=lambda number: cls.sign * number)
            if not any((cls.sign * (part - best)).is_nonnegative for part in parts):
                parts.add(best)
        kept = tuple(sorted(parts, key=sympy.default_sort_key))
        return kept[0] if len(kept) == 1 else None if kept == given else cls(*kept)


class Max(_Extreme):
    """The greatest of its arguments."""

    sign = 1

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return any(a.is_nonnegative for a in self.args) or None


class Min(_Extreme):
    """The least of its arguments."""

    sign = -1

    def _eval_is_extended_nonpositive(self) -> bool | None:
        return any(a.is_nonpositive for a in self.args) or None


class Choice(StandIn):
    """`Choice(condition, yes, no)`."""

    @classmethod
    def eval(cls, condition: Any, yes: Expr, no: Expr) -> Expr | None:
        if condition in (S.true, S.false) or yes == no:
            return yes if condition == S.true else no
        if isinstance(yes, cls) and yes.args[0] == condition:
            return cls(condition, yes.args[1], no)
        if isinstance(no, cls) and no.args[0] == condition:
            return cls(condition, yes, no.args[2])
        return None


class Named(sympy.Dummy):
    """The name of a term that was too large to build on."""


class NamedChoice(Named):
    """The name of such a term that has a choice in it."""


sin, cos, tan, sinh, cosh, tanh, sign, floor = (
    type(name, (StandIn,), {})
    for name in "sin cos tan sinh cosh tanh sign floor".split()  # noqa: SIM905
)


def has_choice(term: Any) -> bool:
    """Say whether a term or a condition has a choice in it, once written out."""
    return term.has(Choice, NamedChoice)


@lru_cache(4096)
def size(term: Any) -> int:
    """Count a term's nodes. A function counts twice, since nesting is what costs most."""
    return 1 + term.is_Function + sum(map(size, term.args))


def number(value: Any, digits: int = 15) -> Expr:
    """Return a number to so many significant digits, as an integer if it is a small whole one."""
    rounded = float(f"{float(value):.{digits}g}")
    is_whole = rounded.is_integer() and abs(rounded) <= LARGEST_WHOLE
    return sympy.Integer(int(rounded)) if is_whole else sympy.Float(rounded)


def round_numbers(term: Expr, digits: int = 15) -> Expr:
    """Round every number but small fractions, so that `1.0*x**2.0` becomes `x**2`."""
    inexact = (
        n for n in term.atoms(sympy.Number) if n.is_Float or max(abs(n.p), n.q) > LARGEST_WHOLE
    )
    return term.xreplace({n: rounded for n in inexact if (rounded := number(n, digits)) != n})
