import random

import numpy as np
import pytest
from scipy import stats

from deap_cmgp import stream


def window(values, labels):
    return np.array(values, float).reshape(len(labels), -1), np.array(labels)


def test_entropy_by_hand():
    # The low bin has shares 3/4 and 1/4, and the high bin the reverse: H2(3/4) in both.
    old, new = window([0, 0, 0, 1], [0] * 4), window([0, 1, 1, 1], [0] * 4)
    assert stream.window_entropy(old, new) == pytest.approx(0.811278, abs=1e-6)


def test_entropy_is_the_mean_over_features():
    old, new = window([[0, 0], [0, 1]], [0, 0]), window([[1, 0], [1, 1]], [0, 0])
    assert stream.window_entropy(old, new) == pytest.approx(0.5)


def test_reweighting_hides_a_difference_in_class_shares_only():
    archive, skewed = window([0, 1], [0, 1]), window([0, 0, 0, 1], [0, 0, 0, 1])
    assert stream.window_entropy(archive, skewed) < 0.96
    assert stream.window_entropy(archive, skewed, reweight=True) == pytest.approx(1)
    assert stream.window_entropy(archive, window([1, 1, 1, 0], [0, 0, 0, 1]), reweight=True) == 0


@pytest.mark.parametrize("seed", range(10))
def test_t_test_against_scipy(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=2 + seed), rng.normal(seed / 4, 2, size=30)
    assert stream.t_test(x, y) == pytest.approx(stats.ttest_ind(x, y).pvalue)


def test_t_test_without_variance():
    assert stream.t_test([0.1] * 10, [0.1] * 3) == 1
    assert stream.t_test([1, 1], [0, 0]) == 0
    assert stream.t_test([], [1, 2, 3]) == 1


def merged(ages, n_new, rng):
    memory = stream.Examples.of(np.arange(len(ages))[:, None], [0] * len(ages))
    memory.ages[:] = ages
    state = stream.StreamState(None, memory, window=1)
    stream.mergeByAge(state, stream.Examples.of([[-1]] * n_new, [1] * n_new), rng=rng)
    return state.memory


def test_algorithm_1_by_hand():
    memory = merged([1, 1, 10**9, 10**9, 5], 2, random.Random(0))
    assert memory.X.ravel().tolist() == [0, 1, 4, -1, -1]
    assert memory.ages.tolist() == [2, 2, 6, 1, 1]


def test_algorithm_1_replaces_in_proportion_to_age():
    rng = random.Random(0)
    replaced = [~np.isin(range(4), merged([1, 1, 3, 7], 1, rng).X) for _ in range(2000)]
    assert np.mean(replaced, axis=0) == pytest.approx(np.array([2, 2, 4, 8]) / 16, abs=0.03)
