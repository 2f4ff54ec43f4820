"""The ways in which labels reach a stream, and the ways in which that goes wrong."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, presets
from deap_cmgp.data import synthetic_flows

FLOWS = synthetic_flows(seed=0, train_rows=500, block_rows=700)[:2600]
FIRST, X = (part.drop(columns=["label", "block"]) for part in (FLOWS[:500], FLOWS[500:]))
FIRST_LABELS, y = np.split(FLOWS["label"].to_numpy(object), [500])


@cache
def fitted_once(method="active"):
    estimator = CMGPClassifier(generations=12, population_size=20)
    return StreamClassifier(estimator, method, random_state=0).fit(FIRST, FIRST_LABELS)


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


@pytest.fixture(scope="module")
def expected():
    return fitted().run(X, y.__getitem__)


@pytest.mark.parametrize("error", [TimeoutError, KeyboardInterrupt])
def test_a_call_whose_oracle_raises_is_undone(expected, error):
    def failing(rows):
        if rows.max() > 1500:
            raise error
        return y[rows]

    model = fitted()
    with pytest.raises(error):
        model.run(X, failing)
    assert model.classes_.tolist() == ["flood", "normal"]
    again = model.run(X, y.__getitem__)
    np.testing.assert_array_equal(again.confidence, expected.confidence)
    assert again.alarms == expected.alarms != []


def test_short_calls_whose_oracle_fails_leave_no_trace():
    flows = synthetic_flows(seed=0, train_rows=300, block_rows=200)
    X, y = flows.drop(columns=["label", "block"]), flows["label"].to_numpy()
    steady, troubled = (StreamClassifier(random_state=0).fit(X[:300], y[:300]) for _ in range(2))
    X, y, predictions, failures = X[300:], y[300:], [], 0

    def fails_at_last(rows):
        if troubled.state_.seen == start + 50:  # The call has learned from its first 25 rows.
            raise ConnectionError
        return y[rows]

    for start in range(0, len(X), 50):
        try:
            result = troubled.run(X[start : start + 50], fails_at_last)
        except ConnectionError:
            result, failures = troubled.run(X[start : start + 50], y.take), failures + 1
        predictions.append(result.predictions)
    expected = steady.run(X, y.take)
    assert failures > 5
    assert np.concatenate(predictions).tolist() == expected.predictions.tolist()
    assert str(troubled.team_) == str(steady.team_)


@pytest.mark.parametrize(
    "oracle",
    [
        lambda rows: pd.Series(y)[rows].sort_values(),
        lambda rows: pd.Series(y[rows], rows + 500),
        lambda rows: {row: y[row] for row in reversed(rows.tolist())},
        lambda rows: (y[row] for row in rows),
    ],
)
def test_every_form_of_answer_teaches_the_same(expected, oracle):
    np.testing.assert_array_equal(fitted().run(X, oracle).confidence, expected.confidence)


def test_gaps_and_refused_labels_make_no_class():
    model = fitted()
    model.run(X[:100])
    model.teach([1, 2], ("normal", np.nan))
    with pytest.raises(ValueError, match="row 5 is given two"):
        model.teach([5, 5], ["normal", "typo"])
    with pytest.raises(ValueError, match="but got None"):
        model.run(X[100:], lambda rows: None)
    assert model.classes_.tolist() == ["flood", "normal"]


@pytest.mark.parametrize("rows", [np.arange(20), X[:20]])
def test_a_corrected_mistake_leaves_no_trace_in_the_team(rows):
    model = fitted()
    model.run(X[:20])
    model.teach(rows, ["typo"] * 20)
    assert "typo starts at" in str(model.team_)
    lesson = model.teach(rows, y[:20])
    assert (len(lesson.learned), len(lesson.corrected)) == (0, 20)
    assert "typo" not in str(model.team_)
    assert "typo" not in model.predict(X)


@pytest.mark.parametrize("method", ["ent", "ent-pa"])
@pytest.mark.parametrize("batch", [100, 350])
def test_the_entropy_filters_hear_a_change_whose_labels_come_late(method, batch):
    first_alarm = fitted(method).run(X, y.__getitem__).alarms[0].row
    model, alarms = fitted(method), []
    for start in range(0, len(X), batch):
        alarms += model.run(X[start : start + batch]).alarms
        model.teach(model.waiting_, y[model.waiting_])
    assert first_alarm <= alarms[0].row <= first_alarm + batch + 50


def test_a_method_of_ones_own_sees_the_same_novelty_as_the_active_one():
    own = fitted(lambda toolbox, rng: presets.baseline(toolbox, rng))
    np.testing.assert_array_equal(own.assess(X).novelty, fitted().assess(X).novelty)


def with_a_larger_audit(toolbox, rng):
    presets.active(toolbox, rng)
    toolbox.register("query", toolbox.query, audit=0.02)


@pytest.mark.parametrize(
    ("method", "rows"), [("active", 25), (with_a_larger_audit, 25), ("ent", 50)]
)
def test_the_first_request_comes_after_the_documented_spacing(method, rows):
    model, strangers = fitted(method), X.assign(bytes_sent=1e9, recent_ports=1e5)
    assert not len(model.run(strangers[: rows - 1]).requested)
    assert len(model.run(strangers[rows - 1 : rows]).requested)


def test_the_budget_binds_a_query_that_was_registered_again():
    assert not len(fitted(with_a_larger_audit).set_params(budget=0).run(X).requested)
