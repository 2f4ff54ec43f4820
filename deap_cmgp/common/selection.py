"""Selection by Pareto rank, after Kumar and Rockett. It works on any DEAP individuals."""

import math
import random
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
from deap.tools.emo import assignCrowdingDist

from deap_cmgp.compiled import bare_kernel

Selector = Callable[[list[Any], int], list[Any]]


def pareto_ranks(individuals: Sequence[Any], *, penalise_ties: bool = True) -> np.ndarray:
    """Return 1 plus the number of individuals that dominate each one.

    With `penalise_ties`, an earlier individual of equal fitness counts too, so that copies of one
    good solution cannot fill the front.

    Args:
        individuals: Individuals with a valid fitness.
        penalise_ties: Whether earlier equals count.
    """
    if not individuals:
        return np.empty(0, np.int64)
    scores = np.array([individual.fitness.wvalues for individual in individuals], float)
    ranks, flags = np.empty(len(scores), np.int64), np.empty((2, len(scores)), bool)
    _rank(np.ascontiguousarray(scores.T), penalise_ties, flags, ranks)
    return ranks


@bare_kernel
def _rank(scores: np.ndarray, penalise_ties: bool, flags: np.ndarray, ranks: np.ndarray) -> None:
    n, no_worse, better = len(ranks), flags[0], flags[1]
    for i in range(n):
        for j in range(n):
            no_worse[j], better[j] = True, penalise_ties and j < i
        for objective in range(len(scores)):
            own = scores[objective, i]
            for j in range(n):
                no_worse[j] &= scores[objective, j] >= own
                better[j] |= scores[objective, j] > own
        rivals = 0
        for j in range(n):
            rivals += no_worse[j] & better[j]
        ranks[i] = 1 + rivals


def selPCGA(individuals: Sequence[Any], k: int, *, share: float = 1.0) -> list[Any]:
    """Keep the `share * k` individuals of lowest rank, best first. Within a rank, the later win.

    Args:
        individuals: Individuals with a valid fitness.
        k: The population's size.
        share: The share of it that survives.
    """
    ranks = pareto_ranks(individuals)
    order = np.lexsort((-np.arange(len(ranks)), ranks))
    return [individuals[i] for i in order[: math.ceil(share * k)].tolist()]


def selByRank(individuals: Sequence[Any], k: int, *, rng: Any = random) -> list[Any]:
    """Draw `k` parents, each with a chance inverse to its rank.

    Args:
        individuals: Individuals with a valid fitness.
        k: How many.
        rng: The source of random numbers.
    """
    return rng.choices(individuals, weights=(1 / pareto_ranks(individuals)).tolist(), k=k)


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
