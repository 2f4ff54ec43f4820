"""Streams on which a model can go wrong without any sign. benchmarks/faults.py has real ones."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import StreamClassifier

LEARNERS = [None, DecisionTreeClassifier()]


def flows(n, seed, size=500.0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": rng.normal(size, 20, n),
            "time": rng.normal(10, 1, n),
            "hops": rng.normal(0, 1, n),
            "proto": rng.choice(["tcp", "udp"], n),
        }
    )


def slow(X):
    return np.where(X["time"] > 10, "slow", "fast")


@cache
def fitted_once(estimator=None, **settings):
    X = flows(1000, 99)
    return StreamClassifier(estimator, random_state=0, **settings).fit(X, slow(X))


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


def recalls(y, predictions):
    return pd.Series(predictions == y).groupby(y).mean()


@pytest.mark.parametrize("seed", range(3))
def test_correct_labels_on_a_steady_noisy_stream_help_as_in_a_fresh_fit(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_000, 6))
    odds = X[:, 0] + X[:, 1] + np.abs(X[:, 2]) - 1.2
    y = odds + rng.normal(0, 0.7, len(X)) > 0
    model, taught = StreamClassifier(random_state=0).fit(X[:300], y[:300]), range(300)
    first = recalls(y[-5000:], model.predict(X[-5000:])).mean()
    for start in (300, 4300, 8300):
        asked = model.run(X[start : start + 4000]).requested
        model.teach(asked, y[300 + asked])
        taught = [*taught, *(300 + asked)]
    fresh = StreamClassifier(random_state=0).fit(X[taught], y[taught])
    ours, theirs = (recalls(y[-5000:], m.predict(X[-5000:])).mean() for m in (model, fresh))
    assert ours > max(first, theirs) - 0.01


@pytest.mark.parametrize("examples", [True, False])
def test_correct_labels_do_not_wear_down_a_rare_class(examples):
    results = []
    for seed in range(4):  # One fit to 50 rare rows varies by 0.015.
        rng = np.random.default_rng(seed)
        y = rng.random(61_000) < 0.05
        X = rng.normal(size=(len(y), 6)) + np.outer(y, [1.4, 1.4, 0, 0, 0, 0])
        model = StreamClassifier(examples=examples, random_state=0).fit(X[:1000], y[:1000])
        first = recalls(y[21_000:], model.predict(X[21_000:]))
        model.run(X[1000:21_000], y[1000:].__getitem__)
        results.append([first, recalls(y[21_000:], model.predict(X[21_000:]))])
        assert model.team_.terms <= 8
    first, last = np.mean(results, axis=0)
    assert last[1] > 0.75
    assert last.mean() > first.mean() - 0.01


@pytest.mark.parametrize("at_a_time", [1, 400])
def test_labels_of_the_common_class_alone_leave_the_rare_one_known(at_a_time):
    rng = np.random.default_rng(0)
    y = rng.random(40_000) < 0.05
    X = rng.normal(size=(len(y), 6)) + np.outer(y, [1.4, 1.4, 0, 0, 0, 0])
    model = StreamClassifier(random_state=0).fit(X[:1000], y[:1000])
    model.run(X[1000:4000])
    first, common = recalls(y[5000:], model.predict(X[5000:])), X[4000:5000][~y[4000:5000]]
    for start in range(0, 400, at_a_time):
        model.teach(common[start : start + at_a_time], [False] * at_a_time)
    last = recalls(y[5000:], model.predict(X[5000:]))
    assert last[True] > first[True] - 0.1
    assert last.mean() > first.mean() - 0.03


def test_a_new_class_next_to_a_small_known_one_leaves_it_known():
    sizes = {"normal": (500, 800), "scan": (700, 20), "probe": (800, 100)}
    parts = {name: flows(n, size, size) for name, (size, n) in sizes.items()}
    first = pd.concat([parts["normal"], parts["scan"]])
    model = StreamClassifier(random_state=0).fit(first, ["normal"] * 800 + ["scan"] * 20)
    model.teach(parts["probe"], ["probe"] * 100)
    for name, (size, _) in sizes.items():
        assert np.mean(model.predict(flows(300, 1, size)) == name) > 0.9


@pytest.mark.parametrize("estimator", LEARNERS)
@pytest.mark.parametrize(("factor", "offset"), [(1000, 0), (1, 10_000), (20, 0), (0.001, 0)])
def test_a_model_recovers_from_a_change_of_scale(estimator, factor, offset):
    X = flows(4000, 0)
    y, model = slow(X), fitted(estimator)
    result = model.run(X.assign(time=X["time"] * factor + offset), y.__getitem__)
    assert result.unfamiliar[:25].all()
    assert result.alarms[0].features == ("time",)
    assert recalls(y[-1000:], result.predictions[-1000:]).min() > 0.9
    assert result.unfamiliar[-1000:].mean() < 0.2


@pytest.mark.parametrize("estimator", [*LEARNERS, LogisticRegression()])
def test_two_new_classes_far_beyond_the_first_sample_are_told_apart(estimator):
    model = StreamClassifier(estimator, random_state=0).fit(flows(1000, 0), ["normal"] * 1000)
    sizes = np.random.default_rng(1).choice([500, 2000, 9000], 2000)
    y = np.where(sizes == 500, "normal", sizes.astype(str))
    result = model.run(flows(2000, 2, sizes), y.__getitem__)
    assert recalls(y[-500:], result.predictions[-500:]).min() > 0.9


@pytest.mark.parametrize("estimator", LEARNERS)
def test_one_off_categories_leave_room_for_one_that_matters(estimator):
    X = flows(7000, 0).assign(host=[f"h{i}" for i in range(7000)])
    X.loc[4000::5, "host"] = "evil"
    y = np.where(X["host"] == "evil", "attack", slow(X))
    model = StreamClassifier(estimator, random_state=0).fit(X[:1000], y[:1000])
    for start in range(1000, 1500, 100):
        model.teach(X[start : start + 100], y[start : start + 100])
    result = model.run(X[1500:], y[1500:].__getitem__)
    assert recalls(y[-1000:], result.predictions[-1000:]).min() > 0.9


@pytest.mark.parametrize("wrap", [10**9, 2500])
def test_a_climbing_port_raises_no_alarm_costs_no_labels_and_hides_no_flood(wrap):
    X = flows(9000, 0).assign(port=32_768 + np.arange(9000) % wrap)
    y = slow(X)
    X.loc[7000::2, "size"], y[7000::2] = 60.0, "scan"
    model = StreamClassifier(random_state=0).fit(X[:1000], y[:1000])
    quiet = model.run(X[1000:7000], y[1000:].__getitem__)
    assert not quiet.alarms
    assert quiet.unfamiliar.mean() < 0.06
    without = StreamClassifier(random_state=0).fit(X[:1000].drop(columns="port"), y[:1000])
    usual = without.run(X[1000:7000].drop(columns="port"), y[1000:].__getitem__)
    assert len(quiet.requested) < 1.2 * len(usual.requested)
    (alarm,) = model.run(X[7000:], y[1000:].__getitem__).alarms
    assert alarm.row < 6100
    assert alarm.features == ("size",)


@pytest.mark.parametrize("budget", [0, 0.05])
@pytest.mark.parametrize("second", ["size", "hops"])
def test_a_second_change_alarms_while_the_first_goes_on(budget, second):
    model = StreamClassifier(budget=budget, random_state=0).fit(flows(1000, 0), ["normal"] * 1000)
    X = flows(3500, 1)
    X.loc[500:, "size"] += 1000
    X.loc[1500:, second] += 3000
    alarms = model.run(X, lambda rows: ["normal"] * len(rows)).alarms
    assert [(alarm.row // 100, alarm.features) for alarm in alarms] == [
        (5, ("size",)),
        (15, (second,)),
    ]


def test_confidence_falls_on_unfamiliar_rows_and_only_there():
    X, model = flows(500, 0).query("abs(time - 10) > 0.5"), fitted()
    familiar = model.assess(X)
    assert np.mean(familiar.confidence > 0.9) > 0.9
    assert familiar.unfamiliar.mean() < 0.06
    for change in ({"size": 5000}, {"hops": np.nan}, {"proto": None}, {"proto": "icmp"}):
        strange = model.assess(X.assign(**change))
        assert strange.unfamiliar.all()
        assert strange.confidence.max() < 0.9


def test_one_gap_is_unfamiliar_among_many_columns():
    X = np.random.default_rng(0).normal(size=(600, 80))
    model = StreamClassifier(LogisticRegression()).fit(X[:500], X[:500, 0] > 0)
    X[500:, 7] = np.nan
    assert model.assess(X[500:]).unfamiliar.all()


@pytest.mark.parametrize("seed", range(3))
def test_a_kind_that_is_one_row_in_a_hundred_is_found(seed):
    X = flows(5000, seed)
    y = slow(X)
    X.loc[::100, "size"], y[::100] = 620.0, "leak"
    result = fitted().run(X, y.__getitem__)
    assert recalls(y, result.predictions)["leak"] >= 0.86
    assert np.mean(result.predictions[y != "leak"] == "leak") <= 0.005


def test_a_flood_that_has_been_learned_costs_next_to_no_labels():
    X, model = flows(8000, 0, 60.0).assign(time=0.1, hops=0.0, proto="udp"), fitted()
    result = model.run(X, lambda rows: ["flood"] * len(rows))
    assert set(result.predictions[100:]) == {"flood"}
    assert len(result.requested) < 40
    assert set(result.requests.query("row > 2000")["reason"]) == {"audit"}


def test_an_alarm_says_what_moved_in_the_users_units_and_names_rows():
    X = flows(600, 0)
    X.loc[300::3, ["size", "proto"]] = 9000.0, "icmp"
    (alarm,) = fitted(budget=0).run(X).alarms
    moves = {move.column: move for move in alarm.moves}
    assert moves["size"].before == pytest.approx(500, abs=30)
    assert (moves["size"].after, moves["proto"].after) == (9000, "icmp")
    assert (X.loc[list(alarm.examples), "size"] == 9000).tolist() == [True] * 3
    assert " to 9000; proto went from '" in str(alarm)


def test_an_alarms_figures_can_be_checked_against_the_file():
    X = flows(2000, 0).assign(size=np.random.default_rng(1).lognormal(5, 1, 2000))
    model = StreamClassifier(budget=0, random_state=0).fit(X[:500], slow(X[:500]))
    X.loc[1500::3, "size"] *= 1e4  # The nearest earlier rows are the largest, not the usual ones.
    (alarm,) = model.run(X).alarms
    (move,), (first, last) = alarm.moves, alarm.usual_rows
    assert last - first == 999
    assert move.before == X.loc[first:last, "size"].median()
    assert move.after in X.loc[list(alarm.examples), "size"].tolist()
    assert f"typical of rows {first} to {last}" in str(alarm)


def test_confidence_outlasts_a_slow_drift():
    X = flows(4000, 0).query("abs(time - 10) > 0.3")
    X["size"] += 600 * np.sin(np.linspace(0, 2, len(X)))
    model = fitted(budget=0)
    result = model.run(X)
    assert np.mean(result.predictions == slow(X)) > 0.99
    assert result.confidence.mean() > 0.9
    assert result.unfamiliar.mean() < 0.1


@pytest.mark.parametrize("step", [1, 3])
def test_confidence_stays_low_on_a_new_kind_however_long_it_goes_unlabelled(step):
    X = flows(3000, 0)
    X.loc[::step, "size"] = 5000.0
    result = fitted(budget=0).run(X)
    assert result.unfamiliar[::step].all()
    assert result.confidence[::step].max() < 0.4


def test_requests_say_why_and_come_in_order_of_worth():
    X, model = flows(1000, 0), fitted()
    X.loc[500:520, ["size", "time", "hops"]] = 9000.0, 20.0, 0.0
    result = model.run(X)
    requests = result.requests
    assert sorted(requests["row"]) == result.requested.tolist()
    assert requests["worth"].is_monotonic_decreasing
    assert requests.loc[0, "reason"] == "novel"
    assert 500 <= requests.loc[0, "row"] <= 520
    doubtful = requests.query("reason == 'doubtful'")["row"]
    assert (X.loc[doubtful, "time"] - 10).abs().max() < 0.1
    assert "audit" in set(requests["reason"])
    pd.testing.assert_frame_equal(model.requests_, requests)


def test_false_alarms_are_no_commoner_than_promised():
    X = flows(60_000, 0)
    counts = [len(fitted(budget=0, rows_per_false_alarm=n).run(X).alarms) for n in (1000, 60_000)]
    assert 60 >= counts[0] > counts[1] <= 1
