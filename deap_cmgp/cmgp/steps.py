"""The steps that both learners take with their programs: selecting, breeding and scoring."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
from deap import base
from deap.tools.emo import assignCrowdingDist

from deap_cmgp.cmgp.archives import Candidates

BATCH_CELLS = 2_000_000  # Programs times points in one task for `toolbox.map`.
SHARED_STEPS = (
    *("evolve", "code", "individual", "population", "clone", "mate", "mutate", "map", "execute"),
    *("sample", "parents", "vary", "wrap", "objectives", "select", "nominate", "archive"),
    *("stop", "team"),
)
SYNONYMS = {"evaluate": "objectives", "fitness": "objectives", "crossover": "mate"}

Selector = Callable[[list[Any], int], list[Any]]


def choose(selector: Selector, learners: list[Any], k: int) -> list[Any]:
    """Return `selector(learners, k)`, after meeting the selector's demands if it refuses.

    DEAP's selectors do not declare their demands. `selNSGA3` needs at least `k` individuals, and
    `selTournamentDCD` needs crowding distances and whole groups of four.

    Args:
        selector: Takes individuals and how many to choose.
        learners: The individuals, with valid fitnesses.
        k: How many to choose.
    """
    try:
        return list(selector(learners, k))[:k]
    except (AttributeError, IndexError, ValueError):
        assignCrowdingDist(learners)
    size = -(-max(k, len(learners)) // 4) * 4
    return list(selector(list(islice(cycle(learners), size)), -(-k // 4) * 4))[:k]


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


def evaluate(
    programs: list[Any],
    labels: np.ndarray,
    points: Any,
    demand: np.ndarray,
    toolbox: base.Toolbox,
) -> Sequence[Any]:
    """Wrap each program and set its fitness, a batch at a time through `toolbox.map`.

    Returns:
        Each batch's wrappers.
    """
    size = max(1, BATCH_CELLS // len(points))
    batches = [
        (programs[i : i + size], labels[i : i + size]) for i in range(0, len(programs), size)
    ]
    task = partial(_assess, toolbox.execute, toolbox.wrap, toolbox.objectives, points, demand)
    wrappers, scores = zip(*toolbox.map(task, batches), strict=True)
    table, weights = np.concatenate(scores), programs[0].fitness.weights
    has_cases = table.shape == (len(programs), len(points)) and len(set(weights)) == 1
    if has_cases:  # The number of points differs from one generation to the next.
        for program in programs:
            program.fitness.weights = weights[:1] * len(points)
    elif table.shape != (len(programs), len(weights)):
        raise ValueError(
            f"toolbox.objectives must return a row for each program and a column for each of the "
            f"fitness weights {weights}, but gave shape {table.shape} for {len(programs)} programs"
        )
    for program, values in zip(programs, table.tolist(), strict=True):
        program.fitness.values = values
    return wrappers


def _assess(
    execute: Callable[..., np.ndarray],
    wrap: Callable[..., Any],
    objectives: Callable[..., np.ndarray],
    points: Any,
    demand: np.ndarray,
    batch: tuple[list[Any], np.ndarray],
) -> tuple[Any, np.ndarray]:
    programs, labels = batch
    gp_out = execute(programs, points.X)
    wrappers = wrap(gp_out, points, labels, demand)
    candidates = Candidates(programs, wrappers, wrappers.membership(gp_out))
    return wrappers, objectives(candidates, points, demand)
