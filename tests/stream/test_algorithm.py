import itertools

import numpy as np
import pytest
from deap import base

from deap_cmgp import presets, stream


class Sign:
    """Calls positive rows class 1, and counts its trainings."""

    trainings = 0

    def vote(self, X):
        return np.column_stack([X[:, 0] <= 0, X[:, 0] > 0]) * 1.0, np.ones(len(X))

    def retrain(self, X, y, weights):
        self.trainings += 1


@pytest.fixture
def toolbox():
    toolbox = base.Toolbox()
    presets.baseline(toolbox)
    toolbox.register("detect", lambda state: state.alarm("mine") if state.seen == 20 else None)
    return toolbox


@pytest.fixture
def state():
    memory = stream.Examples.of([[-1], [1]], [0, 1])
    return stream.StreamState(Sign(), memory, window=5, spacing=10, history=stream.History(30))


def run(toolbox, state, n):
    return stream.eaStream(
        [np.arange(state.seen, state.seen + n)[:, None]], toolbox, state, verbose=False
    )


def test_a_registered_detector_and_oracle_drive_the_loop(toolbox, state):
    toolbox.register("oracle", lambda rows: rows % 2)
    predictions, logbook = run(toolbox, state, 35)
    assert predictions.tolist() == [0] + [1] * 34
    assert logbook.select("rows") == [10, 20, 30, 35]
    assert logbook.select("labels") == [0, 5, 0, 0]
    assert state.memory.X[2:, 0].tolist() == state.memory.rows[2:].tolist() == [15, 16, 17, 18, 19]
    assert state.learner.trainings == 1


def test_an_endless_stream_is_read_lazily_in_bounded_memory(toolbox, state):
    state.max_waiting = 12
    toolbox.register("detect", lambda state: state.alarm("always"))
    steps = stream.iterStream(itertools.repeat(np.ones((7, 1))), toolbox, state)
    assert sum(len(step.window) for step in itertools.islice(steps, 500)) == state.seen > 2000
    assert (len(state.history.ring), len(state.waiting)) == (30, 12)


def test_late_labels_corrections_and_expiry(toolbox, state):
    run(toolbox, state, 100)
    lesson = stream.teach(state, toolbox, {99: 1, 17: 1, 3: 1})
    assert (lesson.learned, lesson.expired) == ([17, 99], [3])
    assert sorted(state.waiting) == [15, 16, 18, 19]

    lesson = stream.teach(state, toolbox, {17: 0, 99: 1})
    assert (lesson.corrected, lesson.unchanged) == ([17], [99])
    assert state.memory.y[state.memory.X[:, 0] == 17].tolist() == [0]

    assert not stream.teach(state, toolbox, {17: 0, 99: 1}).retrained
    assert stream.teach(state, toolbox, {3: 1}, {3: np.array([3.0])}).learned == [3]
    with pytest.raises(ValueError, match="no row 100"):
        stream.teach(state, toolbox, {100: 1})
