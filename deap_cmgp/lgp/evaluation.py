"""Fitness for DEAP's own loops, with the whole population still run in one call."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.instructions import InstructionSet
from deap_cmgp.lgp.interpreter import execute
from deap_cmgp.lgp.plain import as_rows
from deap_cmgp.registered import flattened

Score = Callable[[Any, np.ndarray], Sequence[float]]
BATCH_CELLS = 1 << 24  # The most outputs held at a time.


def evalOutputs(
    program: Any, *, X: ArrayLike, iset: InstructionSet, score: Score
) -> tuple[float, ...]:
    """Return `score(program, outputs)`, where `outputs` has the program's output on each row.

    With one value for each row, such as its error, it is the evaluator that lexicase needs.
    """
    return _evaluate([program], X=X, iset=iset, score=score)[0]


def mapBatched(function: Callable[[Any], Any], individuals: Iterable[Any]) -> list[Any]:
    """A `toolbox.map` that evaluates all individuals at once, if `function` is `evalOutputs`.

    >>> from deap import base
    >>> from deap_cmgp import lgp
    >>> iset, toolbox = lgp.InstructionSet(1), base.Toolbox()
    >>> total = lambda program, outputs: [outputs.sum()]
    >>> toolbox.register("evaluate", evalOutputs, X=[[1], [2]], iset=iset, score=total)
    >>> toolbox.register("map", mapBatched)
    >>> toolbox.map(toolbox.evaluate, [lgp.parse("r0 = r0 - x0", iset)])
    [(-3.0,)]
    """
    if (operator := flattened(function)).func is evalOutputs:
        return _evaluate(list(individuals), **operator.keywords)
    return list(map(function, individuals))


def _evaluate(
    programs: list[Any], *, X: ArrayLike, iset: InstructionSet, score: Score
) -> list[tuple[float, ...]]:
    rows, fitnesses = as_rows(X, iset), []
    size = max(1, BATCH_CELLS // max(1, len(rows)))
    for start in range(0, len(programs), size):
        batch = programs[start : start + size]
        for program, outputs in zip(batch, execute(batch, rows, iset), strict=True):
            values = np.atleast_1d(np.asarray(score(program, outputs.astype(float)), float))
            if not np.isfinite(values).all():  # NaN tops a hall of fame, and can hang NSGA-II.
                raise ValueError(f"score must return finite values, got {values}")
            fitnesses.append(tuple(values.tolist()))
    return fitnesses
