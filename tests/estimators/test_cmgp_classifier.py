import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from deap_cmgp import CMGPClassifier, presets

X, y = load_iris(return_X_y=True, as_frame=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[y]


@pytest.mark.parametrize("preset", presets.LEARNERS)
def test_it_learns_a_table_with_text_gaps_and_string_labels(preset):
    table = X.assign(colour=np.where(y == 1, "blue", "red"))
    table.iloc[::7, 0], table.iloc[::9, 4] = np.nan, None
    model = CMGPClassifier(preset, generations=30, random_state=0).fit(table[::2], NAMES[::2])
    assert model.score(table[1::2], NAMES[1::2]) > 0.9
    assert model.predict_proba(table).sum(axis=1) == pytest.approx(1)
    assert "class versicolor" in str(model.team_)
    assert "'petal" in str(model.team_)


def test_a_row_without_a_label_is_not_a_class():
    labels = pd.Series(NAMES).mask(y % 2 == 1)
    assert CMGPClassifier(generations=2).fit(X, labels).classes_.tolist() == ["setosa", "virginica"]


def test_a_function_serves_as_a_preset():
    def stop_at_once(toolbox, iset, rng):
        presets.thesis(toolbox, iset, rng)
        toolbox.register("stop", lambda shares: True)

    assert CMGPClassifier(stop_at_once, random_state=0).fit(X, y).learner_.evolution.generation == 2


@pytest.mark.parametrize(
    ("settings", "table", "labels", "cause"),
    [
        ({"preset": "best"}, X, y, "preset must be one of"),
        ({"generations": 0}, X, y, "generations"),
        ({"population_size": 1.5}, X, y, "population_size"),
        ({"random_state": "x"}, X, y, "random_state"),
        ({}, X[:0], y[:0], "empty"),
        ({}, X[:50], y[:50], "only one class"),
        ({}, X, y[:9], "9 labels for 150 rows"),
        ({}, X, y / 3, "continuous"),
        ({}, X * np.nan, y, "nothing but gaps"),
    ],
)
def test_errors_name_the_cause(settings, table, labels, cause):
    with pytest.raises(ValueError, match=cause):
        CMGPClassifier(**settings).fit(table, labels)
