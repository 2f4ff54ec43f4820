from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from deap import tools
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from deap_cmgp import CMGPClassifier, cmgp, experiments, lgp, rules
from deap_cmgp.experiments.plots.style import BLUE, VERMILION
from deap_cmgp.rules.factors import Factor

X = pd.DataFrame({"$a^$": np.linspace(-1, 1, 40), "_b": np.resize([0, 1], 40)})
y = np.where(X["$a^$"] > 0, "_high", "$low^$")


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.add_subplot()
    figure.draw_without_rendering()  # Raises if a name was taken for a formula.


@pytest.fixture(scope="module")
def model():
    return CMGPClassifier(generations=10, operators=["add", "sub"], random_state=0).fit(X, y)


@pytest.fixture(scope="module")
def thesis():
    return CMGPClassifier("thesis", generations=5, random_state=0).fit(X, y)


def with_rule(model, *conditions):
    scores = rules.Score(-1.0, (rules.Rule(3.0, conditions),)), rules.Score()
    return replace(model.team_, scores=scores)


def test_a_rule_is_shaded_as_far_as_it_holds(model, ax):
    edge = rules.Band((Factor((0,)),), low=0.5, soft=0.25)
    experiments.plot_gp_out(with_rule(model, edge), 0, X, y, ax)
    shade = ax.images[0].get_array()[0]
    places = np.linspace(*ax.get_xlim(), len(shade))
    np.testing.assert_allclose(shade, np.clip(2 * places - 0.5, 0, 1), atol=1e-9)
    np.testing.assert_allclose(ax.collections[0].get_offsets()[:, 0], X["$a^$"][:20])

    both = with_rule(model, edge, rules.OneOf((Factor((1,)),), or_missing=True))
    other = experiments.plot_rule(both, 0, X, y, ax.figure.add_subplot())
    assert other.images[0].get_array().max(axis=1).tolist() == [0, 1]


def test_an_explanation_s_bars_add_up_to_the_score(model, ax):
    experiments.plot_explanation(model, X[:1], ax, most=1)
    score = model.explain(X[:1])["score"].iloc[0]
    assert [bar.get_width() for bar in ax.patches] == [pytest.approx(score)]
    experiments.plot_explanation(model, X[-1:], ax.figure.add_subplot())
    with pytest.raises(ValueError, match="one row"):
        experiments.plot_explanation(model, X)


def test_the_front_of_loss_against_terms(model, thesis, ax):
    points = experiments.plot_front(model, ax).lines[0].get_xydata()
    assert points.tolist() == model.front_[["terms", "loss"]].to_numpy().tolist()
    with pytest.raises(ValueError, match="team of rules"):
        experiments.plot_front(thesis)


def test_gp_out_peaks_at_the_gaussian_s_centre(thesis, ax):
    model = thesis
    assert experiments.plot_gp_out(model, 0, X, y, ax) is ax
    outputs, memberships = ax.lines[0].get_data()
    assert outputs[memberships.argmax()] == pytest.approx(model.team_.wrappers.centres[0], abs=1e-3)
    assert len(ax.get_legend().get_texts()) == 3


def test_regions_have_their_class_s_colour_and_fade_where_nothing_is_recognised(ax):
    iset = lgp.InstructionSet(2)
    team = cmgp.teamOfOne(lgp.parse("r0 = copy(x0)", iset), lambda p, X: lgp.execute(p, X, iset))
    experiments.plot_decision_regions(team, X * 10, (y == "_high").astype(int), ax)
    left, middle, right = ax.images[0].get_array()[0, [0, 125, -1]].tolist()
    assert left + right == pytest.approx([*to_rgb(BLUE), 0.4, *to_rgb(VERMILION), 0.4], abs=1e-3)
    assert middle[3] == pytest.approx(0.2, abs=0.02)


def test_an_estimator_s_regions_and_feature_use(model, thesis, ax):
    for each in (model, model.team_, thesis, thesis.team_):
        experiments.plot_decision_regions(each, X, y, ax.figure.add_subplot())
    experiments.plot_feature_use(thesis, ax.figure.add_subplot())
    experiments.plot_feature_use(model, ax)
    assert ax.patches[-1].get_width() == model.feature_importances_.max()
    assert ax.get_yticklabels()[-1].get_text() == r"\$a^\$"


def test_the_front_is_over_all_objectives(ax):
    learners = [cmgp.Learner() for _ in range(3)]
    for learner, values in zip(learners, [(1, 5, 9), (2, 4, 3), (3, 3, 9)], strict=True):
        learner.fitness.values = values
    dominated, front = experiments.plot_pareto_front(learners, ax=ax).collections
    assert (dominated.get_offsets().tolist(), len(front.get_offsets())) == ([[3, 3]], 2)
    assert ax.get_ylabel() == "New coverage (more is better)"


def test_rank_histograms_and_archive_growth(ax):
    experiments.plot_rank_histogram({"early": np.array([1, 0.25]), "late": np.array([0.5])}, ax)
    assert [bar.get_height() for bar in ax.patches] == [1, 0.25, 0.5]
    logbook = tools.Logbook()
    logbook.record(gen=1, learners=3, points=7)
    lines = experiments.plot_archive_growth(logbook, ax.figure.add_subplot()).lines
    assert [line.get_ydata()[0] for line in lines] == [3, 7]


def test_violins_and_label_cost(ax):
    rates = {"$a^$": [0.5, 0.6, 0.9], "b": [1.0, 1.0, 1.0]}
    rows = [(m, s, "x", r, 100, 10 * s, 0, 0) for m in rates for s, r in enumerate(rates[m])]
    names = ["method", "seed", "block", "detection_rate", "rows", "labels", "alarms", "retrains"]
    comparison = experiments.Comparison(pd.DataFrame(rows, columns=names))
    experiments.plot_violins(comparison, block="x", ax=ax)
    assert [line.get_ydata()[0] for line in ax.lines if line.get_linewidth() == 2] == [0.6, 1]
    means = experiments.plot_label_cost(comparison, ax.figure.add_subplot()).collections[1::2]
    assert [m.get_offsets()[0].tolist() for m in means] == [[10, pytest.approx(2 / 3)], [10, 1]]
