"""Files that release 0.2.0 wrote, against what it predicted and held. See version-2/make.py."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import load, save
from deap_cmgp.labelling import Workflow

FOLDER = Path(__file__).with_name("version-2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ROWS = pd.read_csv(FOLDER.with_name("version-1") / "rows.csv")
X, y = ROWS.drop(columns="label"), ROWS["label"].to_numpy()


def opened(name, tmp_path):
    """Return a version 2 file's content, after a further trip through the present format."""
    with zipfile.ZipFile(FOLDER / f"{name}.cmgp") as archive:
        assert json.loads(archive.read("model.json"))["version"] == 2
    save(load(FOLDER / f"{name}.cmgp"), tmp_path / "again")
    return load(tmp_path / "again")


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_predicts_prints_and_holds_what_it_did(name, tmp_path):
    model, old = opened(name, tmp_path), EXPECTED[name]
    np.testing.assert_allclose(model.predict_proba(X[::10]), old["votes"], atol=1e-6)
    assert str(model.team_ if hasattr(model, "team_") else model.rules_) == old["print"]
    if "waiting" in old:
        assert model.waiting_.tolist() == old["waiting"]
        assert model.state_.memory.rows.tolist() == old["remembered"]
        assert model.state_.memory.weights.tolist() == old["weights"]
        np.testing.assert_allclose(model.assess(X[::10]).novelty, old["novelty"], atol=1e-5)


@pytest.mark.parametrize("name", ["stream-active", "stream-limited", "stream-xcs"])
def test_a_stream_goes_on_with_examples(name, tmp_path):
    model = opened(name, tmp_path)
    assert model.examples_ is None
    model.teach(np.arange(240, 273), y[300:333])
    assert model.examples_.voters > 40
    assert np.mean(model.run(X[333:], y[60:].take).predictions == y[333:]) > 0.9


def test_a_table_that_was_taught_is_still_known(tmp_path):
    opened("taught", tmp_path)
    workflow, lesson = Workflow(tmp_path / "again"), ROWS[200:260].copy()
    lesson.loc[200, "label"] = "other"
    result = workflow.teach(lesson)
    assert (result.learned, result.corrected, result.unchanged) == (0, 1, 59)
    assert workflow.teach(ROWS[200:270].drop(index=200)).learned == 10
    assert workflow.teach(ROWS[300:340]).learned == 40


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - {"predictor"}))
def test_a_whole_model_has_chances(name, tmp_path):
    chances = opened(name, tmp_path).chances(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_a_table_models_shares_are_those_of_its_rows(tmp_path):
    model = opened("table", tmp_path)
    totals = pd.Series([1.5, 1] * 30).groupby(y[:60]).sum()  # As `make.py` fitted it.
    odds = model.predict_proba(X) * totals.to_numpy()
    np.testing.assert_allclose(model.chances(X), odds / odds.sum(axis=1, keepdims=True))


def test_a_predictor_cannot_know_its_chances_and_shows_no_confidence(tmp_path):
    with pytest.raises(ValueError, match="does not say how common its classes are"):
        opened("predictor", tmp_path).chances(X)
    Workflow(tmp_path / "again").predict(
        FOLDER.with_name("version-1") / "rows.csv", tmp_path / "o.csv"
    )
    written = pd.read_csv(tmp_path / "o.csv")
    assert written["confidence"].isna().all()
    assert written["prediction"].notna().all()
