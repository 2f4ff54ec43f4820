import numpy as np
import pytest
from river import checks, datasets, drift, evaluate, metrics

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
