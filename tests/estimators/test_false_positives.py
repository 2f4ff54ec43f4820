from copy import deepcopy
from functools import cache

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from deap_cmgp import StreamClassifier, load, save


def rows(n, seed, benign_at=0.0):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(n) < 0.7, "ok", "attack")
    return rng.normal(np.where(y == "ok", benign_at, 1.5)[:, None], 1, (n, 2)) * [1, 0], y


@cache
def fitted_once(rate, n=1500, seed=0, **settings):
    model = StreamClassifier(benign="ok", false_positive_rate=rate, random_state=seed, **settings)
    return model.fit(*rows(n, seed))


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.4])
def test_the_rate_is_kept_and_recall_is_near_the_best_for_it(rate):
    X, y = rows(20_000, 99)
    flags = np.mean([fitted(rate, seed=seed).predict(X) == "attack" for seed in range(6)], axis=0)
    achieved = flags[y == "ok"].mean()
    assert rate / 3 < achieved < 1.2 * rate
    assert flags[y != "ok"].mean() > norm.sf(norm.isf(achieved) - 1.5) - 0.06


def test_the_threshold_follows_benign_rows_that_move(tmp_path):
    model, (X, y) = fitted(0.1), rows(8000, 1, benign_at=1.0)
    assert np.mean(model.predict(X[y == "ok"]) != "ok") > 0.2
    model.run(X[:3000], y.__getitem__)
    save(model, tmp_path / "model")
    flagged = load(tmp_path / "model").run(X[3000:], y.__getitem__).predictions != "ok"
    assert np.mean(flagged[y[3000:] == "ok"]) < 0.15
    assert np.array_equal(flagged, model.run(X[3000:], y.__getitem__).predictions != "ok")
    assert model.state_.memory.held_out.sum() == 40


def test_the_export_and_a_shared_copy_keep_the_threshold(tmp_path):
    model, (X, _), exported = fitted(0.02), rows(500, 1), {}
    exec(model.to_python(), exported)
    save(model, tmp_path / "copy", predictor_only=True)
    assert [exported["predict"]({"x0": x}) for x in X[:, 0]] == model.predict(X).tolist()
    assert np.array_equal(load(tmp_path / "copy").predict(X), model.predict(X))


def test_the_rate_holds_when_a_new_benign_kind_looks_like_the_attacks():
    rates = []
    for seed in range(4):
        X, y = rows(6000, 50 + seed)
        is_new = (np.arange(6000) // 2000 == 1) & (y == "ok")
        X[is_new, 0] += 2
        flagged = fitted(0.02, seed=seed).run(X, y.__getitem__).predictions != "ok"
        rates.append(flagged[y == "ok"].mean())
    assert np.mean(rates) < 0.04


def test_the_team_alone_keeps_the_rate_in_its_export():
    model, (X, y), exported = fitted(0.05), rows(12_000, 1), {}
    model.run(X[:2000], y.__getitem__)
    alone = model.team_alone()
    assert 0.01 < np.mean(alone.predict(X[y == "ok"]) != "ok") < 0.1
    exec(alone.to_python(), exported)
    assert [exported["predict"]({"x0": x}) for x in X[:500, 0]] == alone.predict(X[:500]).tolist()


def test_too_few_labels_are_reported_until_the_audit_has_added_enough():
    with pytest.warns(UserWarning, match="Too few benign labels.* takes 29"):
        model = fitted(0.05, n=40)
    X, y = rows(4000, 1)
    model.run(X, y.__getitem__)
    assert model.rate_in_doubt_ is None


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"benign": "ok"}, "both"),
        ({"benign": "fine", "false_positive_rate": 0.1}, "the labels are 'attack', 'ok'"),
        ({"benign": "ok", "false_positive_rate": 0.5}, "below 0.5"),
        (
            {"benign": "ok", "false_positive_rate": 0.1, "estimator": LogisticRegression()},
            "default",
        ),
    ],
)
def test_what_cannot_be_kept_is_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        StreamClassifier(**settings).fit(*rows(50, 0))
