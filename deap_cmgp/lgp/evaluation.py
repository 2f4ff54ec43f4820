"""Fitness for DEAP's own loops, with the whole population still run in one call."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, update_wrapper
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.interpreter import execute
from deap_cmgp.lgp.plain import as_rows

Score = Callable[[Any, np.ndarray], Sequence[float]]
BATCH_CELLS = 1 << 24  # The most outputs held at a time.


class Batched:
    """A `toolbox.evaluate` of one individual, made from a function of a list of them."""

    __qualname__: str

    def __init__(self, of_all: Callable[..., list[Any]]) -> None:
        update_wrapper(self, of_all)
        self.of_all = of_all

    def __call__(self, program: Any, **settings: Any) -> Any:
        return self.of_all([program], **settings)[0]

    def __reduce__(self) -> str:
        return self.__qualname__  # Pickled by name, as a function is.


@Batched
def evalOutputs(
    programs: list[Any], *, X: ArrayLike, iset: InstructionSet, score: Score
) -> list[tuple[float, ...]]:
    """Return one program's fitness. Call it with one program, as `toolbox.evaluate` is called.

    Args:
        programs: The program. `mapBatched` passes a whole population at once.
        X: The rows to run it on. If the set has memory, they are steps in time.
        iset: Its instruction set.
        score: Takes the program and its outputs, of shape (rows,), or (rows, outputs) if there are
            several, and returns the fitness values. With one value for each row, such as its
            error, this is the evaluator that lexicase needs.
    """
    rows, fitnesses = as_rows(X, iset), []
    size = max(1, BATCH_CELLS // max(1, len(rows) * iset.n_outputs))
    for start in range(0, len(programs), size):
        batch = programs[start : start + size]
        for program, outputs in zip(batch, execute(batch, rows, iset), strict=True):
            values = np.atleast_1d(np.asarray(score(program, outputs.astype(float)), float))
            if not np.isfinite(values).all():  # NaN tops a hall of fame, and can hang NSGA-II.
                raise ValueError(f"score must return finite values, got {values}")
            fitnesses.append(tuple(values.tolist()))
    return fitnesses


def mapBatched(function: Callable[[Any], Any], individuals: Iterable[Any]) -> list[Any]:
    """A `toolbox.map` that evaluates all individuals in one call, where the evaluator can.

    Args:
        function: Any function. One that cannot take a batch is mapped as usual, to the same result.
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
    if isinstance(operator, Batched):
        return operator.of_all(list(individuals), **settings)
    return list(map(function, individuals))
