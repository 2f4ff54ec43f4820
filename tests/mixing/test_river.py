from datetime import date

import numpy as np
import pytest
from river import checks, datasets, drift, evaluate, metrics
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import CMGPClassifier, StreamClassifier
from deap_cmgp.river import RiverClassifier, watched_by


def test_rivers_estimator_checks():
    checks.check_estimator(RiverClassifier(warm_up=20, generations=2, seed=0))


def test_progressive_validation():
    model = RiverClassifier(generations=20, seed=0)
    score = evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy())
    assert score.get() > 0.82
    assert score.cm.total_weight == 1249  # Only the first row gets no prediction.


def test_a_feature_and_a_class_that_come_late_are_learned():
    model, rng = RiverClassifier(warm_up=50, generations=20, seed=0), np.random.default_rng(0)
    for row in range(600):
        size = rng.normal()
        if row > 200 and row % 3 == 0:
            model.learn_one({"size": size, "flag": "syn"}, "scan")
        else:
            model.learn_one({"size": size}, "large" if size > 0 else "small")
    assert model.predict_one({"size": 1.0, "flag": "syn"}) == "scan"
    assert model.predict_one({"size": -1.0}) == "small"
    assert sum(model.predict_proba_one({}).values()) == pytest.approx(1)


@pytest.mark.parametrize("detector", [drift.ADWIN(), drift.PageHinkley(threshold=10)])
def test_a_river_detector_hears_confidence_fall(detector):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1800)
    X = rng.normal(4.0 * y - 2, 0.5)[:, None]
    X[1200:] /= 20  # Both classes move to the border between them.
    estimator = CMGPClassifier(generations=8, operators=["add", "sub"])
    model = StreamClassifier(estimator, watched_by(detector), random_state=0).fit(X[:200], y[:200])
    result = model.run(X[200:], y[200:].__getitem__)
    assert 1000 <= result.alarms[0].row < 1300
    assert result.retrains[0] == result.alarms[0].row


@pytest.mark.parametrize("name", ["DDM", "EDDM", "FHDDM", "HDDMA", "HDDMW"])
@pytest.mark.parametrize("late", [False, True])
def test_a_detector_that_expects_error_bits_sees_the_labels_flip(name, late):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2700, 1))
    y = (X[:, 0] > 0) ^ (rng.random(len(X)) < 0.05) ^ (np.arange(len(X)) >= 2200)
    method = watched_by(getattr(drift.binary, name)())
    model = StreamClassifier(DecisionTreeClassifier(max_depth=1), method).fit(X[:200], y[:200])
    alarms = []
    for start in range(200, 2700, 100):
        result = model.run(X[start : start + 100], None if late else y[200:].__getitem__)
        model.teach(model.waiting_, y[200 + model.waiting_])
        alarms += result.alarms
    assert any(2000 <= alarm.row < 2300 for alarm in alarms)


@pytest.mark.parametrize("at", [10, 60])
@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ({"size": "n/a?"}, True, "'size' holds numbers"),
        ({"size": 1, "day": date(2020, 1, 1)}, True, "'day' is datetime.date"),
        ({"size": 1}, None, "needs a label"),
    ],
)
def test_a_bad_row_is_refused_at_once_and_costs_no_other(at, x, y, cause):
    clean, troubled = (RiverClassifier(warm_up=50, generations=4, seed=0) for _ in range(2))
    for row, size in enumerate(np.random.default_rng(0).normal(size=100).tolist()):
        if row == at:
            with pytest.raises(ValueError, match=cause):
                troubled.learn_one(x, y)
        for model in (clean, troubled):
            model.learn_one({"size": size}, size > 0)
    assert troubled.predict_proba_one({"size": 0.1}) == clean.predict_proba_one({"size": 0.1})


def test_weights_move_the_boundary_and_a_weight_of_0_teaches_nothing():
    plain, padded, weighted = (RiverClassifier(200, 0.2, 8, seed=0) for _ in range(3))
    for size, noise in np.random.default_rng(0).normal(size=(400, 2)).tolist():
        x, y = {"size": size}, size + noise > 0
        plain.learn_one(x, y)
        padded.learn_one(x, y)
        padded.learn_one({"other": size}, "junk", w=0)
        weighted.learn_one(x, y, w=20.5 if not y and size < -0.8 else 1)
    assert padded.predict_proba_one({"size": 0.1}) == plain.predict_proba_one({"size": 0.1})
    assert (plain.predict_one({"size": -0.4}), weighted.predict_one({"size": -0.4})) == (
        False,
        True,
    )
    memory = weighted.model.state_.memory
    assert set(memory.weights[memory.rows >= 0]) == {1, 20.5}
    with pytest.raises(ValueError, match="w must be"):
        plain.learn_one(x, y, w=-1)


@pytest.mark.parametrize("before", [1, 30])  # During the warm-up, and after it.
def test_a_row_past_the_limit_of_columns_is_refused_and_changes_nothing(before):
    model = RiverClassifier(warm_up=20, generations=2, seed=0)
    for row in range(100):
        if row == before:
            with pytest.raises(ValueError, match="10,001 columns are more than the limit"):
                model.learn_one(dict.fromkeys(range(10_000), 1.0), "wide")
        model.learn_one({"size": row % 2}, row % 2)
    assert model.model.n_features_in_ == 1
    assert model.predict_proba_one({"size": 1}).keys() == {0, 1}
    assert model.predict_one({"size": 1}) == 1


def test_new_features_whose_names_read_alike_each_get_a_column():
    model = RiverClassifier(warm_up=20, generations=2, seed=0)
    for row in range(45):
        model.learn_one({"size": row % 2} | ({1: 0.5, "1": 0.5} if row > 30 else {}), row % 2)
    assert model.model.preprocessor_.encoder.columns.names == ["size", "1", "1'"]


def test_a_warm_up_with_very_many_classes_goes_on_until_it_has_enough_rows():
    model = RiverClassifier(warm_up=100, generations=1, seed=0)
    for row in range(225):  # Sixty classes take (60 / 4) ** 2 rows.
        assert model.model is None
        model.learn_one({"size": row % 60}, row % 60)
    assert len(model.model.state_.memory) == 225
