"""Lexicase selection, compiled. It works on any DEAP individuals."""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_cmgp.compiled import kernel


def selLexicase(
    individuals: Sequence[Any], k: int, *, downsample: float = 1.0, rng: Any = random
) -> list[Any]:
    """Choose as `deap.tools.selLexicase` does: keep the best on each case, in a random order.

    Args:
        individuals: Individuals with a fitness value for each case.
        k: How many to choose.
        downsample: The share of the cases to use. They are drawn once for each call.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    return selEpsilonLexicase(individuals, k, 0.0, downsample=downsample, rng=rng)


def selEpsilonLexicase(
    individuals: Sequence[Any],
    k: int,
    epsilon: float | None = None,
    *,
    downsample: float = 1.0,
    rng: Any = random,
) -> list[Any]:
    """Choose as `deap.tools.selEpsilonLexicase` does: keep those within `epsilon` of the best.

    Args:
        individuals: Individuals with a fitness value for each case.
        k: How many to choose.
        epsilon: None is the median absolute deviation of those who are left, on each case, as in
            DEAP's `selAutomaticEpsilonLexicase`.
        downsample: The share of the cases to use. They are drawn once for each call.
        rng: The source of random numbers: the `random` module, or a `random.Random`.
    """
    if not 0 < downsample <= 1 or not (epsilon is None or epsilon >= 0):
        raise ValueError(f"need 0 < downsample <= 1 and epsilon >= 0: {downsample=}, {epsilon=}")
    if not k:
        return []
    n_cases = {len(each.fitness.wvalues) for each in individuals}
    if len(n_cases) != 1 or 0 in n_cases:
        raise ValueError("lexicase needs individuals that all have a value for each case")
    weighted = np.array([each.fitness.wvalues for each in individuals], float)
    # Without the weights' sizes, and so that higher is better. NaN is the worst of values.
    scores = weighted / np.abs(individuals[0].fitness.weights[: weighted.shape[1]])
    scores = np.where(np.isnan(scores), -np.inf, scores).clip(-1e300, 1e300).T
    if downsample < 1:
        scores = scores[rng.sample(range(len(scores)), math.ceil(downsample * len(scores)))]
    chosen, generator = np.empty(k, np.int64), np.random.default_rng(rng.getrandbits(64))
    margin = -1.0 if epsilon is None else float(epsilon)
    _choose(np.ascontiguousarray(scores), margin, generator, chosen)
    return [individuals[i] for i in chosen.tolist()]


@kernel
def _choose(scores: np.ndarray, epsilon: float, generator: Any, chosen: np.ndarray) -> None:
    """Fill `chosen`. `scores` has a row for each case. An `epsilon` below 0 is automatic."""
    cases, values = np.arange(len(scores)), np.empty(scores.shape[1])
    for choice in range(len(chosen)):
        left, n = np.arange(len(values)), len(values)
        for turn in range(len(cases)):
            other = turn + int(generator.random() * (len(cases) - turn))
            cases[turn], cases[other] = cases[other], cases[turn]
            own, best = scores[cases[turn]], -np.inf
            for i in range(n):
                values[i], best = own[left[i]], max(best, own[left[i]])
            least, kept = best - (epsilon if epsilon >= 0 else _deviation(values[:n])), 0
            for i in range(n):
                left[kept] = left[i]
                kept += own[left[i]] >= least
            if (n := kept) == 1:
                break
        chosen[choice] = left[int(generator.random() * n)]


@kernel
def _deviation(values: np.ndarray) -> float:
    """Return the median absolute deviation."""
    return float(np.median(np.abs(values - np.median(values))))
