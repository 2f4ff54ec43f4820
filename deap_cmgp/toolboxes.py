"""What the loops and presets share about DEAP's toolbox."""

import difflib
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from deap import base

# Names that DEAP's scripts or a learner use, and that only look like one of a loop's steps.
_LOOKALIKES = {"migrate", "generate", "update", "sample"}
_LIKENESS = 0.7  # Enough for "mutation" to pass for "mutate", and too much for "detect", "select".


def late(toolbox: base.Toolbox, name: str) -> Callable[..., Any]:
    """Return a function that calls whatever is registered as `name` at the time of the call.

    `toolbox.register` binds its arguments at once, and would miss a later replacement.

    Args:
        toolbox: The toolbox to look in.
        name: The operator's name on it.
    """
    return partial(_call, toolbox, name)


def _call(toolbox: base.Toolbox, name: str, /, *args: Any, **keywords: Any) -> Any:
    return getattr(toolbox, name)(*args, **keywords)


def warn_of_unused(
    toolbox: base.Toolbox, loop: str, steps: Collection[str], synonyms: Mapping[str, str]
) -> None:
    """Warn of each operator that seems meant for a loop, under a name that the loop never calls.

    Any other name may be a helper of the user's, as is one that another operator has bound.

    Args:
        toolbox: The user's toolbox.
        loop: The loop's name, for the message.
        steps: The names that the loop calls.
        synonyms: Names that other loops give to one of `steps`, each with that step.
    """
    entries = vars(toolbox)
    for name in entries:
        if name in steps or name in _LOOKALIKES or not callable(entries[name]):
            continue
        alike = _closest(name.lower(), (*steps, *synonyms))
        if alike and id(entries[name]) not in map(id, _bound_arguments(toolbox)):
            meant = synonyms.get(alike[0], alike[0])
            warnings.warn(
                f"{loop} never calls toolbox.{name}; did you mean toolbox.{meant}?", stacklevel=3
            )


@lru_cache  # A stream may be given a few rows at a time.
def _closest(name: str, names: tuple[str, ...]) -> list[str]:
    return difflib.get_close_matches(name, names, 1, _LIKENESS)


def _bound_arguments(toolbox: base.Toolbox) -> Iterator[Any]:
    for operator in vars(toolbox).values():
        while isinstance(operator, partial):
            yield from (operator.func, *operator.args, *operator.keywords.values())
            operator = operator.func
