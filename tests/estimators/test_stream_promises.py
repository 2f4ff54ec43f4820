import random
from copy import deepcopy
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, load, presets, save


def flows(n, seed, kinds):
    """Rows whose class is told by `service`, or by `size` where the service is the same."""
    rng = np.random.default_rng(seed)
    service, size, label = np.array(kinds, object)[rng.integers(len(kinds), size=n)].T
    X = pd.DataFrame({"service": service, "size": rng.normal(size.astype(float), 0.1)})
    return X.assign(noise=np.where(rng.random(n) < 0.1, np.nan, rng.random(n))), label


OLD = [("http", 1, "normal"), ("smtp", 2, "flood")]
NEW = [("http", 1, "normal"), ("irc", 9, "bot")]
FIRST = flows(300, 0, OLD)
X = pd.concat([flows(1000, 1, OLD)[0], flows(800, 2, NEW)[0]], ignore_index=True)
y = np.concatenate([flows(1000, 1, OLD)[1], flows(800, 2, NEW)[1]])


@cache
def fitted_once(method):
    preset = "tuned" if method == "active" else "thesis"
    estimator = CMGPClassifier(preset, generations=12, population_size=20)
    return StreamClassifier(estimator, method, random_state=0).fit(*FIRST)


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


def global_states():
    return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]


@cache
def whole_run(method):
    """Return the result on all rows, and whether the global generators were left alone."""
    before = global_states()
    return fitted(method).fit(*FIRST).run(X, y.__getitem__), global_states() == before


@pytest.mark.parametrize("method", presets.METHODS)
def test_how_the_stream_is_cut_changes_nothing(method):
    whole, model = whole_run(method)[0], fitted(method)
    cuts = [0, 1, 2, *sorted(random.Random(0).sample(range(3, len(X)), 12)), len(X)]
    parts = [model.run(X[a:b], y.__getitem__) for a, b in pairwise(cuts)]
    for name in ("predictions", "confidence", "novelty", "requested", "retrains"):
        joined = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_array_equal(joined, getattr(whole, name))
    assert [alarm for part in parts for alarm in part.alarms] == whole.alarms


@pytest.mark.parametrize("method", presets.METHODS)
@pytest.mark.parametrize("seed", range(2))
def test_no_prediction_depends_on_its_own_label_or_a_later_row(method, seed):
    rng = np.random.default_rng(seed)
    row = rng.integers(1000, 1300)
    other_X, other_y = X.copy(), y.copy()
    other_X.iloc[row + 1 :] = flows(len(X) - row - 1, seed, [("ftp", -5, "")])[0].to_numpy()
    other_y[row:] = rng.choice(["normal", "worm"], len(y) - row)
    honest = whole_run(method)[0]
    altered = fitted(method).run(other_X, other_y.__getitem__)
    np.testing.assert_array_equal(altered.predictions[: row + 1], honest.predictions[: row + 1])
    np.testing.assert_array_equal(altered.confidence[: row + 1], honest.confidence[: row + 1])


@pytest.mark.parametrize("method", sorted(set(presets.METHODS) - {"baseline"}))
def test_a_class_and_a_category_that_first_appear_mid_stream_are_learned(method):
    # One service for both old classes: a team that read only that would leave Bv-GP blind.
    model = fitted(method).fit(FIRST[0].assign(service="http"), FIRST[1])
    result = model.run(X.replace("smtp", "http"), y.__getitem__)
    assert model.classes_.tolist() == ["bot", "flood", "normal"]
    assert np.mean((result.predictions == y)[-300:]) > 0.95


@pytest.mark.parametrize("later", [{"flat": 5.0}, {"empty": 2.0}, {"text": "new"}])
def test_a_column_that_first_tells_anything_mid_stream_is_learned(later):
    first = FIRST[0].assign(flat=0.0, empty=np.nan, text="old")
    model = StreamClassifier(CMGPClassifier("thesis", generations=40), "bv-gp", random_state=0)
    model.fit(first, FIRST[1])
    normal = first[FIRST[1] == "normal"]
    model.teach(normal[:70].assign(**later), ["worm"] * 70)
    assert np.mean(model.predict(normal[70:].assign(**later)) == "worm") > 0.9
    assert np.mean(model.predict(normal[70:]) == "normal") > 0.9


@pytest.mark.parametrize("method", presets.METHODS)
def test_the_global_generators_are_left_alone(method):
    assert whole_run(method)[1]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: StreamClassifier(method="best").fit(*FIRST), "method must be one of"),
        (lambda: StreamClassifier(budget=5).fit(*FIRST), "budget must be a share"),
        (lambda: StreamClassifier(spacing=0).fit(*FIRST), "spacing"),
        (lambda: StreamClassifier().fit(X[:0], []), "empty"),
        (lambda: StreamClassifier(method="ent").fit(X[:9], ["a"] * 9), "single class, 'a'"),
        (lambda: StreamClassifier().run(X), "not fitted"),
        (lambda: fitted("ent").run(X[:0]), "empty"),
        (lambda: fitted("ent").run(X[["size"]]), "lacks column"),
        (lambda: fitted("ent").run(X, lambda rows: ["normal"]), "1 labels for 50 rows"),
        (lambda: fitted("ent").run(X, lambda rows: rows % 2), "mix strings and numbers"),
        (lambda: fitted("ent").teach([0], ["normal"]), "no row 0"),
    ],
)
def test_errors_name_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_classes_that_have_left_the_stream_keep_their_printed_rules(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(3500) // 500 + rng.integers(3, size=3500)
    rows = rng.normal(rng.uniform(-10, 10, (9, 6))[labels])
    model = StreamClassifier(random_state=0).fit(rows[:500], labels[:500])
    model.run(rows[500:2500], labels[500:].__getitem__)
    save(model, tmp_path / "model")
    before, resumed = model.team_.scores, load(tmp_path / "model")
    for each in (model, resumed):
        each.run(rows[2500:], labels[500:].__getitem__)
    assert str(resumed.team_) == str(model.team_)
    assert model.team_.n_classes > len(before)
    assert any(old.rules == new.rules for old, new in zip(before, model.team_.scores, strict=False))
    assert model.score(rows, labels) > 0.9
