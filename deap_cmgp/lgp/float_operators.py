"""A user's operator that is written for Python floats, as those for `deap.gp` are."""

import dis
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import product

import numpy as np

from deap_cmgp.lgp.operators import OPERATORS, Operator, protect

PROBE = np.array(list(product([-1e9, -2.5, -1, 0, 0.3, 1, 1e9], repeat=2))).T.copy()
"""Pairs of arguments on which two forms of an operator are compared."""


def evaluate(operator: Operator, *arguments: np.ndarray) -> np.ndarray:
    """Return any operator's results on rows of arguments, not yet clipped."""
    with np.errstate(all="ignore"):
        if operator in OPERATORS or not is_on_floats(operator):
            return operator.function(*arguments)
        return np.array([_called(operator, *each) for each in np.transpose(arguments).tolist()])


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


def _called(operator: Operator, *numbers: float) -> float:
    try:
        return float(operator.function(*numbers))
    except Exception as error:
        error.args = (f"operator {operator.name!r} failed on {list(numbers)}: {error}",)
        raise
