"""Which remembered labels still count. Forgetting costs a steady stream, so it needs evidence."""

import numpy as np

from deap_cmgp.stream.active.distances import squared_distances
from deap_cmgp.stream.active.drift import ErrorRuns
from deap_cmgp.stream.active.novelty import radius
from deap_cmgp.stream.active.queries import Audit
from deap_cmgp.stream.learner import errors
from deap_cmgp.stream.memory import NO_ROW, Examples
from deap_cmgp.stream.state import StreamState

FORGOTTEN = 0.05  # A row whose trust falls below this leaves.
FAINTEST = 0.05  # Fading alone takes a row's weight no lower.
RECOVERY = 200  # Roughly how many labels it takes a faded weight to return, once drift has ended.
N_CONFIRMED = 10  # The most neighbours that one new label confirms.
SURPRISING = 0.85  # The share of the vote that missed the true class.
MAX_SUSPICION = 3.0


def mergeByAgreement(
    state: StreamState,
    new: Examples,
    *,
    capacity: int = 2000,
    neighbours: int = 30,
    fade: float = 0.04,
) -> None:
    """Add new examples, and let them confirm or contradict the remembered rows around them.

    A label contradicts its neighbours only while the learner's errors show drift, if it is a
    confident mistake among familiar rows, or if most of them are already in doubt. A new class
    contradicts nothing. Nothing leaves for its age alone, so what recurs is still known.

    Args:
        state: Its memory is updated. A confident mistake among familiar rows suggests that labels
            have changed, and raises the suspicion that `queryActive` audits by.
        new: The examples.
        capacity: Past this, redundant rows of the largest class leave. A larger first sample
            keeps its size.
        neighbours: The most rows that one new label can contradict.
        fade: During drift, each mistake takes this share off every earlier row's weight.
    """
    n_old, runs = len(state.memory), state.part(ErrorRuns)
    new_errors, is_known = errors(state, new), np.isin(new.y, state.memory.y)
    missed = new_errors[np.arange(len(new)), new.y]
    state.remember(np.ones(n_old, bool), new)
    coordinates, unusual, surprises = state.memory_coordinates, radius(state, "unusual"), 0
    k, twin = min(neighbours, 1 + n_old // 10), radius(state) / 3
    for i, label in enumerate(new.y.tolist()):
        if new.rows[i] != NO_ROW:  # A row without a number has no place in time.
            runs.add(new_errors[i])
        earlier = state.memory[: n_old + i]
        # One row at a time, so that memory does not grow with the square of a batch.
        (squares,) = squared_distances(coordinates[[n_old + i]], coordinates)
        is_familiar = squares[:n_old].min(initial=np.inf) <= unusual**2
        is_surprise = bool(missed[i] > SURPRISING and is_familiar and is_known[i])
        surprises += is_surprise
        near = _neighbours(squares[: n_old + i], k)
        # Where most rows are already in doubt, a change has begun, and must be seen through.
        is_disputed = 2 * np.sum(earlier.trust[near[:k]] < 1) > k
        may_doubt = is_known[i] and (is_surprise or is_disputed or runs.shows_drift)
        _weigh_neighbours(earlier, label, near, squares <= twin**2, may_doubt)
        if not runs.shows_drift:
            earlier.weights += (earlier.trust - earlier.weights) / RECOVERY
        elif missed[i] > 0.5:
            earlier.weights[:] = np.maximum(earlier.weights * (1 - fade), FAINTEST * earlier.trust)
    audit = state.part(Audit)
    audit.suspicion = min(audit.suspicion + surprises, MAX_SUSPICION)
    if not (is_trusted := state.memory.trust >= FORGOTTEN).all():
        state.remember(is_trusted)
    while (excess := len(state.memory) - max(capacity, n_old)) > 0:
        state.remember(~_redundant(state, min(excess, 100)))


def _neighbours(squares: np.ndarray, k: int) -> np.ndarray:
    """Return the positions of the `k` nearest rows and any that tie, the nearest first."""
    if not len(squares):
        return np.zeros(0, int)
    near = np.flatnonzero(squares <= np.partition(squares, k - 1)[k - 1])
    return near[np.argsort(squares[near], kind="stable")]


def _weigh_neighbours(
    memory: Examples, label: int, near: np.ndarray, is_twin: np.ndarray, may_doubt: bool
) -> None:
    """Halve the trust in near rows of other classes, outwards until two rows agree."""
    agrees = memory.y[near] == label
    contradicted = near[~agrees & (np.cumsum(agrees * memory.trust[near]) < 2) & may_doubt]
    confirmed = near[agrees][:N_CONFIRMED]
    # Classes may overlap, but a row whose twin is contradicted again and again is out of date.
    doubts = np.where(is_twin[contradicted], memory.trust[contradicted], 1) / 2
    for values in (memory.trust, memory.weights):
        values[contradicted] *= doubts
        values[confirmed] = np.minimum(1, 2 * values[confirmed])


def _redundant(state: StreamState, n: int) -> np.ndarray:
    """Mark up to `n` rows of the largest class: of its oldest, those closest to a newer row."""
    memory, coordinates = state.memory, state.memory_coordinates
    members = np.flatnonzero(memory.y == np.bincount(memory.y).argmax())
    oldest = members[: 20 * n]
    squares = squared_distances(coordinates[oldest], coordinates[members])
    squares[oldest[:, None] >= members] = np.inf
    worth = squares.min(axis=1) * memory.training_weights[oldest]
    return np.isin(np.arange(len(memory)), oldest[np.argsort(worth, kind="stable")[:n]])
