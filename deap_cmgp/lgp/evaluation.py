"""Fitness for DEAP's own loops, with the whole population still run in one call."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction
from deap_cmgp.lgp.interpreter import execute
from deap_cmgp.lgp.introns import effective
from deap_cmgp.lgp.plain import as_rows

Score = Callable[[Any, np.ndarray], Sequence[float]]
BATCH_CELLS = 1 << 18  # The most outputs held at a time, so that they stay in the cache.


def evalOutputs(
    program: Any, *, X: ArrayLike, iset: InstructionSet, score: Score
) -> tuple[float, ...]:
    """Return a program's fitness. Under `mapBatched`, a whole population is run at once.

    Args:
        program: The individual.
        X: The rows to run it on. If the set has memory, they are steps in time.
        iset: Says which inputs, registers and operators there are.
        score: Takes the program and its outputs, of shape (rows,), or (rows, outputs) if there are
            several, and returns the fitness values. With one value for each row, such as its
            error, this is the evaluator that lexicase needs.
    """
    return _evaluate_all([program], X=X, iset=iset, score=score)[0]


def _evaluate_all(
    programs: list[Any], *, X: ArrayLike, iset: InstructionSet, score: Score
) -> list[tuple[float, ...]]:
    rows, fitnesses = as_rows(X, iset), []
    size = max(16, BATCH_CELLS // max(1, len(rows) * iset.n_outputs))
    for start in range(0, len(programs), size):
        batch = programs[start : start + size]
        outputs = execute(batch, rows, iset).astype(float)
        for values in map(score, batch, outputs):
            is_flat = type(values) is tuple and isinstance(values[0], float | int | np.number)
            numbers = map(float, values) if is_flat else np.ravel(values).astype(float).tolist()
            fitnesses.append(tuple(numbers))
            if not all(map(isfinite, fitnesses[-1])):  # NaN tops a hall of fame, and hangs NSGA-II.
                raise ValueError(f"score must return finite values, got {values}")
    return fitnesses


def mapBatched(function: Callable[[Any], Any], individuals: Iterable[Any]) -> list[Any]:
    """A `toolbox.map` that gives `evalOutputs` all individuals in one call.

    Args:
        function: `evalOutputs` with its keywords. Any other function is mapped as usual.
        individuals: What to apply it to.

    >>> from deap import base
    >>> from deap_cmgp import lgp
    >>> iset, toolbox = lgp.InstructionSet(1), base.Toolbox()
    >>> total = lambda program, outputs: [outputs.sum()]
    >>> toolbox.register("evaluate", evalOutputs, X=[[1], [2]], iset=iset, score=total)
    >>> toolbox.register("map", mapBatched)
    >>> toolbox.map(toolbox.evaluate, [lgp.parse("r0 = r0 - x0", iset)])
    [(-3.0,)]
    """
    operator, settings = function, dict[str, Any]()
    while isinstance(operator, partial) and not operator.args:
        settings, operator = operator.keywords | settings, operator.func
    if operator is evalOutputs:
        return _evaluate_all(list(individuals), **settings)
    return list(map(function, individuals))


def count_semantic_introns(
    program: Sequence[Instruction], X: ArrayLike, iset: InstructionSet
) -> int:
    """Count the effective instructions that can go, one after another, with no output changing.

    Args:
        program: The instructions. Its structural introns are not counted.
        X: The rows on which the outputs must stay exactly the same.
        iset: Says which inputs, registers and operators there are.
    """
    code, rows = effective(list(program), iset), as_rows(X, iset)
    length, outputs, i = len(code), execute([code], rows, iset), 0
    while i < len(code):
        shorter = effective(code[:i] + code[i + 1 :], iset)
        is_same = np.array_equal(execute([shorter], rows, iset), outputs)
        code, i = (shorter, 0) if is_same else (code, i + 1)
    return length - len(code)
