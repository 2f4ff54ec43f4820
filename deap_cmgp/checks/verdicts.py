"""How a check passes or fails."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.checks import exercises

N_CASES = 40


class CheckFailed(AssertionError):
    """Its message says what is wrong."""


def check_that(condition: Any, problem: str) -> None:
    """Raise `CheckFailed(problem)` unless `condition` holds.

    Args:
        condition: What must be true.
        problem: What to say if it is not.
    """
    if not condition:
        raise CheckFailed(problem)


def check_close(got: Any, expected: Any, case: str, hint: str = "") -> None:
    """Check that numbers or booleans have the shape and, to five digits, the values expected.

    Args:
        got: What the code under test returned. None is reported as a missing `return`.
        expected: Numbers or booleans, of any shape.
        case: What was tried, in words.
        hint: Advice to add to the message.

    >>> check_close([1, 3], [1, 2], "double([0.5, 1])", "Look at the second.")
    Traceback (most recent call last):
    deap_cmgp.checks.verdicts.CheckFailed: double([0.5, 1]) should be [1, 2], and is [1, 3].
    Look at the second.
    """
    check_that(got is not None, f"{case} is None. Is its code written, with a `return`?")
    try:
        values = np.asarray(got, float)
    except (TypeError, ValueError):
        raise CheckFailed(f"{case} should be numbers, and is {got!r:.200}.") from None
    is_close = values.shape == np.shape(expected) and np.allclose(values, expected, 1e-5, 1e-6)
    check_that(is_close, f"{case} should be {expected}, and is {got}.\n{hint}".strip())


def check_generated(function: Callable[..., Any], exercise: str) -> None:
    """Check an answer to one of the labs' exercises on generated cases, the same ones each time.

    Args:
        function: The student's answer.
        exercise: The name that the lab gives to that function.
    """
    rng = np.random.default_rng(0)
    for _ in range(N_CASES):
        arguments, expected = vars(exercises)[exercise](rng)
        case = f"{exercise}({', '.join(map(_shown, arguments))})"
        got = attempt(f"On {case}", function, *copy.deepcopy(arguments))
        check_close(got, _plain(expected), case)
    print("Passed.")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _shown(value: Any) -> str:
    """Write an argument as a student would: a program as its code, and a function by its name."""
    if isinstance(value, lgp.Program):
        return f"`{'; '.join(lgp.listing(value, exercises.ISET).splitlines())}`"
    if type(value) is list:
        return f"[{', '.join(map(_shown, value))}]"
    return getattr(value, "__name__", None) or repr(_plain(value))


def attempt(case: str, function: Callable[..., Any], *arguments: Any, hint: str = "") -> Any:
    """Return what `function` does, or fail with the `case` in which it raised.

    Args:
        case: What was tried, in words.
        function: What to call.
        *arguments: What to give it.
        hint: Advice to add to the message.
    """
    try:
        return function(*arguments)
    except CheckFailed:
        raise
    except Exception as error:
        problem = f"{case}, it raised {type(error).__name__}: {error}\n{hint}"
        raise CheckFailed(problem.strip()) from error
