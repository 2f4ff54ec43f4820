"""Which remembered labels still count. Forgetting costs a steady stream, so it needs evidence."""

from dataclasses import dataclass
from math import comb

import numpy as np

from deap_cmgp.stream.active.drift import Drift
from deap_cmgp.stream.active.settings import DEFAULTS, LATEST
from deap_cmgp.stream.learner import plain_votes
from deap_cmgp.stream.memory import NO_ROW, Examples
from deap_cmgp.stream.state import StreamState

FAINTEST = 0.01  # Fading takes a weight no lower, and a row that is trusted less than this leaves.
USUAL_OVERLAP = 1 / 3
# A full memory frees this share at once, which is quicker than a row for each label.
CLEARED = 0.01


@dataclass
class Overlap:
    """How far the classes overlap, whichever learner is used.

    Attributes:
        share: The share of the latest familiar labels whose nearest row was of another class.
    """

    share: float = USUAL_OVERLAP


def mergeByAgreement(
    state: StreamState,
    new: Examples,
    *,
    capacity: int = DEFAULTS.capacity,
    fade: float = DEFAULTS.fade,
    coincidence: float = DEFAULTS.coincidence,
) -> None:
    """Add new examples, and forget only what they give evidence against.

    While the labels show drift, each one that its nearest remembered row disagrees with fades all
    earlier rows; at other times their weights slowly come back. Where three newer labels agree
    among older rows that all differ, those rows lose trust. A new class contradicts nothing.

    Args:
        state: Its memory is updated.
        new: The examples.
        capacity: Past this, redundant rows of the largest class leave. A larger first sample
            keeps its size.
        fade: The share of their weight that earlier rows lose to such a label.
        coincidence: Newer labels overrule older ones if chance would give their order less often
            than this.
    """
    n_old, drift, overlap = len(state.memory), state.part(Drift), state.part(Overlap)
    votes = plain_votes(state, new)
    is_known = np.bincount(state.memory.y, minlength=votes.shape[1])[new.y] > 0
    state.remember(np.ones(n_old, bool), new)
    points = state.memory_coordinates
    for i, label in enumerate(new.y.tolist()):
        earlier = state.memory[: n_old + i]
        earlier.ages += 1
        if not is_known[i]:
            continue
        # One row at a time, so that memory does not grow with the square of a batch.
        distances = state.space.distances(points[:, n_old + i, None], points)[0, : n_old + i]
        is_unexpected = bool(earlier.y[nearest := distances.argmin()] != label)
        if distances[nearest] <= 1:  # A novel row says nothing about overlap.
            overlap.share += (is_unexpected - overlap.share) / LATEST
        if new.rows[i] != NO_ROW:  # A row without a number has no place in time.
            drift.add(votes[i], label, int(new.rows[i]))
            if not drift.is_shown:
                earlier.weights += (earlier.trust - earlier.weights) / capacity
            elif is_unexpected:
                faded = earlier.weights * (1 - fade)
                earlier.weights[:] = np.maximum(faded, FAINTEST * earlier.trust)
        _weigh_neighbours(earlier, label, distances, coincidence)
    if not (is_trusted := state.memory.trust >= FAINTEST).all():
        state.remember(is_trusted)
    n_held = int(np.count_nonzero(state.memory.held_out))
    if len(state.memory) > (most := max(capacity, n_old, 2 * n_held)):
        most -= int(CLEARED * capacity) * (most == capacity)
        while (excess := len(state.memory) - most) > 0:
            state.remember(~_redundant(state, excess))


def _weigh_neighbours(
    memory: Examples, label: int, distances: np.ndarray, coincidence: float
) -> None:
    """Confirm the two nearest rows of the label's class, and perhaps doubt those that are nearer.

    If nothing has changed, the order in which neighbours came says nothing about their classes.
    So the three that agree are the newest of `n + 3` only once in `comb(n + 3, 3)` times.
    """
    agreeing = distances.compress(memory.y == label)
    agreeing.partition(second := min(1, len(agreeing) - 1))
    (near,) = (distances <= (reach := agreeing[second])).nonzero()
    agrees = memory.y[near] == label
    witnesses, others = near[agrees][-2:], near[~agrees]
    is_overruled = (
        len(witnesses) == 2
        and reach <= 1
        and comb(len(others) + 3, 3) * coincidence > 1
        and memory.ages[witnesses].max() < memory.ages[others].min()
    )
    for values in (memory.trust, memory.weights):
        if is_overruled:
            values[others] /= 2
        values[witnesses] = np.minimum(1, 2 * values[witnesses])


def _redundant(state: StreamState, excess: int) -> np.ndarray:
    """Mark up to `excess` rows of the largest class: old ones that are close to a newer row."""
    memory, points = state.memory, state.memory_coordinates
    largest = np.bincount(memory.y[~memory.held_out]).argmax()
    members = np.flatnonzero((memory.y == largest) & ~memory.held_out)
    n = min(excess, 100, max(1, len(members) // 20))  # Then another class may be the largest.
    oldest = members[: 20 * n]  # Comparing all pairs for each label would be slow.
    distances = state.space.distances(points.take(oldest, 1), points.take(members, 1))
    distances[oldest[:, None] >= members] = np.inf
    worth = distances.min(axis=1) * memory.training_weights[oldest]
    marked = np.zeros(len(memory), bool)
    marked[oldest[worth.argsort(kind="stable")[:n]]] = True
    return marked
