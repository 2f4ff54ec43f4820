"""Kumar and Rockett's Pareto Converging Genetic Algorithm. It works on any DEAP individuals."""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_cmgp.cmgp.state import Niche
from deap_cmgp.compiled import bare_kernel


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


def rank_histogram(older: Sequence[Any], newer: Sequence[Any]) -> np.ndarray:
    """Rank two populations together, and return the newer one's share of rank 1, 2 and so on.

    A share of one half at rank 1 means that the newer front is no advance. An empty rank has 0.

    Args:
        older: The population before a generation.
        newer: The population after it.
    """
    ranks = pareto_ranks([*older, *newer], penalise_ties=False) - 1
    everyone = np.bincount(ranks)
    return np.bincount(ranks[len(older) :], minlength=len(everyone)) / np.maximum(everyone, 1)


def stopSettled(
    niche: Niche,
    older: Sequence[Any],
    newer: Sequence[Any],
    demand: np.ndarray,
    *,
    patience: int = 10,
    tolerance: float = 0.02,
) -> bool:
    """Say whether the newer share of rank 1 has stayed at one half for `patience` generations.

    Args:
        niche: The class's record, which this updates.
        older: The population before a generation.
        newer: The population after it.
        demand: How much each class still wants each point covered: (classes, points).
        patience: The generations to wait.
        tolerance: How far above one half still counts as no advance.
    """
    niche.histogram = rank_histogram(older, newer)
    niche.progress.append(float(niche.histogram[0]))
    return niche.has_stayed_below(0.5 + tolerance, patience)
