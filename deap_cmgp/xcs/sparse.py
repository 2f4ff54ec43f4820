"""Matching on a wide table, where a supervised rule has conditions on only a few of the inputs."""

import numpy as np

from deap_cmgp.compiled import kernel
from deap_cmgp.xcs.population import USED, Rules
from deap_cmgp.xcs.steps import match_set

WIDE = 200  # From this many inputs, lists are quicker than testing every input of every rule.
MANY = 50  # Fewer rows than this do not repay making the lists.
LISTED = 32  # The most conditions in a list. A rule that has more is also tested in full.
_CONDITION = np.dtype([("input", "u4"), ("low", "f4"), ("high", "f4")])
UNLISTED = -1

Lists = tuple[np.ndarray, np.ndarray]
"""For each slot: how many conditions its rule has, or `UNLISTED`; and the first of them."""


def empty_lists(rules: Rules, is_supervised: bool, n_rows: int) -> Lists:
    """Return lists that `matching` fills as it needs them. They have no slots if they won't pay."""
    _, n_inputs, n_slots = rules.bounds.shape
    n_slots *= is_supervised and n_inputs >= WIDE and n_rows >= MANY
    return np.full(n_slots, UNLISTED), np.empty((n_slots, LISTED), _CONDITION)


@kernel
def matching(rules: Rules, lists: Lists, x: np.ndarray) -> np.ndarray:
    """Return `match_set(rules, x)`. A slot whose rule has changed must be marked `UNLISTED`."""
    (sizes, conditions), n = lists, rules.counts[USED]
    if not len(sizes):
        return match_set(rules, x)
    slots, found = np.empty(n, np.int64), 0
    for i in range(n):
        if sizes[i] == UNLISTED:
            sizes[i] = _list(rules.bounds, i, conditions)
        holds = True
        for k in range(min(sizes[i], LISTED)):
            condition = conditions[i, k]
            holds &= (condition.low <= x[condition.input]) & (x[condition.input] <= condition.high)
        for j in range(len(x) if sizes[i] > LISTED and holds else 0):
            holds &= rules.bounds[0, j, i] <= x[j] <= rules.bounds[1, j, i]
        slots[found], found = i, found + holds
    return slots[:found]


@kernel
def _list(bounds: np.ndarray, slot: int, conditions: np.ndarray) -> int:
    n = 0
    for j in range(bounds.shape[1]):
        low, high = bounds[0, j, slot], bounds[1, j, slot]
        if low > 0 or high < 1:
            if n < LISTED:
                condition = conditions[slot, n]
                condition.input, condition.low, condition.high = j, low, high
            n += 1
    return n
