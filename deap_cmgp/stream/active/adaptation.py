"""What the active method does with labels: keep, doubt or drop old rows, and retrain if need be."""

from dataclasses import dataclass

import numpy as np

from deap_cmgp.stream.active.distances import squared_distances
from deap_cmgp.stream.active.novelty import radius
from deap_cmgp.stream.active.queries import Audit
from deap_cmgp.stream.learner import retrainAlways
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState

FORGOTTEN = 0.05  # A row whose trust falls below this leaves.
FAINTEST = 0.05  # Fading alone takes a row's weight no lower.
N_CONFIRMED = 10  # The most neighbours that one new label confirms.
SURE, MENDED, SURPRISED = 0.8, 0.6, 0.15  # Shares of the vote that went to the true class.
SAVED_RETRAININGS = 4
MAX_SUSPICION = 3.0


@dataclass
class RetrainingCredit:
    """What the labels so far have earned.

    Attributes:
        retrainings: How many more retrainings.
        labels: The labels since the learner last started afresh.
    """

    retrainings: float = SAVED_RETRAININGS
    labels: int = 0


def mergeByAgreement(
    state: StreamState,
    new: Examples,
    *,
    capacity: int = 2000,
    neighbours: int = 30,
    fade: float = 0.04,
) -> None:
    """Add new examples, and let them confirm or contradict the remembered rows around them.

    Nothing leaves for its age alone, so what was learned is still there when it recurs.

    Args:
        state: Its memory is updated. A confident mistake among familiar rows suggests that labels
            have changed, and raises the suspicion that `queryActive` audits by.
        new: The examples.
        capacity: Past this, redundant rows of the largest class leave. A larger first sample
            keeps its size.
        neighbours: The most rows that one new label can contradict.
        fade: Each mistake takes this share off every row's weight, so the newest rows count most
            while the model is wrong.
    """
    memory, support = state.memory, _support(state, new)
    if len(memory):
        squares = squared_distances(
            state.coordinates(state.encode(new.X)), state.memory_coordinates
        )
        k, twin = min(neighbours, 1 + len(memory) // 10), radius(state) / 3
        for label, vote, row in zip(new.y.tolist(), support.tolist(), squares, strict=True):
            _weigh_neighbours(memory, label, row, k, twin)
            if vote < 0.5:
                memory.weights = np.maximum(memory.weights * (1 - fade), FAINTEST * memory.trust)
        is_familiar = squares.min(axis=1) <= radius(state, "unusual") ** 2
        surprises = (support < SURPRISED) & is_familiar
        audit = state.part(Audit)
        audit.suspicion = min(audit.suspicion + int(surprises.sum()), MAX_SUSPICION)
    size = max(capacity, len(memory))
    state.remember(memory.trust >= FORGOTTEN, new)
    while (excess := len(state.memory) - size) > 0:
        state.remember(~_redundant(state, min(excess, 100)))


def _weigh_neighbours(
    memory: Examples, label: int, squares: np.ndarray, k: int, twin: float
) -> None:
    """Halve the trust in near rows of other classes, outwards until two rows agree."""
    near = np.flatnonzero(squares <= np.partition(squares, k - 1)[k - 1])
    near = near[np.argsort(squares[near], kind="stable")]
    agrees = memory.y[near] == label
    contradicted = near[~agrees & (np.cumsum(agrees * memory.trust[near]) < 2)]
    confirmed = near[agrees][:N_CONFIRMED]
    # Classes may overlap, but a row whose twin is contradicted again and again is out of date.
    doubts = np.where(squares[contradicted] <= twin**2, memory.trust[contradicted], 1) / 2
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


def retrainOnMistakes(
    state: StreamState, new: Examples, *, labels_each: int = 15, restart_after: int = 100
) -> bool:
    """After a mistake, refit the vote with `learner.adjust`; if that does not mend it, retrain.

    Retraining is rationed to once in `labels_each` labels, since on a noisy stream some mistakes
    cannot be mended. A new class is exempt, and so is a learner with no `adjust`.

    Args:
        state: Its learner is trained on its memory.
        new: The examples that have just come.
        labels_each: The labels that earn one retraining.
        restart_after: Rules that are mended again and again become hard to read. So after this
            many labels, a mistake makes a learner that has a `restart` begin afresh.
    """
    credit = state.part(RetrainingCredit)
    credit.retrainings = min(credit.retrainings + len(new) / labels_each, SAVED_RETRAININGS)
    credit.labels += len(new)
    support = _support(state, new)
    if support.min() > SURE:
        return False
    if credit.labels >= restart_after and support.min() < 0.5 and hasattr(state.learner, "restart"):
        credit.labels = 0
        state.learner.restart(state.memory_inputs, state.memory.y, state.memory.training_weights)
        return True
    if hasattr(state.learner, "adjust") and support.min() > 0:
        state.learner.adjust(state.memory_inputs, state.memory.y, state.memory.training_weights)
        if credit.retrainings < 1 or _support(state, new).min() > MENDED:
            return False
        credit.retrainings -= 1
    retrainAlways(state, new)
    return True


def _support(state: StreamState, examples: Examples) -> np.ndarray:
    """Return the share of the learner's vote that goes to each example's true class."""
    votes, _ = state.learner.vote(state.encode(examples.X))
    return np.sum(votes * (np.arange(votes.shape[1]) == examples.y[:, None]), axis=1)
