"""Breeding programs, and giving them their fitness."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base

from deap_cmgp.common.selection import choose

BATCH_CELLS = 2_000_000  # Programs times points in one task for `toolbox.map`.
STEPS = (
    *("code", "individual", "population", "clone", "mate", "mutate", "map", "execute"),
    *("sample", "parents", "vary", "objectives", "select", "nominate", "archive", "stop", "team"),
)
SYNONYMS = {"evaluate": "objectives", "fitness": "objectives", "crossover": "mate"}


def children(learners: list[Any], toolbox: base.Toolbox, k: int) -> list[Any]:
    """Return `k` children of `learners`."""
    # Learners that were last scored in different generations may differ in their number of cases.
    n_cases = len(learners[0].fitness.wvalues)
    comparable = [learner for learner in learners if len(learner.fitness.wvalues) == n_cases]
    return toolbox.vary(choose(toolbox.parents, comparable, k), toolbox)


def varBreed(
    parents: Sequence[Any],
    toolbox: base.Toolbox,
    *,
    cxpb: float = 0.5,
    mutpb: float = 0.9,
    fresh: float = 0.0,
    rng: Any = random,
) -> list[Any]:
    """Clone, mate and mutate `parents`: DEAP's `varAnd`, with a generator of your own.

    Args:
        parents: They are left as they are.
        toolbox: Holds `clone`, `mate`, `mutate` and `individual`.
        cxpb: The chance that a pair is mated.
        mutpb: The chance that a child is mutated.
        fresh: The share of the children that are new random individuals instead.
        rng: Decides who is mated and mutated.

    Returns:
        A child for each parent. One that may have changed has an invalid fitness.
    """
    n_fresh = int(fresh * len(parents))
    children = [toolbox.clone(parent) for parent in parents[n_fresh:]]
    for i in range(1, len(children), 2):
        if rng.random() < cxpb:
            children[i - 1], children[i] = toolbox.mate(children[i - 1], children[i])
            del children[i - 1].fitness.values, children[i].fitness.values
    for i in range(len(children)):
        if rng.random() < mutpb:
            children[i] = toolbox.mutate(children[i])[0]
            del children[i].fitness.values
    return children + [toolbox.individual() for _ in range(n_fresh)]


def batches(n_programs: int, n_points: int) -> list[slice]:
    """Cut some programs into tasks that are worth sending to another process."""
    size = max(1, BATCH_CELLS // n_points)
    return [slice(start, start + size) for start in range(0, n_programs, size)]


def set_fitnesses(programs: list[Any], table: np.ndarray, n_points: int) -> None:
    """Give each program its row of `table`, which `toolbox.objectives` has made."""
    weights = programs[0].fitness.weights
    has_cases = table.shape == (len(programs), n_points) and len(set(weights)) == 1
    if has_cases:  # The number of points differs from one generation to the next.
        for program in programs:
            program.fitness.weights = weights[:1] * n_points
    elif table.shape != (len(programs), len(weights)):
        raise ValueError(
            f"toolbox.objectives must return a row for each program and a column for each of the "
            f"fitness weights {weights}, but gave shape {table.shape} for {len(programs)} programs"
        )
    for program, values in zip(programs, table.tolist(), strict=True):
        program.fitness.values = values
