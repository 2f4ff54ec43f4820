"""The examples' vote and the voters' say, against plain versions."""

import numpy as np
import pytest
from deap import base
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from deap_cmgp import presets, stream
from deap_cmgp.stream.active.examples import SPANS
from deap_cmgp.stream.say import Say
from deap_cmgp.stream.vote import vote


class Even:
    """A learner that knows two classes, and favours the first."""

    def vote(self, X):
        return np.tile([0.8, 0.2], (len(X), 1)), np.ones(len(X))


def state_of(n=90, columns=5):
    rng = np.random.default_rng(0)
    y = rng.choice(3, n, p=[0.6, 0.3, 0.1])
    memory = stream.Examples.of(rng.normal(size=(n, columns)) + y[:, None], y, 20 * np.arange(n))
    memory.arrivals[:], memory.weights[:] = memory.rows + 5, rng.uniform(0.5, 2, n)
    return stream.StreamState(Even(), memory, known=[0, 1])


def plain_shares(state, x):
    memory, space = state.memory, state.space
    gaps = abs(space.coordinates(memory.X) - space.coordinates(x[None]))
    most = np.maximum(np.sqrt(space.ceilings) * space.relevance, 1)
    distances = np.minimum(space.relevance[:, None] * gaps, most[:, None]).sum(axis=0)
    ages, shares = memory.arrivals.max() - memory.rows, []
    for span, blur in SPANS:
        staleness, totals = 1 + ages / span, []
        for label in range(3):
            own, weights = memory.y == label, memory.weights[memory.y == label]
            pulls = weights / ((distances[own] + max(blur, space.blur)) * staleness[own]) ** 8
            totals.append(pulls.sum() / (np.sum(weights / staleness[own] ** 2) + weights.mean()))
        shares.append(np.divide(totals, sum(totals)))
    return np.array(shares)


@pytest.mark.parametrize("columns", [1, 4, 5])
def test_the_examples_vote_against_a_plain_version(columns):
    state, X = state_of(columns=columns), np.random.default_rng(1).normal(1, 2, (150, columns))
    examples = stream.NearestExamples(state, state.memory.weights)
    expected = np.array([plain_shares(state, x) for x in X])
    np.testing.assert_allclose(examples.vote(X), expected, atol=1e-4)
    pulls = examples.pulls(X[0]) @ np.eye(3)[state.memory.y]
    np.testing.assert_allclose(pulls / pulls.sum(axis=1, keepdims=True), expected[0], atol=1e-4)


def test_the_whole_vote_is_the_softmax_of_the_weighted_logarithms():
    state, toolbox, X = state_of(), base.Toolbox(), np.random.default_rng(1).normal(1, 1, (20, 5))
    presets.active(toolbox)
    assert vote(X, toolbox, state).shares.tolist() == [[0.8, 0.2]] * 20
    says, means = np.array([0.9, 0.5, 0.2, 0.1]), np.arange(36.0).reshape(3, 4, 3) % 5 / 10
    state.say = Say(says, means=means, counts=np.ones(3, int))
    habits = means.mean(axis=0) * np.c_[[0, 0, 1, 1]]
    team = [0.8, 0.2, 1 / 3]  # It abstains on the class that it has not met.
    logs = np.log([np.vstack([team, plain_shares(state, x)]) + 0.1 / 3 for x in X])
    votes = vote(X, toolbox, state)
    np.testing.assert_allclose(votes.shares, softmax(says @ (logs - habits), axis=1), atol=1e-4)
    dissent = logs.argmax(axis=2) != votes.shares.argmax(axis=1)[:, None]
    assert votes.is_disputed.tolist() == dissent.any(axis=1).tolist()


def test_the_says_come_near_those_of_a_logistic_regression():
    rng, say = np.random.default_rng(0), Say()
    logs = log_softmax(rng.normal(size=(3000, 3, 2)), axis=2)
    y = (rng.random(3000) < softmax(np.array([1.0, 0.4, 0]) @ logs, axis=1)[:, 1]).astype(int)
    history = []
    for own, label in zip(logs, y, strict=True):
        say.learn(own, label, np.ones(2), 1.0)
        history.append(say.weights)
    best = minimize(lambda w: -log_softmax(w @ logs, axis=1)[np.arange(3000), y].sum(), np.ones(3))
    ours = np.mean(history[500:], axis=0)
    assert ours / ours.sum() == pytest.approx(best.x / best.x.sum(), abs=0.06)
    assert say.records.argmax() == 0


def test_a_column_that_parts_the_classes_counts_most_and_a_constant_not_at_all():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=500)
    X = np.c_[rng.normal(4 * y), rng.normal(size=500), np.ones(500)]
    state = stream.StreamState(None, stream.Examples.of(X, y))
    telling, noise, constant = state.space.relevance
    assert telling > 3 * noise > constant == 0
    points = state.memory_coordinates
    assert state.space.weighted_distances(points, points).mean() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("apart", "least", "most"), [(1, 0.3, 1), (12, 0.01, 0.01)])
def test_distances_are_blurred_only_where_the_classes_overlap(apart, least, most):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=500)
    memory = stream.Examples.of(rng.normal(apart * y[:, None], 1, (500, 2)), y)
    assert least <= stream.StreamState(None, memory).space.blur <= most


@pytest.mark.parametrize(
    ("n_rows", "n_others", "n_columns"), [(1, 3, 1), (9, 300, 6), (25, 1100, 7)]
)
def test_distances_are_the_plain_sums_however_the_rows_fall_into_blocks(
    n_rows, n_others, n_columns
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_others, n_columns))
    state = stream.StreamState(None, stream.Examples.of(X, np.arange(n_others) % 2))
    space, others = state.space, state.memory_coordinates
    some = space.coordinates(rng.normal(size=(n_rows, n_columns)))
    gaps = abs(some.T[:, None] - others.T)
    plain = np.sqrt(np.minimum(gaps**2, space.ceilings).sum(axis=2)) / space.radius
    np.testing.assert_allclose(space.distances(some, others), plain, rtol=1e-5)
    np.testing.assert_allclose(space.nearest(some, others), least := plain.min(axis=1), rtol=1e-5)
    early = space.nearest(some, others, enough=0.7)
    np.testing.assert_allclose(np.maximum(early, 0.7), np.maximum(least, 0.7), rtol=1e-5)
    limits = np.maximum(np.sqrt(space.ceilings), 1 / space.relevance)
    weighted = np.minimum(gaps, limits) @ space.relevance
    np.testing.assert_allclose(space.weighted_distances(some, others), weighted, rtol=1e-5)
