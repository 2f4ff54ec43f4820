"""The thesis's way of renewing the training set (its algorithm 1)."""

import random
from typing import Any

import numpy as np

from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState


def mergeByAge(state: StreamState, new: Examples, *, rng: Any = random) -> None:
    """Algorithm 1: each new example replaces an old one, drawn in proportion to its age.

    A training set of less than four windows grows to that size first, since one window would
    otherwise replace most of it.

    Args:
        state: Its memory is aged by 1, and renewed.
        new: Newly labelled examples.
        rng: Draws the examples that leave.
    """
    memory = state.memory
    memory.ages += 1
    room = max(0, 4 * state.window - len(memory))
    n_replaced = min(len(memory), max(0, len(new) - room))
    # Sorting by exponential draws over age is a roulette without replacement.
    draws = np.array([rng.expovariate(age) for age in memory.ages.tolist()])
    survivors = np.sort(np.argsort(draws)[n_replaced:])
    state.memory = memory[survivors] + new[-max(len(memory), 4 * state.window) :]
