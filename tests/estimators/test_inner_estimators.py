"""The `estimator` of a stream, and settings that change between trainings."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, lgp, presets

rng = np.random.default_rng(0)
y = rng.integers(1, 3, 400)
X = rng.normal(size=(400, 2)) + y[:, None] * [1, 0]
SMALL = {"generations": 4, "population_size": 10}


def test_an_inner_cmgp_keeps_its_seed():
    inner = CMGPClassifier(**SMALL, random_state=7)
    teams = {str(StreamClassifier(inner, random_state=s).fit(X, y).team_) for s in (None, 1, 2)}
    assert teams == {str(inner.fit(X, y).team_)}


class Contrary(CMGPClassifier):
    def fit(self, X, y):
        return super().fit(X, 3 - y)


@pytest.mark.parametrize("method", ["active", "bv-gp", "ent-pa"])
@pytest.mark.filterwarnings("error:X does not have valid feature names")
def test_a_subclasss_code_runs(method):
    model = StreamClassifier(Contrary(**SMALL), method, examples=False, random_state=0)
    model.fit(X, y)
    assert model.team_.predict([[-1, 0], [4, 0]]).tolist() == [2, 1]  # In the user's own units.
    assert np.mean(model.run(X, y.take).predictions == y) < 0.4


@pytest.mark.parametrize("favoured", [1, 2])
@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC, CMGPClassifier])
def test_class_weight_is_by_the_users_labels(kind, wrap, favoured):
    model = StreamClassifier(wrap(kind(class_weight={favoured: 50})), random_state=0).fit(X, y)
    assert np.mean(model.predict(X) == favoured) > 0.9
    model.teach(X[:100] + 0.01, y[:100])  # The examples now vote, and count the classes likewise.
    assert np.mean(model.predict(X + 0.1) == favoured) > 0.9


@pytest.mark.parametrize("kind", [LogisticRegression, CMGPClassifier])
def test_class_weight_may_name_a_class_that_comes_later(kind):
    model = StreamClassifier(kind(class_weight={0: 50}), random_state=0).fit(X, y)
    model.teach(X[:30] + np.array([0, 9]), [0] * 30)
    assert model.predict([[1, 9], [-2, 0], [5, 0]]).tolist() == [0, 1, 2]


def test_a_class_too_small_for_the_estimator_waits_for_more_rows():
    model = StreamClassifier(QuadraticDiscriminantAnalysis(), random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="class 0 is left out until it has more rows"):
        model.teach([[0, 9]], [0])
    assert np.mean(model.run(X).predictions == y) > 0.6
    model.teach(X[:20] + np.array([0, 9]), [0] * 20)
    assert model.predict([[1, 9]]).tolist() == [0]


def test_whole_weights_are_copies_for_an_estimator_that_takes_no_weights():
    weights = [3] + [1] * 399
    model = StreamClassifier(KNeighborsClassifier(), examples=False)
    assert model.fit(X, y, weights).estimator_.n_samples_fit_ == 402
    assert model.teach(X, [0, *y[1:]]).retrained  # The corrected row still weighs 3.
    assert model.estimator_.n_samples_fit_ == len(model.state_.memory) == 400


@pytest.mark.parametrize("rows", [8, 400])
def test_an_estimators_own_fault_is_still_raised(rows):
    with pytest.raises(ValueError, match="'C' parameter"):
        StreamClassifier(LogisticRegression(C=-1)).fit(X[:rows], y[:rows])


def test_set_params_reaches_the_next_partial_fit():
    model = CMGPClassifier(generations=20, thrift=0.05, random_state=0).fit(X, y)
    assert len(model.team_) > 2
    before = model.trainer_.evolution.generation
    model.set_params(team_size=1, thrift=1, generations=8, class_weight={2: 50}).partial_fit(X, y)
    assert 1 <= len(model.team_) <= 2
    assert model.trainer_.evolution.generation == before + 2
    assert np.mean(model.predict(X) == 2) > 0.9


@pytest.mark.parametrize(
    "settings", [{"preset": "thesis"}, {"operators": ["add", lgp.Operator("tanh", 1, np.tanh)]}]
)
def test_settings_that_make_other_individuals_start_a_new_evolution(settings):
    model = CMGPClassifier(generations=12, random_state=0).fit(X, y)
    model.set_params(**settings).partial_fit(X[:20], y[:20])
    assert model.logbook_[0]["gen"] == 1
    assert len(model.logbook_) > 12 // 4
    assert model.score(X, y) > 0.6


def test_set_params_reaches_xcss_next_partial_fit():
    model = XCSClassifier(population_size=400, min_steps=4000, random_state=0).fit(X, y)
    assert model.population_.experienced().numerosity.sum() == 400
    model.set_params(population_size=100, settings={"mu": 0.5}).partial_fit(X, y)
    assert model.population_.experienced().numerosity.sum() == 100
    assert model.population_.settings.mu == 0.5
    model.set_params(population_size=150).partial_fit(np.tile(X, (5, 1)), np.tile(y, 5))
    assert model.population_.experienced().numerosity.sum() == 150
    assert model.score(X, y) > 0.6


class Counting(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.rows_ = len(y)
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("margin", [0, 1])
def test_the_methods_margin_says_which_unlabelled_rows_teach_the_learner(margin):
    def method(toolbox, rng):
        presets.active(toolbox, rng)
        toolbox.needs.margin = margin

    model = StreamClassifier(Counting(), method, budget=0, random_state=0).fit(X, y)
    model.run(X[:100] + 0.01)
    assert model.teach(X[:30] + np.array([0, 9]), [0] * 30).retrained
    assert (model.estimator_.rows_ > len(model.state_.memory)) == (margin == 0)
