"""Giving more say to the voters that foretell the labels."""

import numpy as np

from deap_cmgp.stream.geometry import WINDOW
from deap_cmgp.stream.learner import class_shares
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState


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
    means = np.bincount(memory.y, memory.weights, n)[:n] / counts
    if (shares := class_shares(state)) is None:
        by_class = 1 / (np.bincount(memory.y[-WINDOW:], minlength=n)[:n] + 1)
    else:
        by_class = shares[:n] / counts
    for own, label, weight in zip(logs, new.y.tolist(), new.weights.tolist(), strict=True):
        if label < n and np.isfinite(own[0, label]):
            state.say.learn(own, label, by_class, weight / means[label])
