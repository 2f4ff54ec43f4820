"""What the thesis's detectors need of a learner, and the reference window that they make of it."""

from typing import Protocol

import numpy as np

from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState


class ArchivingLearner(Protocol):
    """What the thesis's detectors call, beside `vote`. Each needs only the methods that name it."""

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the archive's points, as `state.encode` gives rows, and their classes.

        Ent-PA and Bv-GP call it.
        """

    def archived_memberships(self) -> np.ndarray:
        """Return the winning membership on each archived point.

        Bv-GP calls it if the stream has an encoder, since the points are then no rows to vote on.
        """

    def memberships(self, X: np.ndarray) -> np.ndarray:
        """Return how far each member recognises each row: (members, rows). Bv-pattern calls it.

        Args:
            X: The rows, as they arrived.
        """


def archive_window(state: StreamState, *, fill: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the point archive as a reference window: encoded rows, and their classes."""
    learner: ArchivingLearner = state.learner
    X, y = learner.archived_points()
    if not (fill and len(extra := _top_up(state, y))):
        return X, y
    return np.concatenate([X, state.encode(extra.X)]), np.concatenate([y, extra.y])


def window_memberships(state: StreamState, *, fill: bool) -> np.ndarray:
    """Return the winning membership on each row of `archive_window`."""
    learner = state.learner
    X, y = learner.archived_points()
    extra = _top_up(state, y).X if fill else state.memory.X[:0]
    if state.encoder is None:
        return learner.vote(np.concatenate([X, extra]))[1]
    return np.append(learner.archived_memberships(), learner.vote(extra)[1] if len(extra) else ())


def _top_up(state: StreamState, archived: np.ndarray) -> Examples:
    """Return the examples that top each of the `archived` classes up to its share of a window.

    The thesis takes the archive to be as large as a window, but an easy task leaves it nearly
    empty.
    """
    classes, extra = np.unique(state.memory.y), []
    for label in classes:
        rows = np.flatnonzero(state.memory.y == label)
        lacking = np.clip(state.window // len(classes) - np.sum(archived == label), 0, len(rows))
        extra += rows[np.linspace(0, len(rows) - 1, lacking, dtype=int)].tolist()
    return state.memory[np.array(extra, int)]
