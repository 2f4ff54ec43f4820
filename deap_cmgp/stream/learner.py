"""The operators through which the ready-made stream methods reach a learner."""

from contextlib import nullcontext
from typing import Protocol

import numpy as np

from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.shares import class_totals
from deap_cmgp.stream.state import StreamState


class Learner(Protocol):
    """What the ready-made operators expect of `state.learner`. It takes rows as they arrived."""

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership.

        Args:
            X: Cells as numbers, of shape (rows, columns).
        """

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """Go on learning, from a training set that has changed.

        Args:
            X: Cells as numbers, of shape (rows, columns).
            y: Their classes.
            weights: How much each row counts.

        Returns:
            How much each class counted, with 0 for one that it left out; or None if equally.
        """


def classifyByVote(learner: Learner, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the learner's vote.

    Args:
        learner: A `Learner`.
        X: The rows, as they arrived.
    """
    return learner.vote(X)


def retrainAlways(state: StreamState, new: Examples) -> None:
    """Retrain on the whole training set, whenever labels arrive.

    Args:
        state: Its learner is trained on its memory.
        new: The examples that have just come. They are in `state.memory` already.
    """
    memory = state.memory
    train(state, memory.X, memory.y, memory.training_weights)


def train(state: StreamState, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
    """Retrain the learner on rows as they arrived."""
    with state.new_encoding() if state.renews_encoder else nullcontext():
        state.shares.counted = state.learner.retrain(X, y, weights)


def class_shares(state: StreamState) -> np.ndarray | None:
    """Return how much each remembered class counts for the learner, or None if they are equal.

    The examples count them likewise, so that they do not undo the user's `class_weight`.
    """
    if state.class_weights is None:
        return None
    return class_totals(state.memory.y, state.memory.training_weights, state.class_weights)


def detectNothing(state: StreamState) -> None:
    """Never raise an alarm.

    Args:
        state: Not read.
    """


def pad_classes(votes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return `votes` with a column of 0 for each class that the learner has not met."""
    lacking = n_classes - votes.shape[1]
    return np.pad(votes, ((0, 0), (0, lacking))) if lacking > 0 else votes
