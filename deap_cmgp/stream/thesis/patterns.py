"""Bv-pattern: the thesis's idea, but watching which programs recognise a row, not how well."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.thesis.ttest import CONFIDENCE, t_test

# A row is compared with its nearest training row, which shows a new kind soonest. It is also
# compared with this share of them, so that alarms go on until the kind has enough labelled rows.
NEIGHBOURS = 0.1
PROBES = 1000  # The most training rows that are compared with the others.


@dataclass
class PatternReference:
    """What Bv-pattern remembers."""

    trainings: int = -1  # The training after which the rest was measured.
    since: int = 0  # The row from which the next window is counted.
    # For each training row, which programs recognise it.
    patterns: np.ndarray = field(default_factory=lambda: np.empty((0, 0), bool))
    # From each training row's pattern to the nearest other's, and to many.
    distances: np.ndarray = field(default_factory=lambda: np.empty((2, 0)))


def detectPattern(state: StreamState, *, confidence: float = CONFIDENCE) -> Alarm | None:
    """Test whether the newest window's patterns are further from the training set's than usual.

    A row's pattern says which programs recognise it, with a membership over a half. The distance
    between two patterns is the number of programs on which they differ.

    Args:
        state: Its learner must have `memberships`.
        confidence: It fires when either one-sided p-value is below half of `1 - confidence`.
    """
    reference = state.part(PatternReference)
    if reference.trainings != state.trainings:
        reference.trainings, reference.since = state.trainings, state.trained_at
        reference.patterns = patterns = _patterns(state, state.memory.X)
        probes = patterns[:: 1 + (len(patterns) - 1) // PROBES]
        reference.distances = _neighbour_distances(hamming(probes, patterns), skip=1)
    if state.seen - reference.since < state.window:
        return None
    newest = _patterns(state, state.history.last(state.window).X)
    if newest.shape[1] != reference.patterns.shape[1]:  # The team was chosen again.
        reference.trainings = -1
        return None
    distances = _neighbour_distances(hamming(newest, reference.patterns), skip=0)
    scales = zip(reference.distances, distances, strict=True)
    chances = [t_test(old, new) / 2 for old, new in scales if new.mean() > old.mean()]
    if len(distances) * min(chances, default=1) >= 1 - confidence:
        return None
    reference.since = state.seen
    return state.alarm("pattern")


def hamming(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return in how many places each of some rows of bits differs from each of the others."""
    a, b = some.astype(float), others.astype(float)
    return a @ (1 - b).T + (1 - a) @ b.T


def _neighbour_distances(distances: np.ndarray, skip: int) -> np.ndarray:
    """Return each row's distance to the nearest row, and its mean to many, after `skip` rows."""
    nearest = np.sort(distances, axis=1)[:, skip : skip + 1 + int(NEIGHBOURS * distances.shape[1])]
    return np.array([nearest[:, 0], nearest.mean(axis=1)])


def _patterns(state: StreamState, X: np.ndarray) -> np.ndarray:
    return state.learner.memberships(X).T > 0.5
