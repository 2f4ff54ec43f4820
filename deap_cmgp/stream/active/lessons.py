"""What the learner is trained on when it catches up with the whole model."""

from typing import Any

import numpy as np
from deap import base

from deap_cmgp.stream.active.settings import DEFAULTS
from deap_cmgp.stream.geometry import RECENT, WINDOW
from deap_cmgp.stream.learner import train
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.space import CLEAR
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.vote import vote


def catch_up(
    state: StreamState, toolbox: base.Toolbox, examples: Examples, recent: np.ndarray, rng: Any
) -> None:
    """Retrain the learner on the `examples` that still apply, and on the `recent` rows.

    Those rows have no labels, so they take the whole model's answers, where it is sure of them.
    """
    examples, answers = examples[examples.training_weights > 0], examples[:0]
    if state.say and len(recent):
        whole = vote(recent, toolbox, state).whole
        answers = Examples.of(recent, whole.argmax(axis=1))
        answers = answers[whole.max(axis=1) > (1 + DEFAULTS.margin) / 2]
        answers.weights[:] = np.median(examples.weights)
        # A class that has left the stream keeps all its examples, and so its rules.
        at_hand = np.union1d(answers.y, examples.y[examples.times >= state.seen - WINDOW])
        is_kept = _since_moving(state, examples, recent[-WINDOW:])
        records = state.say.records
        # If the examples foretell the labels best when their age counts, the stream is drifting.
        if any(record > records[1] + CLEAR for record in records[2:]):
            is_kept &= _drawn_by_age(examples, rng)
        examples = examples[is_kept | ~np.isin(examples.y, at_hand)]
    examples += answers
    train(state, examples.X, examples.y, examples.weights)


def _since_moving(state: StreamState, examples: Examples, recent: np.ndarray) -> np.ndarray:
    """Mark the examples since the whole stream moved, as on a change of units; or else all.

    It has moved if three in four of the recent rows are unfamiliar to all the earlier examples. A
    flood of one class is no move, and a class that has not come since keeps its examples.
    """
    space = state.space
    distances = space.distances(space.coordinates(recent), space.coordinates(examples.X))
    familiar = np.mean(np.minimum.accumulate(distances, axis=1) <= 1, axis=0)
    is_later = (familiar >= 0.25) & (examples.arrivals > 0)
    if (familiar[~is_later] >= 0.25).any() or len(classes := np.unique(examples.y[is_later])) < 2:
        return np.ones(len(examples), bool)
    return is_later | ~np.isin(examples.y, classes)


def _drawn_by_age(examples: Examples, rng: Any) -> np.ndarray:
    """Mark each class's newest examples, and ever fewer of its older ones."""
    newest, times = np.zeros(examples.y.max() + 1), examples.times
    np.maximum.at(newest, examples.y, times)
    chances = (1 + (newest[examples.y] - times) / RECENT) ** -2
    return np.array([rng.random() for _ in times]) < chances
