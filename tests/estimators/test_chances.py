"""`chances` and `confidence`, against the frequencies in rows that the model has not seen."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, save


def rows(n, share, seed, gap=2.0):
    """Two normal classes, whose centres differ by `gap` in each of two columns."""
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < share).astype(int)
    return rng.normal(size=(n, 2)) + gap * y[:, None], y


def is_near(said, true):
    return 1 / 1.5 < said / true < 1.5


@pytest.mark.parametrize("class_weight", ["balanced", None, {1: 100}])
def test_a_rare_class_gets_its_true_chance(class_weight):
    model = CMGPClassifier(class_weight=class_weight, random_state=0).fit(*rows(100_000, 0.001, 0))
    X, y = rows(400_000, 0.001, 1)
    votes, chances = model.predict_proba(X), model.chances(X)
    assert np.array_equal(model.predict(X), votes.argmax(axis=1))
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert is_near(chances[:, 1].mean(), y.mean())
    likeliest = np.argsort(-votes[:, 1])[:4000]
    assert is_near(chances[likeliest, 1].mean(), y[likeliest].mean())
    if class_weight is None:
        np.testing.assert_allclose(chances, votes)


@pytest.mark.parametrize("kind", [CMGPClassifier, StreamClassifier])
@pytest.mark.parametrize("class_weight", ["balanced", None])
def test_sample_weights_say_how_common_rows_are(kind, class_weight):
    X, y = rows(4000, 0.5, 0, gap=1)
    model = CMGPClassifier(class_weight=class_weight, random_state=0)
    model = model if kind is CMGPClassifier else StreamClassifier(model)
    model.fit(X, y, sample_weight=np.where(y, 0.05, 0.95))
    assert is_near(model.chances(rows(20_000, 0.05, 1, gap=1)[0])[:, 1].mean(), 0.05)


@pytest.mark.parametrize("class_weight", ["balanced", None])
def test_partial_fit_counts_the_rows_that_it_no_longer_keeps(class_weight):
    model = CMGPClassifier(class_weight=class_weight, random_state=0)
    model.fit(*rows(30_000, 0.01, 0)).partial_fit(*rows(500, 0.01, 1))
    assert model.memory_.y.mean() > 0.05
    assert is_near(model.chances(rows(50_000, 0.01, 2)[0])[:, 1].mean(), 0.01)


@pytest.mark.parametrize("wrap", [lambda model: model, StreamClassifier])
def test_xcs_undoes_its_own_weights(wrap):
    model = wrap(XCSClassifier(population_size=500, min_steps=20_000, random_state=0))
    model.fit(*rows(3000, 0.05, 0, gap=1))
    assert is_near(model.chances(rows(5000, 0.05, 1, gap=1)[0])[:, 1].mean(), 0.05)


@pytest.mark.parametrize("class_weight", ["balanced", None, {"rare": 20}])
def test_a_wrapped_classifier_gives_the_chances_of_bayes_rule(class_weight):
    (X, y), names = rows(40_000, 0.02, 0, gap=1), np.array(["usual", "rare"])
    model = StreamClassifier(LogisticRegression(class_weight=class_weight)).fit(X, names[y])
    points = np.array([[0.0, 0], [1, 1], [2, 1], [2, 2]])
    exact = expit(points.sum(axis=1) - 1 + logit(0.02))
    np.testing.assert_allclose(model.chances(points)[:, 0], exact, rtol=0.2)


@pytest.mark.parametrize("first_share", [0.02, 0.5])
def test_a_streams_confidence_in_a_rare_class_is_a_frequency(first_share):
    """Most of its labels are of doubtful rows, and the first sample may have been balanced."""
    model = StreamClassifier(random_state=0).fit(*rows(2000, first_share, 0, gap=1.6))
    X, y = rows(30_000, 0.02, 1, gap=1.6)
    result = model.run(X, y.take)
    flagged = (result.predictions == 1) & (np.arange(len(y)) > 10_000)
    assert result.probabilities[flagged, 1].mean() > 1.5 * y[flagged].mean()
    assert is_near(result.confidence[flagged].mean(), y[flagged].mean())


def test_a_threshold_changes_predictions_and_not_chances():
    model = StreamClassifier(benign=0, false_positive_rate=0.01, random_state=0)
    model.fit(*rows(3000, 0.3, 0, gap=1))
    X, y = rows(20_000, 0.3, 1, gap=1)
    assert np.mean(model.predict(X)) < 0.15
    assert model.chances(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)


@pytest.mark.parametrize("predictor_only", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        CMGPClassifier(class_weight={1: 5}, random_state=0),
        XCSClassifier(population_size=100, min_steps=500, random_state=0),
        StreamClassifier(benign=0, false_positive_rate=0.05, examples=False, random_state=0),
    ],
)
def test_a_file_keeps_the_chances(model, predictor_only, tmp_path):
    X, y = rows(500, 0.1, 0)
    save(model.fit(X, y), tmp_path / "model", predictor_only=predictor_only)
    np.testing.assert_array_equal(load(tmp_path / "model").chances(X), model.chances(X))
