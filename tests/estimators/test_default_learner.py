"""What a user can expect of the default learner, whichever rules it finds."""

import random
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from deap import base
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from deap_cmgp import CMGPClassifier, lgp, presets, rules

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).normal(size=(400, 4))
NUMBER = X[:, 0] + X[:, 1] * X[:, 2]
y, THREE = (NUMBER > 0) * 1, np.digitize(NUMBER, [-0.6, 0.6])
WAVES = np.digitize(np.sin(2 * X).sum(axis=1), [-0.6, 0.6])  # It takes many rules.


def fitted(X, y, sample_weight=None, **settings):
    return CMGPClassifier(**{"random_state": 0} | settings).fit(X, y, sample_weight)


def named(model):
    return set(np.flatnonzero(model.feature_importances_).tolist())


def with_cells(value, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, value, X)


@pytest.fixture(scope="module")
def large():
    return fitted(X, WAVES)


PLANTED = {
    "ratio": (lambda X: X[:, 3] / X[:, 17] > 1.2, {3, 17}),
    "product": (lambda X: X[:, 3] * X[:, 17] > 8, {3, 17}),
    "exclusive or": (lambda X: (X[:, 3] > 3) ^ (X[:, 17] > 3), {3, 17}),
    "band and condition": (lambda X: (abs(X[:, 3] - 3) < 1) & (X[:, 17] > 2), {3, 17}),
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_formula_is_found_among_25_columns(name):
    (label, columns), X = PLANTED[name], np.random.default_rng(0).uniform(1, 5, (4000, 25))
    model = fitted(X[:2000], label(X[:2000]))
    assert model.score(X[2000:], label(X[2000:])) >= 0.97
    assert named(model) == columns


@pytest.mark.parametrize("max_terms", [1, 2, 5, 9])
def test_max_terms_binds(large, max_terms):
    model = fitted(X, WAVES, max_terms=max_terms)
    assert max_terms / 2 <= model.team_.terms <= max_terms < large.team_.terms


def test_one_term_is_spent_on_a_column_though_a_formula_is_better():
    assert fitted(X, y, max_terms=1).score(X, y) > 0.7


def test_team_size_binds(large):
    assert max(len(score.rules) for score in large.team_.scores) > 1
    assert max(len(score.rules) for score in fitted(X, WAVES, team_size=1).team_.scores) == 1
    assert len(fitted(X, WAVES == 0, team_size=1).team_) == 2


def test_the_front_trades_loss_against_terms(large):
    front, weights = large.front_, 1 / np.bincount(WAVES)[WAVES]
    assert len(front) > 3
    assert (np.diff(front["terms"]) > 0).all()
    assert (np.diff(front["loss"]) < 0).all()
    for team, loss in zip(large.team_.front, front["loss"], strict=True):
        assert log_loss(WAVES, team.vote(X)[0], sample_weight=weights) == pytest.approx(loss)
    assert str(large.team_.front[-1]) == str(large.team_)


def test_with_terms_takes_a_team_from_the_front_and_fits_nothing(large, monkeypatch):
    monkeypatch.setattr("deap_cmgp.rules.fitting._Fit", None)
    before = str(large.team_)
    for team in large.team_.front[1:4]:
        smaller = large.with_terms(team.terms)
        assert str(smaller.team_) == str(team)
        assert np.array_equal(smaller.predict_proba(X), team.vote(X)[0])
    assert str(large.team_) == before


def test_the_logbook_has_a_record_for_each_generation(large):
    logbook = large.logbook_
    assert logbook.select("gen") == list(range(1, len(logbook) + 1))
    assert all(list(record) == logbook.header for record in logbook)
    assert logbook[-1]["loss"] < logbook[0]["loss"] < np.log(3)
    assert logbook[-1]["loss"] == pytest.approx(large.team_.loss, abs=0.02)


def test_a_time_limit_gives_the_team_so_far():
    model = fitted(X, WAVES, time_limit=1e-9)
    assert len(model.logbook_) == 1
    assert str(model.team_) == str(fitted(X, WAVES, generations=1).team_)


def test_the_progress_bar_is_shown_only_on_request(capsys):
    quiet = fitted(X, y, generations=2)
    assert capsys.readouterr() == ("", "")
    assert str(fitted(X, y, generations=2, verbose=True).team_) == str(quiet.team_)
    assert "Evolving" in capsys.readouterr().err


def test_a_loop_that_is_left_early_goes_on_as_if_it_had_not_been():
    def team_after(*spells):
        presets.tuned(toolbox := base.Toolbox(), lgp.InstructionSet(4), random.Random(0))
        state = rules.RuleState(toolbox.population(n=40))
        training = rules.TrainingSet(X, WAVES)
        for spell in spells:
            list(islice(rules.iterRules(state, toolbox, training, 99), spell))
        return str(toolbox.team(state, training))

    assert team_after(2, 4) == team_after(6) != team_after(2)


def test_whole_weights_are_copies_of_rows():
    weights = np.arange(len(y)) % 3
    copies = np.repeat(np.arange(len(y)), weights)
    assert str(fitted(X, y, weights).team_) == str(fitted(X[copies], y[copies]).team_)


def test_weights_decide_between_rows_that_conflict():
    rows, labels = np.vstack([X, X]), np.append(y, 1 - y)
    assert fitted(rows, labels, np.repeat([0.9, 0.1], len(y))).score(X, y) > 0.9
    assert fitted(rows, labels, np.repeat([0.1, 0.9], len(y))).score(X, y) < 0.1


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_only_the_ratios_of_weights_matter(scale):
    weights = {"sample_weight": np.full(len(y), scale), "class_weight": {0: scale, 1: scale}}
    assert str(fitted(X, y, **weights).team_) == str(fitted(X, y, class_weight=None).team_)


def test_the_rules_serve_as_features_in_a_pipeline():
    labels = X[:, 1] * X[:, 2] > 0
    pipeline = make_pipeline(CMGPClassifier(random_state=0), LogisticRegression())
    assert pipeline.fit(X[:300], labels[:300]).score(X[300:], labels[300:]) > 0.9
    assert len(pipeline[0].get_feature_names_out()) == pipeline[1].n_features_in_


@pytest.mark.parametrize("first", [0.3, 1e16, 1.7e18])
def test_values_that_differ_only_in_their_last_bit_do_no_harm(first):
    steps = np.arange(400) % 3
    close = first + np.spacing(first) * steps
    table = np.c_[close, np.where(steps == 1, X[:, 0] + 4, X[:, 0])]
    assert fitted(table, steps == 1).score(table, steps == 1) > 0.95
    assert np.isfinite(fitted(table[:, :1], steps == 1).predict_proba(table[:, :1])).all()


def test_200_categories_decide():
    rng = np.random.default_rng(0)
    kinds = rng.integers(200, size=5000)
    table = pd.DataFrame({"kind": [f"k{kind}" for kind in kinds], "noise": rng.random(5000)})
    labels = rng.integers(2, size=200)[kinds]
    assert fitted(table[:4000], labels[:4000]).score(table[4000:], labels[4000:]) > 0.99


@pytest.mark.parametrize("others", [y, 0 * y], ids=["two others", "one other"])
def test_a_class_of_one_row_is_recalled(others):
    recalls = []
    for place in X[:20] + np.array([0, 0, 0, 8]):
        model = fitted(np.vstack([X, place]), np.append(others, 2), generations=12)
        assert model.predict([place]) == 2
        assert model.score(X, others) > 0.95
        recalls.append(np.mean(model.predict(place + X / 5) == 2))
    assert np.mean(recalls) > 0.7


def test_three_placeholders_do_no_harm():
    spoiled = X[:300].copy()
    spoiled[:3, 0] = -1e30
    clean = fitted(X[:300], y[:300]).score(X[300:], y[300:])
    assert fitted(spoiled, y[:300]).score(X[300:], y[300:]) >= clean - 0.03 > 0.9


@pytest.mark.parametrize("labels", [y, THREE, np.arange(len(y)) < 5], ids=["2", "3", "rare"])
def test_identifiers_are_not_memorised(labels):
    table = pd.DataFrame({"id": [f"row {i}" for i in range(len(y))], "x": X[:, 0]})
    assert 0 not in named(fitted(table, labels))


def test_an_easy_table_gets_a_handful_of_terms():
    assert fitted(X, X[:, 0] > 0).team_.terms <= 2
    assert fitted(np.where(y, np.nan, 1)[:, None], y).team_.terms == 1
    assert fitted(pd.DataFrame({"kind": np.array(list("abc"))[THREE]}), THREE).team_.terms <= 3


def test_noise_gets_a_handful_of_terms():
    rng = np.random.default_rng(0)
    assert fitted(rng.normal(size=(1000, 10)), rng.integers(2, size=1000)).team_.terms <= 5


def test_an_operator_of_ones_own_counts_its_column_once():
    labels = np.cos(8 * X[:, 0]) > 0
    model = fitted(8 * X, labels, operators=[lgp.Operator("wave", 1, np.cos)], max_terms=1)
    assert model.score(8 * X, labels) > 0.95


ROWS = np.arange(len(y))
AWKWARD = {  # Each has the least accuracy that it should reach.
    "one column": (X[:, :1], y, 0.7),
    "only text": (pd.DataFrame({"kind": np.array(["a", "b", None])[THREE]}), THREE, 1),
    "constant": (np.ones_like(X), y, 0.4),
    "a column of gaps": (np.column_stack([np.full(len(y), np.nan), X]), y, 0.95),
    "many gaps": (with_cells(np.nan, 0.3), y, 0.7),
    "two rows": (X[:2], np.array([0, 1]), 1),
    "infinities": (with_cells(np.inf, 0.02), y, 0.9),
    "huge cells": (with_cells(-1e300, 0.02), y, 0.9),
    "tiny cells": (with_cells(1e-300, 0.3), y, 0.7),
    "huge units": (X * 1e30, y, 0.95),
    "tiny units": (X * 1e-30, y, 0.95),
    "timestamps": (np.column_stack([ROWS + 1.7e12, X]), ROWS > 100, 0.99),
    "conflicting copies": (np.tile(X[:10], (40, 1)), y, 0.4),
    "booleans": (pd.DataFrame(X > 0), (X[:, 0] > 0) ^ (X[:, 1] > 0), 1),
    "forty classes": (np.column_stack([ROWS % 5, ROWS % 8]), ROWS % 40, 0.95),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_is_learned_and_each_row_is_predicted_alone(name):
    table, labels, least = AWKWARD[name]
    model = fitted(table, labels, generations=12)
    together = model.predict_proba(table)
    assert together.sum(axis=1) == pytest.approx(1)
    assert model.score(table, labels) >= least
    for row in range(2):
        assert np.array_equal(model.predict_proba(table[row : row + 1])[0], together[row])


def test_limits_hold_as_classes_come_and_go():
    model = CMGPClassifier(max_terms=7, team_size=2, random_state=0)
    for classes in ([0], [1], [2], [0, 2], [1]):
        rows = np.isin(THREE, classes)
        model.partial_fit(X[rows], THREE[rows])
        assert model.team_.terms <= 7
        assert len(model.team_) <= 2 * len(model.classes_)
    assert model.score(X, THREE) > 0.85
    assert 1 <= model.set_params(max_terms=2).partial_fit(X, THREE).team_.terms <= 2
