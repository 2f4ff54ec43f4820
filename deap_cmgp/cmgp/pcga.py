"""When Kumar and Rockett's Pareto Converging Genetic Algorithm has converged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_cmgp.cmgp.state import Niche
from deap_cmgp.common.selection import pareto_ranks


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
        demand: How much the class still wants each point covered. This rule ignores it.
        patience: The generations to wait.
        tolerance: How far above one half still counts as no advance.
    """
    niche.histogram = rank_histogram(older, newer)
    niche.progress.append(float(niche.histogram[0]))
    return niche.has_stayed_below(0.5 + tolerance, patience)
