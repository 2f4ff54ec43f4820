import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from deap_cmgp import cmgp
from deap_cmgp.cmgp.vote import fit_vote, vote_gain


def interval(values, demand):
    gp_out = np.array([values], np.float32)
    wrapper = cmgp.wrapInterval(gp_out, None, np.array([0]), np.array([demand], float))
    return wrapper, wrapper.membership(gp_out)[0] >= 0.5


def test_membership_is_one_half_midway_to_the_neighbours():
    wrapper, covered = interval([9, -3, 1, -1, 3], [-1, -1, 1, 1, 1])
    assert covered.tolist() == [False, False, True, True, True]
    assert wrapper.membership(np.array([[-2.0, 6.0]]))[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("seed", range(20))
def test_the_interval_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    values, demand = (
        np.append(rng.integers(-6, 6, 40), [-9, 9]),
        np.append(rng.normal(size=40), [-9, -9]),
    )
    best = max(demand[(a <= values) & (values <= b)].sum() for a in values for b in values)
    assert demand[interval(values, demand)[1]].sum() == pytest.approx(best)


def test_the_vote_reaches_the_optimum_that_scipy_finds():
    rng = np.random.default_rng(0)
    labels, y, row_weights = np.array([0, 0, 1, 2, 2]), rng.integers(3, size=90), rng.random(90)
    membership = (rng.random((5, 90)) * 0.7 + 0.3 * (labels[:, None] == y)).astype(np.float32)
    membership[1] = 1 - membership[1]  # It would need a negative weight.

    def loss(v):
        scores = (np.eye(3)[labels].T * v[:5]) @ membership + v[5:, None]
        return -row_weights @ log_softmax(scores, axis=0)[y, np.arange(90)] + v @ v / 4

    best = minimize(loss, np.zeros(8), bounds=[(0, None)] * 5 + [(None, None)] * 3).x
    weights, biases = np.zeros(5), np.zeros(3)
    fit_vote(membership, labels, y, row_weights, weights, biases, 0.5, 200)
    assert np.append(weights, biases) == pytest.approx(best, abs=2e-3)
    assert weights[1] == 0


def test_gain_by_hand():
    # With p = 1/2 everywhere, a perfect member has slope 1 and curvature 1/4: 1 / (2 * 1.25).
    membership = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]], np.float32)
    residuals = np.array([[0.5, 0.5, -0.5, -0.5]])
    gains = vote_gain(membership, np.zeros(3, int), residuals, np.ones(4))
    assert gains == pytest.approx([0.4, 0, 0])


def test_a_class_is_satisfied_only_after_a_spell_without_a_mistake():
    niche, right, wrong, undecided = cmgp.Niche(), [0.1, -0.4], [0.1, -0.6], [0.5, -0.5]
    verdicts = [
        cmgp.stopSatisfied(niche, [], [], np.array(demand), patience=2)
        for demand in (undecided, undecided, right, wrong, right, right)
    ]
    assert verdicts == [False] * 5 + [True]
