import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier


@pytest.mark.parametrize("kind", [CMGPClassifier, StreamClassifier, XCSClassifier])
def test_too_many_columns_or_classes_are_refused(kind):
    with pytest.raises(ValueError, match="10,001 columns are more than the limit of 10,000"):
        kind().fit(np.zeros((4, 10_001)), [0, 1, 0, 1])
    with pytest.raises(ValueError, match="1001 classes are more than the limit of 1000"):
        kind().fit(np.zeros((100_100, 1)), np.arange(100_100) % 1001)


@pytest.mark.parametrize("kind", [CMGPClassifier, StreamClassifier, XCSClassifier])
def test_the_names_of_categories_that_are_gone_are_forgotten(kind, monkeypatch):
    monkeypatch.setattr("deap_cmgp.data.encoding.columns.MAX_NAMES", 10)
    y = np.arange(100) % 2
    X = pd.DataFrame({"kind": np.array(["web", "mail"])[y]})
    model = kind(random_state=0).fit(X, y)
    names = pd.DataFrame({"kind": [f"once-{i}" for i in range(20_000)]})
    learn = model.teach if kind is StreamClassifier else model.partial_fit
    learn(pd.concat([X, names]), [*y, *[None] * len(names)])
    assert sorted(model.preprocessor_.encoder.columns.texts.values()) == ["mail", "web"]
    assert model.predict(X).tolist() == y.tolist()


def test_the_names_that_rules_use_outlive_their_rows(monkeypatch):
    monkeypatch.setattr("deap_cmgp.data.encoding.columns.MAX_NAMES", 10)
    monkeypatch.setattr("deap_cmgp.estimators.cmgp_classifier.REMEMBERED_ROWS", 4)
    kinds = np.arange(600) % 30
    X, y = pd.DataFrame({"kind": [f"k{kind}" for kind in kinds]}), kinds < 10
    model = CMGPClassifier(generations=4, random_state=0).fit(X, y)
    assert len(model.preprocessor_.encoder.columns.texts) < 30
    model.set_params(generations=8).partial_fit(X[8:12], y[8:12])
    assert all(f"k{kind}" in model.to_python() for kind in range(10))
