"""The two parts of the default stream model: who decides, and what may leave without rows."""

import pickle
from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, save
from deap_cmgp.data import synthetic_flows
from deap_cmgp.stream.say import Say

FLOWS = synthetic_flows(seed=0, train_rows=500, block_rows=700)
FIRST, X = (part.drop(columns=["label", "block"]) for part in (FLOWS[:500], FLOWS[500:]))
FIRST_LABELS, y = np.split(FLOWS["label"].to_numpy(object), [500])
ESTIMATORS = {
    "rules": None,
    "thesis": CMGPClassifier("thesis", generations=8, population_size=10),
    "xcs": XCSClassifier(population_size=300, min_steps=2000),
    "logistic": LogisticRegression(max_iter=1000, class_weight="balanced"),
}


@cache
def fitted_once(estimator=None, **settings):
    return StreamClassifier(estimator, random_state=0, **settings).fit(FIRST, FIRST_LABELS)


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


@cache
def streamed_once(estimator=None, rows=2000, **settings):
    model = fitted(estimator, **settings)
    model.run(X[:rows], y.__getitem__)
    return model


def streamed(*arguments, **settings):
    return deepcopy(streamed_once(*arguments, **settings))


def exported(model, rows):
    names = {}
    exec(model.to_python(), names)
    return [names["predict"](row) for row in rows.to_dict("records")]


def test_until_the_first_label_the_team_is_the_whole_model():
    model = fitted()
    model.run(X[:1000])
    assert model.examples_ is None
    assert "labelled rows" not in str(model.team_)
    np.testing.assert_array_equal(model.predict_proba(X), model.team_.vote(X)[0])
    assert exported(model, X) == model.predict(X).tolist()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_label_counts_from_the_next_row_with_no_training(name):
    model, scans = fitted(ESTIMATORS[name], allowance=0), X[y == "scan"]
    assert not model.teach(scans[:3], ["scan"] * 3).retrained
    assert np.mean(model.predict(scans[3:]) == "scan") > 0.75
    assert model.score(FIRST, FIRST_LABELS) > 0.98


def test_every_way_of_asking_gives_one_vote():
    model, rows = streamed(), X[2000:2024]
    votes = model.predict_proba(rows)
    assert not np.allclose(votes, model.team_.vote(rows)[0], atol=1e-3)
    np.testing.assert_array_equal(model.assess(rows).probabilities, votes)
    np.testing.assert_array_equal(model.predict_proba(rows[5:6]), votes[5:6])
    np.testing.assert_array_equal(model.run(rows).probabilities, votes)


def test_only_the_active_method_has_examples():
    model = fitted(CMGPClassifier(generations=4), method="ent")
    model.teach(X[:30], y[:30])
    assert model.examples_ is None
    assert exported(model, X[:200]) == model.predict(X[:200]).tolist()


@pytest.mark.parametrize(
    ("name", "settings"),
    [*((name, {}) for name in ("rules", "thesis", "xcs")),
     ("rules", {"benign": "normal", "false_positive_rate": 0.05})],
)  # fmt: skip
def test_an_explanation_adds_up_to_the_vote(name, settings):
    model, rows = streamed(ESTIMATORS[name], **settings), X[2000:2600:20]
    lines = model.explain(rows)
    for (_, own), votes in zip(lines.groupby(level=0), model.predict_proba(rows), strict=True):
        sums = own.groupby("class", sort=False)["contribution"].sum()
        assert sums.to_numpy() == pytest.approx(own.groupby("class", sort=False)["score"].first())
        best = np.sort(votes)[:-3:-1]
        assert softmax(sums) == pytest.approx(best / best.sum(), abs=1e-6)
        assert sums.index[0] == own["predicted"].iloc[0]


def test_an_explanation_names_the_labelled_row_that_decided():
    model, row = fitted(allowance=0), int(np.argmax(y == "scan"))
    model.run(X[: row + 40])
    model.teach([row], ["scan"])
    twin = X[row : row + 1].assign(duration=lambda t: t["duration"] + 1e-4)
    line = model.explain(twin).iloc[0]
    assert line["rule"] == f"labelled row {row} (scan, 40 rows old)"
    assert line["values"].startswith("duration = ")
    assert model.deciding_rules(twin).tolist() == ["(examples)"]
    is_overruled = model.team_.predict(X) != model.predict(X)
    assert (model.deciding_rules(X) == "(examples)").tolist() == is_overruled.tolist()


def test_the_print_says_what_else_decides():
    model = streamed()
    model.run(X[2000:3000])
    part, text = model.examples_, " ".join(str(model.team_).split())
    assert part.voters == len(model.state_.memory) > 500
    assert part.agreement == np.mean(
        model.team_.predict(X[2000:3000]) == model.predict(X[2000:3000])
    )
    assert f"{part.voters} labelled rows vote beside it, and have {part.say:.0%} of the say" in text
    assert f"on {part.agreement:.1%} of the last 1,000" in text
    assert "labelled rows vote" in model.team_._repr_html_()
    assert "labelled rows vote" in str(streamed(ESTIMATORS["xcs"], 300).rules_)


def test_the_say_that_is_shown_before_any_label_is_the_one_that_votes():
    X = np.random.default_rng(0).normal(size=(80, 2))
    model = StreamClassifier(random_state=0).fit(X, X[:, 0] > 0)
    model.state_.say = Say()
    assert model.examples_.say == pytest.approx((0.55 + 0.05 + 0.05) / (0.45 + 0.55 + 0.05 + 0.05))


def test_what_would_leave_without_its_rows_is_refused(tmp_path):
    model = streamed(rows=1000)
    with pytest.raises(ValueError, match=r"team_alone\(\)"):
        model.to_python()
    with pytest.raises(ValueError, match=r"team_alone\(\)"):
        save(model, tmp_path / "copy", predictor_only=True)
    assert not list(tmp_path.iterdir())


def test_the_team_alone_is_up_to_date_exact_and_leaves_the_stream_as_it_was(tmp_path):
    model = streamed(allowance=0)
    before, alone = pickle.dumps(model), model.team_alone()
    assert pickle.dumps(model) == before
    recent = X[1000:2000]
    assert np.mean(model.team_.predict(recent) == model.predict(recent)) < 0.9
    assert alone.agreement_ > 0.97
    assert np.mean(alone.predict(recent) == model.predict(recent)) == pytest.approx(
        alone.agreement_, abs=0.015
    )
    assert exported(alone, X) == alone.predict(X).tolist()
    save(alone, tmp_path / "copy", predictor_only=True)
    copy = load(tmp_path / "copy")
    np.testing.assert_array_equal(copy.predict_proba(X), alone.predict_proba(X))
    assert copy.agreement_ == alone.agreement_


def test_agreement_is_not_measured_on_the_rows_that_were_trained_on():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(3000, 8)), rng.integers(2, size=3000)
    model = StreamClassifier(DecisionTreeClassifier(), random_state=0).fit(rows[:500], labels[:500])
    model.run(rows[500:2000])
    model.teach([0], labels[500:501])
    alone = model.team_alone()
    fresh = np.mean(alone.predict(rows[2000:]) == model.predict(rows[2000:]))
    assert alone.agreement_ == pytest.approx(fresh, abs=0.06)


@pytest.mark.parametrize("name", ["thesis", "xcs", "logistic"])
def test_any_estimator_can_stand_alone(name):
    model = streamed(ESTIMATORS[name])
    alone, rows = model.team_alone(), X[1000:2000]
    assert alone.examples_ is None
    assert alone.classes_.tolist() == sorted(set(alone.predict(X)) | {"flood"})
    agreement = np.mean(alone.predict(rows) == model.predict(rows))
    assert alone.agreement_ == pytest.approx(agreement, abs=0.04)


def test_the_team_stands_alone_after_tables_with_no_stream():
    model = fitted(allowance=0)
    model.teach(X[700:1400:4], y[700:1400:4])
    alone = model.team_alone()
    assert alone.agreement_ > 0.95
    assert alone.score(X[700:1400], y[700:1400]) > 0.95


def test_without_examples_the_team_decides_and_learns_a_new_class_at_once(tmp_path):
    model, scans = fitted(examples=False, allowance=0), X[y == "scan"]
    assert model.teach(scans[:3], ["scan"] * 3).retrained
    assert np.mean(model.predict(scans[3:]) == "scan") > 0.8
    model.set_params(allowance=None).run(X, y.__getitem__)
    assert exported(model, X) == model.predict(X).tolist() == model.team_.predict(X).tolist()
    assert model.score(X, y) > 0.95
    assert not model.explain(X[:20])["rule"].str.contains("labelled").any()
    save(model, tmp_path / "copy", predictor_only=True)
    np.testing.assert_array_equal(load(tmp_path / "copy").predict_proba(X), model.predict_proba(X))


def test_a_team_that_keeps_up_is_left_as_it_is():
    model = fitted()
    before, steady = model.team_.scores, FLOWS[500:1200]
    result = model.run(pd.concat([X[:700]] * 6), np.tile(steady["label"], 6).__getitem__)
    assert len(result.requested) > 10
    assert model.team_.scores == before


@pytest.mark.parametrize("allowance", [0, 0.2, 1])
def test_retraining_stays_within_the_allowance(allowance):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(10_500, 2))
    labels = (rows[:, 0] > 0) ^ (np.arange(len(rows)) // 500 % 2 == 1)  # The team is always behind.
    model = StreamClassifier(LogisticRegression(), allowance=allowance, random_state=0)
    result = model.fit(rows[:500], labels[:500]).run(rows[500:], labels[500:].__getitem__)
    assert 10 * allowance <= len(result.retrains) <= (10 + 5) * allowance + bool(allowance)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"examples": "no"}, "True or False"), ({"allowance": -1}, "allowance")]
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(**settings)


def test_turning_the_examples_off_takes_effect_at_once():
    model = streamed(rows=1000).set_params(examples=False)
    assert exported(model, X) == model.predict(X).tolist()


def test_the_print_and_the_deciding_rule_name_a_threshold():
    model = streamed(benign="normal", false_positive_rate=0.2)
    assert f"{model.state_.limit.shift:+g} is then added" in " ".join(str(model.team_).split())
    assert "(threshold)" in model.deciding_rules(X)
