"""How the learner follows the whole model: seldom, and within an allowance of work."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base

from deap_cmgp.stream.active.lessons import catch_up, since_moving
from deap_cmgp.stream.active.settings import DEFAULTS
from deap_cmgp.stream.budget import DEFAULT_BUDGET
from deap_cmgp.stream.geometry import RECENT, WINDOW
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.vote import Panel, Vote, vote

CREDIT_ROWS = 5000  # Work may start while the debt is less than this many rows will pay.


@dataclass
class Following:
    """What `retrainIfBehind` remembers.

    Attributes:
        debt: The work that the allowance has not paid for yet.
        counted_to: How many rows had been seen at the last label.
        unchecked: The rows since the learner was compared with the whole model. A label counts
            as the 20 rows that earn one.
        labels: How many labels have come since then.
    """

    debt: float = 0.0
    counted_to: int = 0
    unchecked: float = 0.0
    labels: int = 0


def retrainIfBehind(
    state: StreamState,
    new: Examples,
    *,
    toolbox: base.Toolbox,
    lag: float = DEFAULTS.lag,
    allowance: float = DEFAULTS.allowance,
    rng: Any = random,
) -> bool:
    """Retrain the learner if it has fallen behind the whole model, and the allowance can pay.

    It is behind if it lacks a class, or a third of the examples that still apply, or if the whole
    model expects it to score `lag` less on the newest rows and labels. A learner that predicts by
    itself gets a new class at once, and any at once loses a class whose every label was corrected.

    Args:
        state: All that the stream remembers.
        new: The examples that have just come.
        toolbox: Gives the whole model's vote.
        lag: A loss of detection rate.
        allowance: The work that each 1,000 rows pay for, unless the state has its own. A retraining
            is 1 of work for each class that has fallen behind, and two classes count as one.
        rng: Draws the examples to train on, during drift.
    """
    record, classes = state.part(Following), state.remembered_classes()
    rate = (allowance if state.allowance is None else state.allowance) / RECENT
    rows, labels_as_rows = state.seen - record.counted_to, len(new) / DEFAULT_BUDGET
    # With no rows, labels pay in their place, or a model that is only taught would never follow.
    record.debt = max(0.0, record.debt - rate * (rows or labels_as_rows))
    record.unchecked += rows + labels_as_rows
    record.counted_to, record.labels = state.seen, record.labels + len(new)

    lacks_a_class = classes != state.known
    has_a_false_class = not set(state.known) <= set(classes)
    is_urgent = has_a_false_class or (lacks_a_class and not state.examples_vote)
    is_due = lacks_a_class or record.unchecked >= 2 * WINDOW
    if not is_urgent and not (is_due and record.debt < rate * CREDIT_ROWS):
        return False
    recent, labels = state.unlabelled(WINDOW), record.labels
    record.unchecked = record.labels = 0
    votes = vote(recent, toolbox, state) if len(recent) else None
    lags = _lags(state, toolbox, votes, labels)
    arrivals = state.memory.arrivals[since_moving(state, state.memory, recent)]
    has_grown = np.mean(arrivals > state.trained_at) > 1 / 3
    if not (lacks_a_class or has_grown or (len(lags) and lags.mean() > lag)):
        return False
    catch_up(state, toolbox, state.memory, recent, votes, rng)
    record.debt += max(1, min(int(np.sum(lags > lag)), len(classes) - 1))
    return True


def _lags(
    state: StreamState, toolbox: base.Toolbox, recent: Vote | None, labels: int
) -> np.ndarray:
    """Return the recall that the whole model expects the learner to lose, for each class at hand.

    A lesson may be about other rows than the newest, so its own are tried too. Half of them are
    put to the other examples, since a label would vote for itself.
    """
    kept = np.ones(len(state.memory), bool)
    newest = np.arange(len(kept))[-min(labels, 2 * WINDOW) :]
    kept[newest[1::2]] = False
    votes = [recent] if recent else []
    if not kept.all() and state.memory.training_weights[kept].any():
        votes.append(vote(state.memory.X[~kept], toolbox, state, Panel.of(state, toolbox, kept)))
    if not votes:
        return np.empty(0)
    whole = np.concatenate([each.whole for each in votes])
    own = np.concatenate([each.learner.argmax(axis=1) for each in votes])
    is_own = np.arange(whole.shape[1]) == own[:, None]
    best, losses = whole.argmax(axis=1), whole.max(axis=1) - (whole * is_own).sum(axis=1)
    counts = np.bincount(best)
    return (np.bincount(best, losses) / (counts + 1))[counts > 0]
