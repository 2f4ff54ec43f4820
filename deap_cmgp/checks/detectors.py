"""The contract of a change detector."""

import pickle
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import presets, stream
from deap_cmgp.checks.verdicts import attempt, check_that

FIRST_ROWS, CHANGE, WITHIN = 400, 3000, 500
MOST_FALSE_ALARMS = 2

Detect = Callable[[stream.StreamState], Any]


def check_detector(detect: Detect, *, monitor: Callable[..., Any] | None = None) -> None:
    """Check `detect(state)` on a synthetic stream in which half of the rows suddenly move far.

    It must return None or `state.alarm(...)`, change nothing but `state.notes`, and remember
    nothing elsewhere. It may raise two false alarms in the first 3,000 rows, and must fire within
    500 rows of the change. One that needs labels gets them from `monitor=stream.queryAll`.

    Args:
        detect: Takes the `StreamState` alone, so bind its other arguments first.
        monitor: Asks for labels before each test.
    """
    alarms = _alarms(detect, monitor)
    check_that(
        alarms == _alarms(detect, monitor),
        "The same stream gave other alarms a second time. Keep what you remember in `state.notes`.",
    )
    false_alarms = [row for row in alarms if row < CHANGE]
    check_that(
        len(false_alarms) <= MOST_FALSE_ALARMS,
        f"It raised {len(false_alarms)} alarms in {CHANGE:,} rows in which nothing changed. Ask "
        "for more evidence.",
    )
    check_that(
        len(alarms) > len(false_alarms),
        f"It raised no alarm in {WITHIN} rows, half of which were like none seen before. Does "
        "it `return state.alarm('its name')`?",
    )
    check_that(
        alarms != _alarms(detect, monitor, shift=0),
        "It raised the same alarms on a stream that did not change. Look at the rows.",
    )
    print("Passed: the detector keeps the contract.")


class _Centroids:
    """A learner with one round Gaussian for each class: quick, and the same in every run."""

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.points = X[:100], y[:100]
        self.centres = np.array([X[y == label].mean(axis=0) for label in (0, 1)])

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        memberships = 1e-30 + np.exp(-np.sum((X[:, None] - self.centres) ** 2, axis=2))
        return memberships / memberships.sum(axis=1, keepdims=True), memberships.max(axis=1)

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        return self.points


def _alarms(detect: Detect, monitor: Callable[..., Any] | None, shift: float = 5) -> list[int]:
    rng = np.random.RandomState(0)
    y = rng.randint(2, size=FIRST_ROWS + CHANGE + WITHIN)
    X = rng.normal(y[:, None] * 2 - 1, 0.3, (len(y), 3))
    X[-WITHIN:] -= y[-WITHIN:, None] * shift
    state = stream.StreamState(_Centroids(), stream.Examples.of(X[:FIRST_ROWS], y[:FIRST_ROWS]))
    stream.retrainAlways(state, state.memory)
    toolbox = base.Toolbox()
    presets.baseline(toolbox, random.Random(0))
    toolbox.register("novelty", stream.noveltyByDistance)
    toolbox.register("detect", _watched, detect)
    toolbox.register("oracle", y[FIRST_ROWS:].__getitem__)
    if monitor:
        toolbox.register("monitor", monitor)
    steps = stream.iterStream([X[FIRST_ROWS:]], toolbox, state)
    return [step.alarm.row for step in steps if step.alarm]


def _watched(detect: Detect, state: stream.StreamState) -> stream.Alarm | None:
    case, before = f"After {state.seen} rows", pickle.dumps((state.history, state.memory))
    alarm = attempt(case, detect, state)
    check_that(
        alarm is None or (isinstance(alarm, stream.Alarm) and alarm.row == state.seen - 1),
        f"{case}, it returned {alarm!r:.80}. Return None, or `state.alarm('its name')`.",
    )
    check_that(
        before == pickle.dumps((state.history, state.memory)),
        f"{case}, it changed the history or the training set. It may change only `state.notes`.",
    )
    return alarm
