"""The labelled rows as voters: their vote, their say, and which of them are kept."""

from collections.abc import Sequence

import numpy as np

from deap_cmgp.compiled import bare_kernel, summing_inlined
from deap_cmgp.stream.geometry import WINDOW
from deap_cmgp.stream.learner import class_shares
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.settings import DEFAULTS
from deap_cmgp.stream.space import MAX_DISTANCE, nearness, pull
from deap_cmgp.stream.state import StreamState

# The examples vote once for each pair: the age in rows that doubles a distance, and the least blur.
SPANS = ((np.inf, 0.01), (1000, 0.01), (50, 0.15))
_AT_ONCE = 128  # Rows, so that their table of distances stays small.
_CANDIDATES = 20  # Old rows that are looked at for each one that leaves.


class NearestExamples:
    """The vote of some remembered rows, counted once for each of `spans`.

    An example's pull on a row is `weight / ((distance + blur) * (1 + age / span)) ** 8`. Each
    class's weights are scaled so that a class gains nothing from having more examples.

    Args:
        state: Its memory votes, at the distances of its space.
        weights: How much each remembered row counts. With 0, it does not vote.
        spans: A `(span, blur)` pair for each way of counting. Two random examples lie 1 apart.
            Where the classes overlap, the space's larger `blur` is taken, so that more rows count.
    """

    def __init__(
        self, state: StreamState, weights: np.ndarray, *, spans: Sequence[Sequence[float]] = SPANS
    ) -> None:
        memory, self._space, self._points = state.memory, state.space, state.memory_coordinates
        self._order = np.argsort(memory.y.astype(np.int16), kind="stable")  # Class after class.
        self._ends = memory.y.take(self._order).searchsorted(np.arange(memory.y.max() + 2))
        # Ages are counted up to the last label, so that the vote stays as it is until the next.
        arrivals = memory.arrivals[weights > 0]
        ages = np.maximum((last := arrivals.max()) - memory.times, 0)[self._order]
        weights = weights[self._order]
        age_spans, blurs = np.array(spans, float).T
        # Where labels come in batches, the last few must not speak for all the rows until the next.
        age_spans = np.maximum(age_spans, last - arrivals[arrivals < last].max(initial=0))
        self._blurs = np.maximum(blurs, self._space.blur)
        self._weights = np.empty((len(age_spans), len(memory)), np.float32)
        _weigh(weights / weights.max(), ages, age_spans, self._ends, self._weights)
        if (shares := class_shares(state)) is not None:
            self._weights *= np.maximum(shares / shares.max(), 1e-9)[memory.y[self._order]]

    def vote(self, X: np.ndarray) -> np.ndarray:
        """Return each class's share of the pulls, of shape (rows, spans, classes).

        Args:
            X: The rows, as they arrived.
        """
        shares = np.empty((len(X), len(self._blurs), len(self._ends) - 1))
        spare = np.empty(len(self._order), np.float32)
        for first in range(0, len(X), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            voters = self._order, self._ends, self._weights, self._blurs
            _count(self._distances(X[part]), *voters, spare, shares[part])
        return shares

    def pulls(self, x: np.ndarray) -> np.ndarray:
        """Return each remembered row's pull on one row, of shape (spans, remembered rows).

        Args:
            x: The row, as it arrived.
        """
        weights = self._weights[:, self._order.argsort()].astype(float)
        return weights * nearness(self._distances(x[None]), self._blurs[:, None])

    def _distances(self, X: np.ndarray) -> np.ndarray:
        return self._space.weighted_distances(self._space.coordinates(X), self._points)


@bare_kernel
def _weigh(
    own: np.ndarray, ages: np.ndarray, spans: np.ndarray, ends: np.ndarray, weights: np.ndarray
) -> None:
    """Set the part of each pull that does not depend on the row."""
    for k in range(len(spans)):
        for label in range(len(ends) - 1):
            some = slice(ends[label], ends[label + 1])
            _weigh_class(own[some], ages[some], spans[k], weights[k, some])


@summing_inlined
def _weigh_class(own: np.ndarray, ages: np.ndarray, span: float, weights: np.ndarray) -> None:
    total, mass, voters, rate = 1e-30, 0.0, 0, 1 / span  # Dividing is the slow part.
    for j in range(len(own)):
        total += own[j] * (1 / (1 + ages[j] * rate)) ** 2
        mass, voters = mass + own[j], voters + (own[j] > 0)
    total += mass / max(voters, 1)  # So that a class whose examples are all old does not gain.
    for j in range(len(own)):
        # Smaller numbers would leave single precision's fast range.
        fading = max(nearness(ages[j] * rate, 1.0), 1e-18)
        weights[j] = own[j] * fading * (1 / total)


@bare_kernel
def _count(
    distances: np.ndarray,
    order: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    blurs: np.ndarray,
    spare: np.ndarray,
    shares: np.ndarray,
) -> None:
    for i in range(len(shares)):
        for j in range(len(order)):
            spare[j] = min(distances[i, np.uint64(order[j])], MAX_DISTANCE)
        for k in range(len(blurs)):
            total = 0.0
            for label in range(len(ends) - 1):
                some = slice(ends[label], ends[label + 1])
                shares[i, k, label] = pull(spare[some], np.float32(blurs[k]), weights[k, some])
                total += shares[i, k, label]
            for label in range(len(ends) - 1):
                shares[i, k, label] /= total


def weighByLabels(state: StreamState, new: Examples, logs: np.ndarray) -> None:
    """Update the voters' say with each new label. Rows and classes count as in training.

    Args:
        state: Its `say` is updated.
        new: The labelled rows. One of a class that had no example says nothing about any voter.
        logs: Each voter's log share on each of them, as in `Vote`.
    """
    assert state.say
    memory, n = state.memory, logs.shape[2]
    counts = np.maximum(np.bincount(memory.y, minlength=n)[:n], 1)
    mean_weights = np.bincount(memory.y, memory.weights, n)[:n] / counts
    if (shares := class_shares(state)) is None:  # The classes count equally.
        by_class = 1 / (np.bincount(memory.y[-WINDOW:], minlength=n)[:n] + 1)
    else:
        by_class = shares[:n] / counts
    for of_row, label, weight in zip(logs, new.y.tolist(), new.weights.tolist(), strict=True):
        if label < n and np.isfinite(of_row[0, label]):
            state.say.learn(of_row, label, by_class, weight / mean_weights[label])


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
    # Only a few go at a time, since another class may then be the largest.
    n = min(excess, 100, max(1, len(members) // _CANDIDATES))
    oldest = members[: _CANDIDATES * n]  # Comparing all pairs for each label would be slow.
    distances = state.space.distances(points.take(oldest, 1), points.take(members, 1))
    distances[:, : len(oldest)][np.tri(len(oldest), dtype=bool)] = np.inf  # Not newer.
    worth = distances.min(axis=1) * memory.weights[oldest]
    marked = np.zeros(len(memory), bool)
    marked[oldest[worth.argsort(kind="stable")[:n]]] = True
    return marked
