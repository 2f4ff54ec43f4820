import pickle
import random

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import StreamClassifier, XCSClassifier, load, save
from deap_cmgp.xcs import vote


def flows(n, seed, services=("http", "smtp", "ftp"), longest=60):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"seconds": rng.uniform(10, longest, n), "service": rng.choice(services, n)})
    return X.assign(flat=1), np.where((X["seconds"] > 40) | (X["service"] == "ftp"), "bad", "good")


@pytest.fixture(scope="module")
def model():
    return XCSClassifier(population_size=400, random_state=0).fit(*flows(1000, 0))


def test_it_learns_and_predict_changes_nothing(model):
    before = pickle.dumps(model)
    assert model.score(*flows(500, 1)) > 0.95
    assert model.predict_proba(flows(9, 1, ["new"], 900)[0]).sum(axis=1) == pytest.approx(1)
    assert pickle.dumps(model) == before


def test_printed_conditions_are_true_in_the_users_units(model):
    X, y = flows(2000, 2)
    proven = model.rules_.to_frame().query("experience > 100 and error < 1")
    assert set(proven["class"]) == {"bad", "good"}
    for label, condition in zip(proven["class"], proven["condition"], strict=True):
        assert "flat" not in condition
        query = condition.replace("{", "[").replace("}", "]").replace("any other", "'?'")
        assert np.mean(y[X.eval(query)] == label) > 0.9


def test_the_printed_short_list_is_what_predict_short_does(model):
    X, y = flows(1000, 0)
    left, answers = np.ones(len(X), bool), np.empty(len(X), object)
    for label, condition, coverage, accuracy in model.rules_.short_list().to_numpy():
        query = condition.replace("{", "[").replace("}", "]").replace("any other", "'?'")
        taken = left & (X.eval(query).to_numpy() if query else True)
        answers[taken], left = label, left & ~taken
        assert coverage == pytest.approx(taken.mean(), abs=0.003)
        assert accuracy * coverage == pytest.approx(np.mean(taken & (y == label)), abs=0.003)
        assert f"{label} {'if ' + condition if condition else 'otherwise'}" in str(model.rules_)
    assert np.mean(answers == model.predict_short(X)) > 0.997
    assert np.mean(answers == y) > 0.97 and len(model.short_list_.classes) <= 8


def test_one_rule_can_take_any_set_of_categories():
    X = pd.DataFrame({"letter": list("abcdefgh") * 50})
    y = X["letter"].isin(list("aceg"))
    model = XCSClassifier(population_size=400, random_state=0).fit(X, y)
    assert (model.predict_short(X) == y).all()
    assert model.rules_.to_frame()["condition"].str.count("'").max() >= 8


def test_one_column_needs_no_settings():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    y = np.abs(X[:, 0]) < 0.7
    assert XCSClassifier(random_state=0).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.98


def test_a_long_run_of_one_class_erases_no_other():
    X, y = flows(6000, 0)
    model = XCSClassifier(population_size=200, random_state=0).partial_fit(X[:2000], y[:2000])
    for _ in range(6):
        model.partial_fit(X[y == "bad"], y[y == "bad"])
    assert model.score(X[y == "good"], y[y == "good"]) > 0.9


def test_a_preset_reaches_the_rules_and_keeps_to_the_seed():
    mutated = []

    def mutate(rule):
        mutated.append(random.random())
        return (rule,)

    def preset(toolbox, population, rng):
        toolbox.register("mutate", mutate)

    for _ in range(2):
        XCSClassifier(preset=preset, min_steps=300, random_state=0).fit(*flows(100, 0))
    first, second = np.split(np.array(mutated), 2)
    assert first.tolist() == second.tolist() != []


def test_a_shared_model_keeps_its_short_list_and_no_rows(model, tmp_path):
    save(model, tmp_path / "m.cmgp", predictor_only=True)
    shared, X = load(tmp_path / "m.cmgp"), flows(200, 3)[0]
    assert str(shared.rules_) == str(model.rules_)
    assert (shared.predict_short(X) == model.predict_short(X)).all()
    assert shared._model._sample is None


def test_partial_fit_widens_the_scale_without_changing_what_rules_mean():
    X, y = flows(3000, 0)
    model = XCSClassifier(population_size=4000, random_state=0).partial_fit(X, y)
    before = vote(model.population_, model.preprocessor_.inputs(X)).argmax(axis=1)
    model.partial_fit(pd.DataFrame({"seconds": [9e7], "service": "irc", "flat": 5}), ["worse"])
    after = vote(model.population_, model.preprocessor_.inputs(X)).argmax(axis=1)
    assert np.mean(before == after) > 0.99
    assert model.classes_.tolist() == ["bad", "good", "worse"]


def test_it_serves_as_a_streams_estimator():
    estimator = XCSClassifier(population_size=400, min_steps=4000)
    model = StreamClassifier(estimator, random_state=0).fit(*flows(300, 0, ["http", "smtp"]))
    X, y = flows(800, 1)
    assert np.mean((model.run(X, y.__getitem__).predictions == y)[-300:]) > 0.9


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"variant": "new"}, "variant"),
        ({"population_size": 0}, "population_size"),
        ({"distance": -1}, "distance"),
        ({"settings": {"gamma": 1}}, "cannot hold 'gamma'"),
        ({"settings": {"beta": 2}}, "beta must be"),
    ],
)
def test_errors_name_the_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        XCSClassifier(**settings).fit(*flows(20, 0))


def test_importances_find_two_columns_that_matter_only_together():
    rows = np.random.default_rng(0).normal(size=(3000, 5))
    model = XCSClassifier(random_state=0).fit(rows, rows[:, 1] * rows[:, 3] > 0)
    assert model.feature_importances_[[1, 3]].sum() > 0.7


@pytest.mark.parametrize("in_a_stream", [False, True])
@pytest.mark.parametrize(("start", "span"), [(1.7e9, 5000), (12.5, 1e-4), (3e17, 1e10), (0, 1)])
def test_the_printed_rules_are_true_of_large_and_close_values(start, span, in_a_stream):
    shares = np.random.default_rng(0).random(400)
    table, labels = pd.DataFrame({"t": start + span * shares}), abs(shares - 0.5) < 0.2
    model = XCSClassifier(population_size=200, min_steps=4000, random_state=0)
    model = StreamClassifier(model) if in_a_stream else model
    rules, predicted = model.fit(table, labels).rules_.short_list(), np.full(400, None)
    for label, condition in rules[["class", "condition"]][::-1].to_numpy():
        predicted[table.eval(condition) if condition else slice(None)] = label
    assert np.mean(predicted == labels) > 0.95
