import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_set_output_transform_pandas,
    check_transformer_get_feature_names_out,
    parametrize_with_checks,
)

from deap_cmgp import CMGPClassifier, XCSClassifier

X, y = load_iris(return_X_y=True)
MODELS = [
    CMGPClassifier(generations=6, population_size=20, random_state=0),
    XCSClassifier(population_size=400, min_steps=2000, random_state=0),
]


@parametrize_with_checks(MODELS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check", [check_transformer_get_feature_names_out, check_set_output_transform_pandas]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # The checks mix them.
def test_the_names_of_transformed_columns(check):
    check("CMGPClassifier", MODELS[0])


@pytest.mark.parametrize("model", MODELS)
def test_column_names_are_checked(model):
    check_dataframe_column_names_consistency(type(model).__name__, model)


@pytest.mark.parametrize("model", MODELS)
def test_grid_search_over_a_pipeline(model):
    pipeline = make_pipeline(PCA(2), model)
    grid = {f"{pipeline.steps[-1][0]}__population_size": [100, 200]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, y)
    assert search.best_score_ > 0.8
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize("model", MODELS)
def test_partial_fit_learns_a_new_class_and_keeps_the_old(model):
    model, rng = clone(model), np.random.default_rng(0)
    for labels in ([0], [0, 1], [1, 2]):
        rows = rng.choice(np.flatnonzero(np.isin(y, labels)), 1500)
        model.partial_fit(X[rows], y[rows])
    assert model.score(X, y) > 0.85


def test_an_empty_team_does_not_break_a_pipeline():
    X, y = np.ones((40, 2)), np.arange(40) % 4 > 0
    pipeline = make_pipeline(CMGPClassifier(random_state=0), LogisticRegression()).fit(X, y)
    assert pipeline[0].team_.terms == 0
    assert pipeline[0].get_feature_names_out().tolist() == ["(start)"]
    assert pipeline.predict(X).all()
