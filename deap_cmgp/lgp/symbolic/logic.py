"""Shorter forms of logical conditions."""

from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy.core.relational import Relational

from deap_cmgp.lgp.symbolic.terms import size

MOST_COMPARISONS = 6  # Minimising takes exponential time.
_CONNECTIVES = {sympy.And: np.logical_and, sympy.Or: np.logical_or, sympy.Xor: np.logical_xor}


@lru_cache(1024)
def shortened(condition: Any) -> Any:
    """Return the shortest of a condition, its minimal sum of products and its product of sums."""
    mentions = [part for part in sympy.preorder_traversal(condition) if part.is_Relational]
    comparisons = sorted(set(map(_positive, mentions)), key=sympy.default_sort_key)
    if len(comparisons) == len(mentions) or len(comparisons) > MOST_COMPARISONS:
        return condition
    cases = np.indices([2] * len(comparisons)).reshape(len(comparisons), -1)
    holds = _evaluated(condition, dict(zip(comparisons, cases == 1, strict=True)))
    letters, true_cases = sympy.symbols(f"c:{len(comparisons)}"), cases.T[holds].tolist()
    meanings = dict(zip(letters, comparisons, strict=True))
    forms = [
        form(letters, true_cases).xreplace(meanings) for form in (sympy.SOPform, sympy.POSform)
    ]
    return min(condition, *forms, key=size)


def _positive(comparison: Relational) -> Relational:
    """Return one of a comparison and its opposite, and the same one for both."""
    canonical = comparison.canonical
    return canonical if canonical.rel_op in (">", "<", "==") else canonical.negated


def _evaluated(condition: Any, columns: dict[Relational, np.ndarray]) -> np.ndarray:
    if condition.is_Relational:
        return columns[_positive(condition)] == (condition.rel_op in (">", "<", "=="))
    parts = [_evaluated(part, columns) for part in condition.args]
    return ~parts[0] if condition.is_Not else _CONNECTIVES[condition.func].reduce(parts)
