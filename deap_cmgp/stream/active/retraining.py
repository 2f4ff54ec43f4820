"""When the active method retrains its learner, and on which rows."""

import random
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from deap.base import Toolbox

from deap_cmgp.stream.active.novelty import FAMILIAR_SHARE
from deap_cmgp.stream.budget import DEFAULT_BUDGET
from deap_cmgp.stream.geometry import RECENT, WINDOW
from deap_cmgp.stream.labels import calibrate_threshold
from deap_cmgp.stream.learner import train
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.say import Say
from deap_cmgp.stream.settings import DEFAULTS, needs_of
from deap_cmgp.stream.space import REACH, SIGNIFICANT_LEAD
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.vote import Vote, vote

CREDIT_ROWS = 5000  # Work may start while the debt is less than this many rows will pay.


@dataclass
class RetrainingAccount:
    """What `retrainIfBehind` remembers."""

    debt: float = 0.0  # The work that the allowance has not paid for yet.
    counted_to: int = 0  # How many rows had been seen at the last label.
    unchecked: float = 0.0  # Rows since the last comparison. A label counts as the 20 that earn it.
    labels: int = 0  # How many labels have come since then.


def retrainIfBehind(
    state: StreamState,
    new: Examples,
    *,
    toolbox: Toolbox,
    lag: float = DEFAULTS.lag,
    allowance: float = DEFAULTS.allowance,
    rng: Any = random,
) -> bool:
    """Retrain the learner if it has fallen behind the whole model, and the allowance can pay.

    It is behind if it lacks a class, or a third of the examples that still apply, or if the whole
    model expects it to score `lag` less on the newest rows and labels. A learner that predicts by
    itself learns a new class at once. Any learner drops a class whose labels were all corrected.

    Args:
        state: Its learner is compared and retrained, and it keeps the account of work.
        new: The examples that have just come.
        toolbox: Gives the whole model's vote.
        lag: A loss of detection rate.
        allowance: The work that each 1,000 rows pay for, unless the state has its own. A retraining
            is 1 of work for each class that has fallen behind, and two classes count as one.
        rng: Draws the examples to train on, during drift.
    """
    account, classes = state.part(RetrainingAccount), state.remembered_classes()
    pay_per_row = (allowance if state.allowance is None else state.allowance) / RECENT
    rows, labels_as_rows = state.seen - account.counted_to, len(new) / DEFAULT_BUDGET
    # With no rows, labels pay in their place, or a model that is only taught would never follow.
    account.debt = max(0.0, account.debt - pay_per_row * (rows or labels_as_rows))
    account.unchecked += rows + labels_as_rows
    account.counted_to, account.labels = state.seen, account.labels + len(new)

    # Comparing the learner with the whole model takes time, so it is done only now and then.
    lacks_a_class = classes != state.known
    has_a_false_class = not set(state.known) <= set(classes)
    is_urgent = has_a_false_class or (lacks_a_class and not state.examples_vote)
    is_due = lacks_a_class or account.unchecked >= 2 * WINDOW
    if not is_urgent and not (is_due and account.debt < pay_per_row * CREDIT_ROWS):
        return False
    recent, labels = state.unlabelled(WINDOW), account.labels
    account.unchecked = account.labels = 0
    votes = vote(recent, toolbox, state) if len(recent) else None
    lags = _lags(state, toolbox, votes, labels)
    arrivals = state.memory.arrivals[_since_shift(state, state.memory, recent)]
    lacks_examples = np.mean(arrivals > state.trained_at) > 1 / 3
    if not (lacks_a_class or lacks_examples or (len(lags) and lags.mean() > lag)):
        return False
    _retrain(state, toolbox, state.memory, recent, votes, rng)
    account.debt += max(1, min(int(np.sum(lags > lag)), len(classes) - 1))
    return True


def _lags(state: StreamState, toolbox: Toolbox, recent: Vote | None, labels: int) -> np.ndarray:
    """Return the recall that the whole model expects the learner to lose, for each class at hand.

    It is measured on the `recent` rows, and on every second one of the newest `labels`, which may
    be of other rows. Those are left out of the vote, since a label would vote for itself.
    """
    kept = np.ones(len(state.memory), bool)
    newest = np.arange(len(kept))[-min(labels, 2 * WINDOW) :]
    kept[newest[1::2]] = False
    votes = [recent] if recent else []
    if not kept.all() and state.memory.training_weights[kept].any():
        votes.append(vote(state.memory.X[~kept], toolbox, state, kept))
    if not votes:
        return np.empty(0)
    whole = np.concatenate([each.whole for each in votes])
    by_learner = np.concatenate([each.learner.argmax(axis=1) for each in votes])
    is_chosen = np.arange(whole.shape[1]) == by_learner[:, None]
    best, losses = whole.argmax(axis=1), whole.max(axis=1) - (whole * is_chosen).sum(axis=1)
    counts = np.bincount(best)
    return (np.bincount(best, losses) / (counts + 1))[counts > 0]


def stand_alone(state: StreamState, toolbox: Toolbox, rng: random.Random) -> float:
    """Bring the learner up to date, and let it predict by itself from now on.

    Returns how often it then agrees with the whole model, on rows kept from this training: half of
    the newest unlabelled ones, or without any, a fifth of each class's examples.
    """
    recent, examples = state.unlabelled(RECENT), state.memory
    order = rng.sample(range(len(recent)), len(recent))
    tested, recent = recent[order[::2]], recent[order[1::2]]
    if not len(tested):
        held = [np.flatnonzero(examples.y == c)[4::5] for c in state.remembered_classes()]
        is_held = np.isin(np.arange(len(examples)), np.concatenate(held))
        tested, examples = examples.X[is_held], examples[~is_held]

    def answers() -> np.ndarray:
        return vote(tested, toolbox, state).shares.argmax(axis=1) if len(tested) else np.empty(0)

    before = answers()
    votes = vote(recent, toolbox, state) if len(recent) else None
    _retrain(state, toolbox, examples, recent, votes, rng)
    state.note_training()
    state.examples_vote = False
    calibrate_threshold(state, toolbox)
    return float(np.mean(answers() == before)) if len(tested) else np.nan


def _retrain(
    state: StreamState,
    toolbox: Toolbox,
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
        is_kept = _since_shift(state, examples, recent[-WINDOW:])
        ageless, ageing = state.say.records[:2], state.say.records[2:]
        # If a voter for whom age counts foretells the labels best, the stream is drifting.
        if any(record > max(ageless) + SIGNIFICANT_LEAD for record in ageing):
            is_kept &= _drawn_by_age(examples, rng)
        examples = examples[is_kept | ~np.isin(examples.y, at_hand)]
    examples += answers
    train(state, examples.X, examples.y, examples.weights)


def _sure_answers(votes: Vote, recent: np.ndarray, say: Say, margin: float) -> Examples:
    """Return the rows on which the whole model is sure, and the examples would be by themselves.

    Where only the learner is sure, it would be taught its own mistakes.
    """
    best, shares = votes.whole.argmax(axis=1), votes.whole
    if votes.logs is not None:  # The examples' own vote is that of all voters but the first.
        odds = np.exp(say.of(votes.logs.shape[1])[1:] @ votes.logs[:, 1:])
        shares = np.minimum(shares, odds / odds.sum(axis=1, keepdims=True))
    return Examples.of(recent, best)[shares[np.arange(len(best)), best] > (1 + margin) / 2]


def _since_shift(state: StreamState, examples: Examples, recent: np.ndarray) -> np.ndarray:
    """Mark the examples since the whole stream moved, as on a change of units; or else all.

    It has moved if three in four of the recent rows are out of reach of the first sample. The mark
    starts at the example by which a quarter were within reach. A flood of one class is no move.
    """
    space, everything = state.space, np.ones(len(examples), bool)
    rows = space.coordinates(recent)
    points = state.memory_coordinates if examples is state.memory else space.coordinates(examples.X)
    first = points.compress(examples.arrivals == 0, axis=1)
    if not len(recent) or np.mean(space.nearest(rows, first, REACH) <= REACH) >= FAMILIAR_SHARE:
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
