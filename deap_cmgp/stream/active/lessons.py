"""What the learner is trained on when it catches up with the whole model."""

from math import ceil
from typing import Any

import numpy as np
from deap import base

from deap_cmgp.stream.active.novelty import FAMILIAR_SHARE
from deap_cmgp.stream.geometry import RECENT, WINDOW
from deap_cmgp.stream.learner import train
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.needs import needs_of
from deap_cmgp.stream.say import Say
from deap_cmgp.stream.space import REACH, SIGNIFICANT_LEAD
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.vote import Vote


def catch_up(
    state: StreamState,
    toolbox: base.Toolbox,
    examples: Examples,
    recent: np.ndarray,
    votes: Vote | None,
    rng: Any,
) -> None:
    """Retrain the learner on the `examples` that still apply, and on the `recent` rows.

    Those rows have no labels, so they take the answers of their `votes`, where those are sure.
    """
    examples, answers = examples[examples.training_weights > 0], examples[:0]
    if state.say and votes:
        answers = _sure_answers(votes, recent, state.say, needs_of(toolbox).margin)
        answers.weights[:] = np.median(examples.weights)
        # A class that has left the stream keeps all its examples, and so its rules.
        at_hand = np.union1d(answers.y, examples.y[examples.times >= state.seen - WINDOW])
        is_kept = since_moving(state, examples, recent[-WINDOW:])
        records = state.say.records
        # If a voter for whom age counts foretells the labels best, the stream is drifting.
        if any(record > max(records[:2]) + SIGNIFICANT_LEAD for record in records[2:]):
            is_kept &= _drawn_by_age(examples, rng)
        examples = examples[is_kept | ~np.isin(examples.y, at_hand)]
    examples += answers
    train(state, examples.X, examples.y, examples.weights)


def _sure_answers(votes: Vote, recent: np.ndarray, say: Say, margin: float) -> Examples:
    """Return the rows on which the whole model is sure, and the examples would be by themselves.

    Where only the learner is sure, it would be taught its own mistakes.
    """
    answers, shares = Examples.of(recent, best := votes.whole.argmax(axis=1)), votes.whole
    if votes.logs is not None:
        odds = np.exp(say.of(votes.logs.shape[1])[1:] @ votes.logs[:, 1:])
        shares = np.minimum(shares, odds / odds.sum(axis=1, keepdims=True))
    return answers[shares[np.arange(len(best)), best] > (1 + margin) / 2]


def since_moving(state: StreamState, examples: Examples, recent: np.ndarray) -> np.ndarray:
    """Mark the examples since the whole stream moved, as on a change of units; or else all.

    It has moved if three in four of the recent rows are out of reach of the first sample. The
    examples count from the one that ends that. A flood of one class is no move.
    """
    space, everything = state.space, np.ones(len(examples), bool)
    rows = space.coordinates(recent)
    points = state.memory_coordinates if examples is state.memory else space.coordinates(examples.X)
    first = points.compress(examples.arrivals == 0, axis=1)
    if (
        not len(recent)
        or np.mean(space.nearest(rows, first, enough=REACH) <= REACH) >= FAMILIAR_SHARE
    ):
        return everything
    is_near = space.distances(rows, points) <= REACH
    reached_by = np.sort(np.where(is_near.any(axis=1), is_near.argmax(axis=1), len(examples)))
    is_later = np.arange(len(examples)) >= reached_by[ceil(FAMILIAR_SHARE * len(recent)) - 1]
    classes = np.unique(examples.y[is_later])
    return is_later | ~np.isin(examples.y, classes) if len(classes) > 1 else everything


def _drawn_by_age(examples: Examples, rng: Any) -> np.ndarray:
    """Mark each class's newest examples, and ever fewer of its older ones."""
    newest, times = np.zeros(examples.y.max() + 1), examples.times
    np.maximum.at(newest, examples.y, times)
    chances = (1 + (newest[examples.y] - times) / RECENT) ** -2
    return np.array([rng.random() for _ in times]) < chances
