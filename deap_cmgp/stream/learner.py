"""The operators through which the ready-made stream methods reach a learner."""

from typing import Protocol

import numpy as np

from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState


class Learner(Protocol):
    """What the operators here expect of `state.learner`. Register your own for anything else."""

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership."""

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Go on learning, from a training set that has changed."""


def classifyByVote(learner: Learner, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the learner's vote."""
    return learner.vote(inputs)


def retrainAlways(state: StreamState, new: Examples) -> None:
    """Retrain on the whole training set, whenever labels arrive."""
    memory = state.memory
    state.learner.retrain(state.encode(memory.X), memory.y, memory.weights)


def detectNothing(state: StreamState) -> None:
    """Never raise an alarm."""
