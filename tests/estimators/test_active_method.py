from copy import deepcopy
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import CMGPClassifier, StreamClassifier, presets
from deap_cmgp.stream import ActiveSettings

KINDS = {  # Centre, and label.
    "web": ([0, 0, 0, 0], "normal"),
    "mail": ([0, 3, 0, 0], "normal"),
    "flood": ([3, 0, 0, 0], "attack"),
    "scan": ([0, 0, 3, 0], "attack"),
    "worm": ([0, 0, 0, 3], "worm"),
    "spam": ([0, 3, 0, 0], "attack"),
}
USUAL = ("web", "mail", "flood")


def blocks(*layout, seed=0):
    rng = np.random.default_rng(seed)
    kinds = np.concatenate([rng.choice(names, n) for n, names in layout])
    X = np.array([KINDS[kind][0] for kind in kinds]) + rng.normal(0, 0.3, (len(kinds), 4))
    return (
        pd.DataFrame(X, columns=list("abcd")),
        np.array([KINDS[kind][1] for kind in kinds]),
        kinds,
    )


@cache
def fitted_once(first=USUAL, estimator=None, **settings):
    if estimator is None:
        estimator = CMGPClassifier(generations=48, population_size=20)
    X, y, _ = blocks((500, first), seed=99)
    return StreamClassifier(estimator, random_state=0, **settings).fit(X, y)


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


def test_one_alarm_for_each_change_names_the_feature_with_no_label():
    X, _, _ = blocks((1000, USUAL), (1500, (*USUAL, "scan")), (1500, (*USUAL, "worm")))
    result = fitted(budget=0).run(X)
    assert [alarm.features[0] for alarm in result.alarms] == ["c", "d"]
    assert 1000 <= result.alarms[0].row < 1100
    assert 2500 <= result.alarms[1].row < 2600
    assert len(result.requested) == 0


def test_a_steady_stream_is_quiet_and_cheap():
    X, y, _ = blocks((10_000, USUAL))
    result = fitted().run(X, y.__getitem__)
    assert result.alarms == []
    assert 0 < len(result.requested) < 200


def test_a_new_kind_is_learned_and_still_known_when_it_recurs():
    X, y, kinds = blocks((1000, (*USUAL, "scan")), (4000, USUAL), (500, (*USUAL, "scan")))
    result = fitted().run(X, y.__getitem__)
    assert np.mean(result.predictions[kinds == "scan"][-130:] == "attack") > 0.97
    assert len(result.alarms) == 1


@pytest.mark.parametrize("seed", range(3))
def test_what_new_labels_contradict_is_dropped(seed):
    X, y, _ = blocks((500, USUAL), (4000, ("web", "spam", "flood")), seed=seed)
    assert np.mean((fitted().run(X, y.__getitem__).predictions == y)[-500:]) > 0.97


@pytest.mark.parametrize("budget", [0, 0.0007, 0.003, 0.05, 1])
def test_requests_stay_within_the_budget_and_savings_are_capped(budget):
    quiet = blocks((3000, USUAL))[0]
    wild = pd.DataFrame(np.random.default_rng(0).normal(0, 9, (1000, 4)), columns=quiet.columns)
    model, counts = fitted(budget=budget), []
    for start in range(0, 4000, 25):
        counts.append(len(model.run(pd.concat([quiet, wild])[start : start + 25]).requested))
        assert sum(counts) <= budget * (start + 25 + 1000)
    assert sum(counts[120:]) <= max(1, budget * 1000) + budget * 1000
    assert bool(sum(counts)) == bool(budget)


def test_one_class_is_enough_to_start():
    X, y, _ = blocks((500, ("web",)), (1000, ("web", "flood")), (1000, ("web", "flood", "worm")))
    model = fitted(first=("web",))
    result = model.run(X, y.__getitem__)
    assert model.classes_.tolist() == ["attack", "normal", "worm"]
    assert np.mean((result.predictions == y)[-500:]) > 0.97


def test_labels_may_be_late_out_of_order_and_partial():
    X, y, _ = blocks((2000, (*USUAL, "scan")))
    model, owed = fitted(), []
    for start in range(0, 2000, 200):
        result = model.run(X[start : start + 200])
        late, owed = owed[::-1], result.requested[::2]
        assert model.teach(late, y[late]).learned == sorted(late)
    assert np.mean(result.predictions == y[-200:]) > 0.97
    assert set(result.requested) <= set(model.waiting_)


def test_teaching_at_once_is_the_same_as_an_oracle():
    X, y, _ = blocks((600, (*USUAL, "scan")))
    expected, model, confidence = fitted().run(X, y.__getitem__), fitted(), []
    for start in range(0, 600, 25):
        result = model.run(X[start : start + 25])
        model.teach(result.requested, y[result.requested])
        confidence += result.confidence.tolist()
    assert confidence == expected.confidence.tolist()


def test_volunteered_rows_need_no_budget_and_labels_can_be_corrected():
    X, _, _ = blocks((60, ("scan",)))
    model = fitted(budget=0)
    model.run(X[:10])
    model.teach(range(10), ["oops"] * 10)
    assert set(model.predict(X[20:])) == {"oops"}
    assert model.teach(range(10), ["attack"] * 10).corrected == list(range(10))
    assert np.mean(model.predict(X[20:]) == "attack") >= 0.95
    worms, labels, _ = blocks((40, ("worm",)))
    model.teach(worms[:10], labels[:10])
    assert np.mean(model.predict(worms[10:]) == "worm") >= 0.95


def test_a_rare_kind_too_near_to_be_novel_is_asked_about_once():
    def method(toolbox, rng):
        presets.active(toolbox, rng)
        toolbox.register("query", toolbox.query, kinds={"novel"})

    model = fitted(method=method)
    X, _, _ = blocks((2000, USUAL))
    probes = pd.DataFrame(np.outer(np.linspace(0, -2, 200), [0, 0, 0, 1]), columns=X.columns)
    novelty = model.assess(probes).novelty
    X.iloc[::100] = probes.iloc[np.abs(novelty - 0.48).argmin()].to_numpy()
    assert np.sum(model.run(X).requested % 100 == 0) == 1


def test_the_newest_labels_get_a_say_where_classes_come_in_runs():
    rng = np.random.default_rng(0)
    y = np.arange(6500) // 250 % 2
    X = rng.normal(y[:, None], 1, (len(y), 2))

    def ageless(toolbox, rng):
        presets.active(toolbox, rng)
        toolbox.register("examples", toolbox.examples, spans=[(np.inf, 0.01)])

    scores = []
    for method in (ageless, "active"):
        model = StreamClassifier(method=method, random_state=0).fit(X[:500], y[:500])
        scores.append(np.mean(model.run(X[500:], y[500:].__getitem__).predictions == y[500:]))
    assert scores[1] > scores[0] + 0.03


def test_settings_reach_the_operators():
    method = partial(presets.active, settings=ActiveSettings(audit=0.04))
    X, _, _ = blocks((2000, USUAL))
    few, many = (
        sum(m.run(X).requests["reason"] == "audit") for m in (fitted(), fitted(method=method))
    )
    assert many > 3 * few > 0


def test_a_label_for_an_expired_row_is_reported():
    X, y, _ = blocks((5100, USUAL))
    model = fitted(budget=0)
    model.run(X)
    with pytest.warns(UserWarning, match="1 label.*expired .*row 7"):
        assert model.teach([7, 5000], y[[7, 5000]]).expired == [7]
    assert model.teach([7], y[[7]], X[7:8]).learned == [7]


@pytest.mark.parametrize(
    "estimator",
    [LogisticRegression(), KNeighborsClassifier(1), LinearSVC(), DecisionTreeClassifier()],
)
@pytest.mark.parametrize("method", ["active", "ent"])
def test_any_scikit_learn_classifier_serves(estimator, method):
    X, y, _ = blocks((1000, USUAL), (1500, ("web", "worm")))
    result = fitted(estimator=estimator, method=method).run(X, y.__getitem__)
    assert np.mean((result.predictions == y)[-500:]) > 0.95
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize("method", ["bv-gp", "bv-pattern", "ent-pa"])
def test_a_method_that_needs_a_point_archive_says_so(method):
    with pytest.raises(ValueError, match="point archive"):
        fitted(estimator=LogisticRegression(), method=method)


def test_a_large_new_kind_gets_a_few_requests_while_its_first_label_is_late():
    X, _, _ = blocks((1500, USUAL))
    X.iloc[::2] = [0.0, 0, 9, 0]
    result = fitted().run(X)
    novel = result.requests.query("reason == 'novel' and row % 2 == 0")
    assert 2 <= len(novel) <= 4


@pytest.mark.parametrize("seed", range(3))
def test_a_few_late_labels_of_a_new_kind_in_a_known_class_count_at_once(seed):
    X, y, kinds = blocks((400, (*USUAL, "scan")), seed=seed)
    model, scans = fitted(allowance=0), np.flatnonzero(kinds == "scan")
    model.run(X)
    model.teach(scans[:4], y[scans[:4]])
    assert np.mean(model.predict(X.iloc[scans]) == "attack") > 0.75
    assert model.score(X[kinds != "scan"], y[kinds != "scan"]) > 0.99
