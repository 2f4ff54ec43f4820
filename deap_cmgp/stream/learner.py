"""The operators through which the ready-made stream methods reach a learner."""

from contextlib import nullcontext
from typing import Protocol

import numpy as np

from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState


class Learner(Protocol):
    """What the operators here expect of `state.learner`. Register your own for anything else."""

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership.

        Args:
            X: The rows.
        """

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Go on learning, from a training set that has changed.

        Args:
            X: The rows.
            y: Their classes.
            weights: How much each row counts.
        """

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and classes in the point archive. Only Ent-PA and Bv-GP call it."""


def archive_window(state: StreamState, *, fill: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the point archive as a reference window.

    The thesis takes the archive to be as large as a window, but an easy task leaves it nearly
    empty. With `fill`, each class is topped up to its share of a window from the training set.
    """
    X, y = state.learner.archived_points()
    if not fill:
        return X, y
    memory, classes, extra = state.memory, np.unique(state.memory.y), []
    for label in classes:
        rows = np.flatnonzero(memory.y == label)
        lacking = np.clip(state.window // len(classes) - np.sum(y == label), 0, len(rows))
        extra += rows[np.linspace(0, len(rows) - 1, lacking, dtype=int)].tolist()
    return np.concatenate([X, state.memory_inputs[extra]]), np.concatenate([y, memory.y[extra]])


def classifyByVote(learner: Learner, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the learner's vote.

    Args:
        learner: A `Learner`.
        inputs: Rows as the learner reads them.
    """
    return learner.vote(inputs)


def retrainAlways(state: StreamState, new: Examples) -> None:
    """Retrain on the whole training set, whenever labels arrive.

    Args:
        state: If its learner `starts_afresh`, no old scale binds it, and the encoder is renewed.
        new: Not used.
    """
    memory = state.memory
    train(state, memory.X, memory.y, memory.training_weights)


def train(state: StreamState, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
    """Retrain the learner on rows as they arrived."""
    with state.new_encoding() if getattr(state.learner, "starts_afresh", False) else nullcontext():
        state.learner.retrain(state.encode(X), y, weights)


def class_shares(state: StreamState) -> np.ndarray | None:
    """Return how much each remembered class counts for the learner, or None if they are equal.

    The examples count them likewise, so that they do not undo the user's `class_weight`.
    """
    if (weights := getattr(state.learner, "class_weights", None)) is None:
        return None
    totals = np.bincount(state.memory.y, state.memory.training_weights)
    return totals * weights[: len(totals)]


def detectNothing(state: StreamState) -> None:
    """Never raise an alarm.

    Args:
        state: The stream's state.
    """


def widened(votes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return `votes` with a column of 0 for each class that the learner has not met."""
    lacking = n_classes - votes.shape[1]
    return np.pad(votes, ((0, 0), (0, lacking))) if lacking > 0 else votes
