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
    is_open = np.isfinite(logs[0, 0])
    memory, n = state.memory, len(is_open)
    counts = np.bincount(memory.y, minlength=n)[:n]
    means = np.bincount(memory.y, memory.weights, n)[:n] / np.maximum(counts, 1)
    if (shares := class_shares(state)) is None:
        by_class = 1 / (np.bincount(memory.y[-WINDOW:], minlength=n)[:n][is_open] + 1)
    else:
        by_class = shares[:n][is_open] / counts[is_open]
    places = {label: place for place, label in enumerate(is_open.nonzero()[0].tolist())}
    for own, label, weight in zip(
        logs.compress(is_open, 2), new.y.tolist(), new.weights, strict=True
    ):
        if label in places:
            state.say.learn(own, places[label], by_class, weight / means[label])
