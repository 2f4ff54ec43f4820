"""Comparisons and branches, in forms that SymPy reads back quickly."""

from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Expr, S

from deap_cmgp.lgp.symbolic import terms
from deap_cmgp.lgp.symbolic.terms import Choice, has_choice

MOST_COMPARISONS = 6  # Minimising takes exponential time.
_CONNECTIVES = {sympy.And: np.logical_and, sympy.Or: np.logical_or, sympy.Xor: np.logical_xor}


def compare(relation: Any, a: Expr, b: Expr) -> Any:
    """Return the condition `relation(a, b)`. A simple choice on either side turns into logic."""
    if _is_simple_choice(a) and (b.is_Atom or _is_simple_choice(b)):
        condition, yes, no = a.args
        return _either(condition, compare(relation, yes, b), compare(relation, no, b))
    if _is_simple_choice(b) and a.is_Atom:
        condition, yes, no = b.args
        return _either(condition, compare(relation, a, yes), compare(relation, a, no))
    return relation(S.Zero, S.Zero) if a == b else relation(a, b)


def is_true(a: Expr) -> Any:
    """Return the condition that `a` is above 0."""
    return compare(sympy.Gt, a, S.Zero)


def is_zero(a: Expr) -> Any:
    """Return the condition that `a` is 0."""
    return compare(sympy.Eq, a, S.Zero)


def choose(condition: Any, yes: Expr, no: Expr) -> Expr:
    """Return `yes` where the condition holds, and else `no`.

    SymPy multiplies out a `Piecewise` inside the condition of another, which takes exponential
    time and can fail. Such a choice is written as arithmetic, so both branches must be finite.
    """
    if has_choice(condition):
        holds = _indicator(condition)
        return holds * yes + (1 - holds) * no
    if _is_truth(yes) and _is_truth(no):
        condition, yes, no = _either(condition, is_true(yes), is_true(no)), S.One, S.Zero
    return Choice(_minimised(condition), yes, no)


def truth(condition: Any) -> Expr:
    """Return 1 where the condition holds, and else 0."""
    return choose(condition, S.One, S.Zero)


def _is_truth(term: Expr) -> bool:
    return term in (0, 1) or (isinstance(term, Choice) and term.args[1:] == (1, 0))


def _is_simple_choice(term: Expr) -> bool:
    """Say whether it is a choice between values that are defined everywhere."""
    if not isinstance(term, Choice):
        return False
    return all(
        _is_simple_choice(branch) or (branch.is_polynomial() and not has_choice(branch))
        for branch in term.args[1:]
    )


def _either(condition: Any, yes: Any, no: Any) -> Any:
    if yes == no:
        return yes
    if S.true in (yes, no):
        return condition | no if yes == S.true else ~condition | yes
    if yes == ~no:
        return condition ^ no
    return (condition & yes) | (~condition & no)


def _indicator(condition: Any) -> Expr:
    if condition.is_Relational:
        side = terms.sign(condition.lhs - condition.rhs)
        above, below = terms.Max(0, side), terms.Max(0, -side)
        forms = {">": above, "<": below, "!=": side**2}
        return (forms | {"<=": 1 - above, ">=": 1 - below, "==": 1 - side**2})[condition.rel_op]
    parts = [_indicator(part) for part in condition.args]
    if isinstance(condition, sympy.Xor):
        return (1 - sympy.Mul(*(1 - 2 * part for part in parts))) / 2
    if isinstance(condition, sympy.Not):
        return 1 - parts[0]
    return sympy.Mul(*parts) if isinstance(condition, sympy.And) else terms.Max(*parts)


@lru_cache(1024)
def _minimised(condition: Any) -> Any:
    """Return the shortest of a condition, its minimal sum of products and its product of sums."""
    mentions = [part for part in sympy.preorder_traversal(condition) if part.is_Relational]
    comparisons = sorted(set(map(_positive, mentions)), key=sympy.default_sort_key)
    if len(comparisons) == len(mentions) or len(comparisons) > MOST_COMPARISONS:
        return condition
    cases = np.indices([2] * len(comparisons)).reshape(len(comparisons), -1)
    holds = _truth_table(condition, dict(zip(comparisons, cases == 1, strict=True)))
    letters, true_cases = sympy.symbols(f"c:{len(comparisons)}"), cases.T[holds].tolist()
    meanings = dict(zip(letters, comparisons, strict=True))
    forms = [
        form(letters, true_cases).xreplace(meanings) for form in (sympy.SOPform, sympy.POSform)
    ]
    return min(condition, *forms, key=terms.size)


def _positive(comparison: sympy.Rel) -> sympy.Rel:
    """Return one of a comparison and its opposite, and the same one for both."""
    canonical = comparison.canonical
    return canonical if canonical.rel_op in (">", "<", "==") else canonical.negated


def _truth_table(condition: Any, columns: dict[sympy.Rel, np.ndarray]) -> np.ndarray:
    if condition.is_Relational:
        return columns[_positive(condition)] == (condition.rel_op in (">", "<", "=="))
    parts = [_truth_table(part, columns) for part in condition.args]
    return ~parts[0] if condition.is_Not else _CONNECTIVES[condition.func].reduce(parts)
