"""A stream's sample weights act in every training, and are kept in its file."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, save

rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (600, 1))
y = np.where(X[:, 0] + rng.normal(0, 0.4, 600) > 0, "high", "low")
HEAVY = np.where(y == "high", 8.5, 1.0)
GRID = np.linspace(-1, 1, 201)[:, None]
RULES = CMGPClassifier(generations=8, class_weight=None)


def share_of_high(model):
    return np.mean(model.predict(GRID) == "high")


def started(weights=None, estimator=RULES):
    return StreamClassifier(estimator, random_state=0).fit(X[:300], y[:300], weights)


@pytest.mark.parametrize("estimator", [RULES, LogisticRegression()])
def test_the_weights_of_fit_move_the_boundary_and_outlast_teaching(estimator):
    plain, weighted = started(None, estimator), started(HEAVY[:300], estimator)
    assert share_of_high(plain) == pytest.approx(0.5, abs=0.08)
    assert share_of_high(weighted) > 0.65
    assert weighted.teach(X[300:320], y[300:320]).learned
    assert share_of_high(weighted.team_alone()) > 0.65
    assert share_of_high(weighted) > 0.65
    assert set(weighted.state_.memory.weights) == {1, 8.5}


@pytest.mark.parametrize("by_number", [False, True])
def test_the_weights_of_teach_move_the_boundary_and_outlast_a_save(by_number, tmp_path):
    models = started(), started()
    for model, weights in zip(models, (None, HEAVY[300:] ** 2), strict=True):
        model.run(X[300:])
        model.teach(np.arange(300) if by_number else X[300:], y[300:], sample_weight=weights)
    plain, weighted = models
    save(weighted, tmp_path / "model")
    copy = load(tmp_path / "model")
    for model in (plain, weighted, copy):
        model.teach(X[:20], y[:20])
    assert np.array_equal(copy.predict_proba(GRID), weighted.predict_proba(GRID))
    assert share_of_high(copy) > share_of_high(plain) + 0.1


def test_a_weight_of_0_teaches_nothing():
    model = started()
    assert model.run(X[300:] + 5).requested.size
    waiting, votes = model.waiting_, model.predict_proba(GRID)
    for rows in (waiting, X[: len(waiting)]):
        assert not model.teach(rows, ["new"] * len(rows), sample_weight=[0] * len(rows)).learned
    assert np.array_equal(model.predict_proba(GRID), votes)
    assert np.array_equal(model.waiting_, waiting)
    padded = StreamClassifier(RULES, random_state=0).fit(X, y, np.arange(600) < 300)
    assert np.array_equal(padded.predict_proba(GRID), votes)


def test_a_row_keeps_its_weight_until_it_is_given_another():
    model = started()
    model.run(X[300:310])
    for label, given, outcome, kept in [
        ("low", [3], "learned", 3),
        ("low", None, "unchanged", 3),
        ("high", None, "corrected", 3),
        ("high", [0.5], "corrected", 0.5),
    ]:
        assert getattr(model.teach([4], [label], sample_weight=given), outcome) == [4]
        memory = model.state_.memory
        assert memory.weights[memory.rows == 4].tolist() == [kept]


def test_weights_that_cannot_be_used_are_refused():
    with pytest.raises(ValueError, match="0 or more for each of 2 rows"):
        started().teach(X[:2], y[:2], sample_weight=[1, -1])
    with pytest.raises(ValueError, match="XCSClassifier takes no sample_weight"):
        started(HEAVY[:300], XCSClassifier())
