"""Which labelled rows the active method keeps."""

import numpy as np

from deap_cmgp.stream.active.settings import DEFAULTS
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState

_CHOICE = 20  # Old rows that are looked at for each one that leaves.


def mergeUpToCapacity(
    state: StreamState, new: Examples, *, capacity: int = DEFAULTS.capacity
) -> None:
    """Add new examples. Once the memory is full, old rows that newer ones repeat make room.

    Args:
        state: Its memory is updated.
        new: The examples.
        capacity: The most rows. A larger first sample keeps its size.
    """
    state.remember(np.ones(len(state.memory), bool), new)
    n_held = int(np.count_nonzero(state.memory.held_out))
    if len(state.memory) > (most := max(capacity, state.first_size, 2 * n_held)):
        most -= most // 100  # Freeing a hundredth is quicker than a row for each label.
        while (excess := len(state.memory) - most) > 0:
            state.remember(~_redundant(state, excess))


def _redundant(state: StreamState, excess: int) -> np.ndarray:
    """Mark up to `excess` rows of the largest class: old ones that are close to a newer row."""
    memory, points = state.memory, state.memory_coordinates
    largest = np.bincount(memory.y[~memory.held_out]).argmax()
    members = np.flatnonzero((memory.y == largest) & ~memory.held_out)
    n = min(excess, 100, max(1, len(members) // _CHOICE))  # Then another class may be the largest.
    oldest = members[: _CHOICE * n]  # Comparing all pairs for each label would be slow.
    distances = state.space.distances(points.take(oldest, 1), points.take(members, 1))
    distances[:, : len(oldest)][np.tri(len(oldest), dtype=bool)] = np.inf  # Not newer.
    worth = distances.min(axis=1) * memory.weights[oldest]
    marked = np.zeros(len(memory), bool)
    marked[oldest[worth.argsort(kind="stable")[:n]]] = True
    return marked
