import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_iris

from deap_cmgp import CMGPClassifier, presets

X, y = load_iris(return_X_y=True, as_frame=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[y]


@pytest.mark.parametrize("preset", ["tuned", "thesis"])
def test_it_learns_a_table_with_text_gaps_and_string_labels(preset):
    table = X.assign(colour=np.where(y == 1, "blue", "red"))
    table.iloc[::7, 0], table.iloc[::9, 4] = np.nan, None
    model = CMGPClassifier(preset, generations=30, random_state=0).fit(table[::2], NAMES[::2])
    assert model.score(table[1::2], NAMES[1::2]) > 0.9
    assert model.predict_proba(table).sum(axis=1) == pytest.approx(1)
    assert "versicolor" in str(model.team_)
    assert "petal" in str(model.team_)


def test_a_row_without_a_label_is_not_a_class():
    labels = pd.Series(NAMES).mask(y % 2 == 1)
    assert CMGPClassifier(generations=2).fit(X, labels).classes_.tolist() == ["setosa", "virginica"]


def test_a_function_serves_as_a_preset():
    def stop_at_once(toolbox, iset, rng):
        presets.thesis(toolbox, iset, rng)
        toolbox.register("stop", lambda *_: True)

    assert CMGPClassifier(stop_at_once, random_state=0).fit(X, y).trainer_.evolution.generation == 2


@pytest.mark.parametrize(
    ("settings", "table", "labels", "cause"),
    [
        ({"preset": "best"}, X, y, "preset must be one of"),
        ({"generations": 0}, X, y, "generations"),
        ({"population_size": 1.5}, X, y, "population_size"),
        ({"random_state": "x"}, X, y, "random_state"),
        ({}, X[:0], y[:0], "empty"),
        ({}, X[:50], y[:50], "single class"),
        ({}, X, y[:9], "9 labels for 150 rows"),
        ({}, X, y / 3, "continuous"),
        ({}, X * np.nan, y, "nothing but gaps"),
    ],
)
def test_errors_name_the_cause(settings, table, labels, cause):
    with pytest.raises(ValueError, match=cause):
        CMGPClassifier(**settings).fit(table, labels)


def test_importances_are_on_the_users_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"noise": rng.normal(size=300), "kind": rng.choice(list("abcd"), 300)})
    model = CMGPClassifier(generations=30, random_state=0).fit(table, table["kind"] < "c")
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[1] > 0.6


def test_the_votes_and_memberships_are_enough_to_compute_the_probabilities():
    model = CMGPClassifier(team_size=2, random_state=0).fit(X, NAMES)
    scores = np.tile([score.bias for score in model.team_.scores], (len(X), 1))
    for (label, rule), degrees in zip(model.team_.rules, model.memberships(X).T, strict=True):
        scores[:, label] += rule.weight * degrees
    assert len(model.team_) <= 6
    np.testing.assert_allclose(softmax(scores, axis=1), model.predict_proba(X))


def test_memberships_tell_a_row_that_no_program_recognises():
    model = CMGPClassifier("thesis", generations=30, operators=["add", "sub"], random_state=0)
    model.fit(X, y)
    assert np.median(model.memberships(X).max(axis=1)) > 0.7
    far = X + np.random.default_rng(0).normal(0, 100, X.shape)
    assert np.median(model.memberships(far).max(axis=1)) < 0.05


def test_class_weight_moves_the_boundary():
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(2000) < 0.1, "rare", "common")
    table = (rng.normal(size=2000) + (labels == "rare"))[:, None]
    shares = [
        CMGPClassifier(generations=12, class_weight=weight, random_state=0)
        .fit(table, labels)
        .predict_proba(table)[:, 1]
        .mean()
        for weight in (None, "balanced", {"rare": 40})
    ]
    assert shares[0] == pytest.approx(0.1, abs=0.02)
    assert shares[0] + 0.2 < shares[1] < shares[2] - 0.2


@pytest.mark.parametrize("name", presets.LEARNERS)
def test_a_preset_that_only_calls_a_stock_one_gives_the_same_team(name):
    X = np.random.default_rng(0).normal(size=(60, 3))
    stock, wrapped = (
        str(CMGPClassifier(preset, generations=4, random_state=0).fit(X, X[:, 0] > 0).team_)
        for preset in (name, lambda *arguments: presets.LEARNERS[name](*arguments))
    )
    assert stock == wrapped


@pytest.mark.parametrize("kind", ["date", "time", "period", "datetime"])
def test_every_kind_of_time_column_is_refused_by_name(kind):
    times = pd.Series(pd.date_range("2020", periods=len(X), freq="25h"))
    column = {"date": times.dt.date, "time": times.dt.time, "period": times.dt.to_period("D")}
    with pytest.raises(ValueError, match=f"'when' holds {kind}"):
        CMGPClassifier().fit(X.assign(when=column.get(kind, times)), y)
