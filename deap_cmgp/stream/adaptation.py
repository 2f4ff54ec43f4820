"""What the active method does with labels: keep, doubt or drop old rows, and retrain if need be."""

import numpy as np

from deap_cmgp.stream.distances import squared_distances
from deap_cmgp.stream.learner import retrainAlways
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState

FORGOTTEN = 0.03  # A row whose weight falls below this leaves.
LABELS_PER_RETRAINING = 30
SAVED_RETRAININGS = 4


def mergeByAgreement(
    state: StreamState,
    new: Examples,
    *,
    capacity: int = 2000,
    neighbours: int = 30,
    doubt: float = 0.5,
    fade: float = 0.03,
    floor: float = 0.05,
    restore: int = 10,
    stop: float = 1.0,
) -> None:
    """Add new examples, and halve the weight of the nearby ones that they contradict.

    Doubt spreads outwards from a new example until it meets one that agrees, whose weight is
    restored. Nothing is forgotten for its age alone, so what was learned is there when it recurs.
    """
    memory = state.memory
    predicted = state.learner.vote(state.encode(new.X))[0].argmax(axis=1)
    distances = squared_distances(state.place(state.encode(new.X)), state.memory_places)
    for label, guess, row in zip(new.y.tolist(), predicted.tolist(), distances, strict=True):
        k = min(neighbours, len(row)) - 1
        near = np.flatnonzero(row <= np.partition(row, k)[k])
        near = near[np.argsort(row[near], kind="stable")]
        agrees = memory.y[near] == label
        reach = np.cumsum(agrees * memory.weights[near]) < stop
        memory.weights[near[reach & ~agrees]] *= doubt
        first = near[agrees][:restore]
        memory.weights[first] = np.minimum(1, 2 * memory.weights[first])
        if guess != label and fade:
            memory.weights = np.where(memory.weights > floor, np.maximum(memory.weights * (1 - fade), floor), memory.weights)
    memory.ages += 1
    size = max(capacity, len(memory))
    state.memory = memory[memory.weights >= FORGOTTEN] + new
    while (excess := len(state.memory) - size) > 0:
        state.memory = state.memory[~_redundant(state, min(excess, 100))]


def _redundant(state: StreamState, n: int) -> np.ndarray:
    """Mark up to `n` rows of the largest class: of its oldest, those closest to a newer row."""
    memory, places = state.memory, state.memory_places
    members = np.flatnonzero(memory.y == np.bincount(memory.y).argmax())
    oldest = members[: 20 * n]
    distances = squared_distances(places[oldest], places[members])
    distances[oldest[:, None] >= members] = np.inf
    marked = np.zeros(len(memory), bool)
    marked[oldest[np.argsort(distances.min(axis=1) * memory.weights[oldest], kind="stable")[:n]]] = True
    return marked


def retrainOnMistakes(state: StreamState, new: Examples, *, per: int = LABELS_PER_RETRAINING) -> bool:
    """After a mistake, refit the vote; if that does not mend it, retrain.

    Retraining is rationed to one for every dozen labels, since on a noisy stream some mistakes
    cannot be mended. A learner with no `adjust` is retrained on every mistake.
    """
    notes = state.notes.setdefault("retraining", {"credit": SAVED_RETRAININGS})
    notes["credit"] = min(notes["credit"] + len(new) / per, SAVED_RETRAININGS)
    learner, inputs = state.learner, state.encode(new.X)

    def support() -> np.ndarray:
        """Return the vote for each new example's true class."""
        votes = learner.vote(inputs)[0]
        return np.sum(votes * (np.arange(votes.shape[1]) == new.y[:, None]), axis=1)

    before = support()
    if (before > 0.8).all():
        return False
    state.notes["suspicion"] = min(state.notes.get("suspicion", 0.0) + np.sum(before < 0.15).item(), 6.0)
    if hasattr(learner, "adjust") and (before > 0).all():
        learner.adjust(state.memory_inputs, state.memory.y, state.memory.weights)
        if (support() > 0.6).all() or notes["credit"] < 1:
            return False
        notes["credit"] -= 1
    retrainAlways(state, new)
    return True
