"""Labelled rows that have no numbers: which are new, and which have come before."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, load, save
from deap_cmgp.labelling import Workflow


def coarse(n, seed):
    """Four columns of three values each, so that most rows have twins."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice(list("abc"), (n, 4)), columns=list("wxyz"))
    chances = np.where((X["w"] == "a") & (X["x"] == "a"), 0.4, 0.01)
    return X, np.where(rng.random(n) < chances, "rare", "common").astype(object)


@cache
def fitted_once():
    return StreamClassifier(CMGPClassifier(generations=12), random_state=0).fit(*coarse(1000, 0))


def fitted(*arguments, **settings):
    return deepcopy(fitted_once(*arguments, **settings))


def counts(lesson):
    return len(lesson.learned), len(lesson.corrected), len(lesson.unchanged)


def remembered(model):
    return pd.Series(model.preprocessor_.classes.decode(model.state_.memory.y)).value_counts()


def test_new_rows_with_familiar_cells_are_new_evidence():
    (later, truth), recalls = coarse(20_000, 2), []
    for seed in range(5):
        model, (X, y) = StreamClassifier(random_state=0), coarse(900, 1 + seed)
        before = model.fit(*coarse(1000, 10 * seed)).predict(later[truth == "rare"])
        rare = remembered(model)["rare"]
        assert counts(model.teach(X[y == "common"][:800], ["common"] * 800)) == (800, 0, 0)
        assert remembered(model)["rare"] == rare
        recalls.append([before == "rare", model.predict(later[truth == "rare"]) == "rare"])
    before, after = np.mean(recalls, axis=(0, 2))
    assert after > before - 0.03 > 0.75


def test_a_table_that_comes_again_counts_once_and_its_changes_correct(tmp_path):
    model, (X, y) = fitted(), coarse(300, 1)
    model.teach(X, y)
    save(model, tmp_path / "model")
    model, order, before = load(tmp_path / "model"), np.arange(300)[::-1], remembered(model)
    assert counts(model.teach(X.iloc[order], y[order])) == (0, 0, 300)
    y[np.flatnonzero(y == "common")[:4]] = "rare"
    assert counts(model.teach(X.iloc[order], y[order])) == (0, 4, 296)
    assert (remembered(model) - before).to_dict() == {"common": -4, "rare": 4}
    assert counts(model.teach(X, y)) == (0, 0, 300)


def test_the_first_sample_is_such_a_table_even_with_weights_as_copies():
    X, y = coarse(200, 0)
    model = StreamClassifier(CMGPClassifier(generations=2)).fit(X, y, [3] + [1] * 199)
    y[0] = "other"
    assert counts(model.teach(X, y)) == (0, 1, 199)
    memory = model.state_.memory
    assert (memory.weights.sum(), memory.weights[-1]) == (202, 3)


def test_a_table_that_has_grown_teaches_its_further_rows_and_stays_one_table():
    model, (X, y) = fitted(), coarse(300, 1)
    model.teach(X[:200], y[:200])
    assert counts(model.teach(X, y)) == (100, 0, 200)
    assert counts(model.teach(X[::-1], y[::-1])) == (0, 0, 300)
    changed = np.array(["other", *y[1:]], object)
    assert counts(model.teach(X[:200], changed[:200])) == (0, 1, 199)
    assert counts(model.teach(X, changed)) == (0, 0, 300)
    assert len(model.state_.memory) == 1300


def test_a_part_of_a_table_is_another_table():
    model, (X, y) = fitted(), coarse(300, 1)
    model.teach(X, y)
    assert counts(model.teach(X[100:200], y[100:200])) == (100, 0, 0)


def test_a_new_column_does_not_hide_a_table():
    model, (X, y) = fitted(), coarse(50, 1)
    model.teach(X, y)
    model.add_column("later")
    assert counts(model.teach(X.assign(later=np.nan), y)) == (0, 0, 50)


@pytest.mark.parametrize("blank", [0, 150])
def test_a_file_is_taught_whole_and_its_blanks_may_be_filled_in_later(blank, tmp_path):
    workflow, (first, labels), (X, y) = (
        Workflow(tmp_path / "model"),
        coarse(1000, 0),
        coarse(400, 1),
    )
    workflow.fit(first.assign(label=labels), "label")
    result = workflow.teach(X.assign(label=np.where(np.arange(400) < blank, None, y)))
    assert (result.learned, result.corrected, result.blank) == (400 - blank, 0, blank)
    result = workflow.teach(X.assign(label=y).sample(frac=1, random_state=0))
    assert (result.learned, result.corrected, result.unchanged) == (blank, 0, 400 - blank)
    assert len(workflow.model.state_.memory) == 1400


def test_every_row_of_the_first_sample_can_be_corrected():
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = StreamClassifier(random_state=0).fit(X, np.where(X[:, 0] > 0, "a", "b"))
    renamed = np.where(X[:, 0] > 0, "high", "low")
    assert counts(model.teach(X, renamed)) == (0, 60, 0)
    assert model.score(X, renamed) > 0.95


def test_other_weights_keep_the_held_out_rows_and_the_size_of_a_large_memory():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = X[:, 0] > 0
    model = StreamClassifier(benign=False, false_positive_rate=0.05, random_state=0).fit(X, y)
    model.teach(X, y, sample_weight=np.where(y, 1, 2.5))
    assert (len(model.state_.memory), model.state_.memory.held_out.sum()) == (3000, 80)


def test_a_table_that_grew_by_blank_rows_is_known_once_they_are_filled_in():
    model, (X, y) = fitted(), coarse(20, 1)
    model.teach(X[:10], y[:10])
    model.teach(X, [*y[:10], *[None] * 10])
    assert counts(model.teach(X[::-1], y[::-1])) == (10, 0, 10)


def test_a_table_that_only_starts_with_a_row_taught_alone_is_new():
    model, (X, y) = fitted(), coarse(20, 1)
    model.teach(X[:1], ["other"])
    assert counts(model.teach(X, y)) == (20, 0, 0)
