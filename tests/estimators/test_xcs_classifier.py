import pickle

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import StreamClassifier, XCSClassifier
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
    assert "class bad (reward 1000" in str(model.rules_)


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
