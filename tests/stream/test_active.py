import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from deap_cmgp import stream
from deap_cmgp.stream.active.distances import squared_distances
from deap_cmgp.stream.active.drift import ErrorRuns
from deap_cmgp.stream.active.surges import surge_chance


class Constant:
    def vote(self, X):
        return np.tile([0.9, 0.1], (len(X), 1)), np.ones(len(X))


def test_distances_against_scipy():
    a, b = np.random.default_rng(0).normal(size=(2, 30, 7))
    np.testing.assert_allclose(squared_distances(a, b), cdist(a, b, "sqeuclidean"), rtol=1e-5)


@pytest.mark.parametrize("odd", [0, 2, 4, 9, 30])
def test_surge_chance_against_scipy(odd):
    expected = stats.betabinom.sf(odd - 1, 100, 31, 971)
    assert surge_chance(odd, 100, 30, 1000) == pytest.approx(expected, rel=1e-6, abs=1e-10)


def test_three_percent_of_familiar_rows_are_novel():
    rng = np.random.default_rng(0)
    state = stream.StreamState(None, stream.Examples.of(rng.normal(size=(1000, 4)), [0] * 1000))
    novelty = stream.noveltyByDistance(state, rng.normal(size=(4000, 4)))
    assert np.mean(novelty > stream.NOVEL) == pytest.approx(0.03, abs=0.015)


def test_contradicted_rows_leave_and_distant_ones_stay():
    X = np.repeat([[0.0], [5.0], [9.0]], [100, 100, 1], axis=0)
    state = stream.StreamState(Constant(), stream.Examples.of(X, [0] * 200 + [1]))
    for _ in range(3):
        stream.mergeByAgreement(state, stream.Examples.of([[0.0]], [1]))
    assert state.memory.y[state.memory.X[:, 0] == 0].tolist() == [1, 1, 1]
    assert state.memory.trust[state.memory.X[:, 0] == 5].tolist() == [1] * 100


def test_a_new_class_contradicts_nothing():
    state = stream.StreamState(Constant(), stream.Examples.of(np.zeros((20, 1)), [0] * 20))
    stream.mergeByAgreement(state, stream.Examples.of(np.zeros((50, 1)), [2] * 50))
    assert state.memory.training_weights.tolist() == [1] * 70


@pytest.mark.parametrize(("swing", "low", "high"), [(0, 0, 0.1), (0.3, 0.85, 1)])
def test_errors_come_in_runs_only_when_the_odds_move(swing, low, high):
    rng, runs, shown = np.random.default_rng(0), ErrorRuns(), []
    for t in range(3000):  # The learner is biased, and wrong on 4 labels in 10.
        label = int(rng.random() < 0.4 + swing * np.sin(t / 10))
        runs.add(np.eye(2)[label] - [0.8, 0.2])
        shown.append(runs.shows_drift)
    assert low <= np.mean(shown) <= high


def test_label_noise_does_not_empty_the_memory():
    rng = np.random.default_rng(0)
    state = stream.StreamState(Constant(), stream.Examples.of(rng.random((50, 2)), [0] * 50))
    for _ in range(400):
        stream.mergeByAgreement(
            state, stream.Examples.of(rng.random((1, 2)), rng.integers(2, size=1))
        )
    assert len(state.memory) > 50


def test_a_full_memory_drops_redundant_rows_and_keeps_a_rare_kind():
    rng = np.random.default_rng(0)
    X = np.vstack([[[5.0, 5.0]], rng.random((99, 2))])
    state = stream.StreamState(Constant(), stream.Examples.of(X, [0] * 100))
    for _ in range(100):
        stream.mergeByAgreement(
            state, stream.Examples.of(rng.random((3, 2)), [0] * 3), capacity=100
        )
    assert len(state.memory) == 100
    assert state.memory.X[0].tolist() == [5, 5]
    np.testing.assert_array_equal(state.memory_inputs, state.memory.X)
