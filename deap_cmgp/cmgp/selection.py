"""Any DEAP selector on one class's learners, who are often fewer than it expects."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from deap.tools.emo import assignCrowdingDist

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
