"""No file for sharing holds a rare cell. For the stored models, see version-2/make_addresses.py."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, presets, save
from deap_cmgp.cli import main
from deap_cmgp.data.encoding.columns import fingerprint
from deap_cmgp.labelling import Workflow

FOLDER = Path(__file__).with_name("version-2") / "addresses"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ROWS = pd.read_csv(FOLDER / "rows.csv")
X, y = ROWS.drop(columns="label"), ROWS["label"].to_numpy()
RARE = {sender for sender in X["sender"] if not sender.startswith("often")}
COMMON = set(X["sender"]) - RARE
XCS = XCSClassifier(population_size=60, min_steps=400, random_state=0)
PAPER = clone(XCS).set_params(variant="modified")
THESIS = CMGPClassifier("thesis", generations=4, population_size=6, random_state=0)
REFUSAL = "'sender'.*Fit a new model"


def named_in(path):
    """Return the senders that a file holds, as text or as a fingerprint in any form."""
    with zipfile.ZipFile(path) as archive:
        stored = b"".join(map(archive.read, archive.namelist())).lower()

    def forms(text):
        key = fingerprint(text)
        return text.encode(), b"%d" % key, np.float64(key).tobytes(), int(key).to_bytes(6, "little")

    return {text for text in RARE | COMMON if any(f.lower() in stored for f in forms(text))}


def assert_shares_only_common_cells(model, path):
    """Share it in each form, and then again from the file that was shared."""
    for part in [model, *([model.team_] if hasattr(model, "team_") else [])]:
        save(part, path, predictor_only=part is model)
        assert named_in(path) == COMMON
        save(load(path), path)
        assert named_in(path) == COMMON
        assert np.array_equal(load(path).predict(X), model.predict(X))
    save(model, path)
    save(load(path), path, predictor_only=True)
    assert named_in(path) == COMMON


@pytest.mark.parametrize("model", [XCS, PAPER, THESIS])
@pytest.mark.parametrize("copies", [1, 6])
def test_a_fit_names_no_rare_cell(model, copies, tmp_path):
    model = clone(model).fit(pd.concat([X] * copies), np.tile(y, copies))
    assert_shares_only_common_cells(model, tmp_path / "model")


@pytest.mark.parametrize("model", [THESIS, StreamClassifier(THESIS, "bv-gp", random_state=0)])
def test_whole_weights_make_no_cell_common(model, tmp_path):
    model = clone(model).fit(X, y, np.where(y == "bad", 10, 1))
    assert_shares_only_common_cells(model, tmp_path / "model")


@pytest.mark.parametrize("model", [XCS, PAPER, THESIS])
def test_cells_that_were_named_while_the_column_had_few_are_withdrawn(model, tmp_path):
    model, path = clone(model), tmp_path / "model"
    for start in [*range(0, 300, 20)] * 2:
        model.partial_fit(X[start : start + 20], y[start : start + 20])
        save(model, path)  # The counts must outlast a save.
        model = load(path)
    assert_shares_only_common_cells(model, path)
    printed = (
        str(model.team_) if hasattr(model, "team_") else model.explain(X).to_csv(columns=["rule"])
    )
    assert not any(sender in printed for sender in RARE)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [*((THESIS, m) for m in presets.METHODS), *((XCS, m) for m in ("active", "ent", "baseline"))],
)
@pytest.mark.parametrize("first", [30, 200])
def test_a_stream_names_no_rare_cell(method, estimator, first, tmp_path):
    model = StreamClassifier(estimator, method, examples=False, random_state=0)
    model.fit(X[:first], y[:first]).run(X[first:])
    model.teach(X[first:], y[first:])
    path = tmp_path / "model"
    save(model, path, predictor_only=True)
    assert not named_in(path) & RARE
    assert np.array_equal(load(path).predict(X), model.predict(X))


def test_a_team_that_was_trained_before_a_withdrawal_is_shared_without_the_cells(tmp_path):
    model = clone(THESIS).fit(X[:30], y[:30])
    team = model.team_
    rows = model.preprocessor_.columns.read(X[30:])
    model.preprocessor_.learn(rows, y[30:])  # As a stream does when it puts off retraining.
    for part in (model, team, {"teams": [team]}):
        save(part, tmp_path / "model", predictor_only=part is model)
        assert not named_in(tmp_path / "model") & RARE


def test_a_wrapped_estimator_gets_no_input_for_a_rare_cell():
    model = StreamClassifier(LogisticRegression(), random_state=0).fit(X[:30], y[:30])
    model.teach(X[30:], y[30:])
    names = {name.removeprefix("sender=") for name in model.preprocessor_.encoder.names}
    assert names & (RARE | COMMON) == COMMON


@pytest.mark.parametrize("estimator", [THESIS, XCS])
def test_a_file_layout_is_shared_without_rare_spellings(estimator, tmp_path):
    workflow = Workflow(tmp_path / "model")
    workflow.fit(FOLDER / "rows.csv", "label", StreamClassifier(estimator, random_state=0))
    assert set(workflow.model.preprocessor_.encoder.columns.spellings[1].texts) >= RARE
    workflow.share(tmp_path / "by-workflow")
    assert not main(["share", str(tmp_path / "model"), "-o", str(tmp_path / "by-command")])
    assert named_in(tmp_path / "by-workflow") == named_in(tmp_path / "by-command") == COMMON


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_predicts_what_it_did(name):
    model = load(FOLDER / f"{name}.cmgp")
    votes = model.vote(X[::5])[0] if name == "team" else model.predict_proba(X[::5])
    np.testing.assert_allclose(votes, EXPECTED[name], atol=1e-6)


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - {"by-size"}))
def test_a_stored_model_that_names_rare_cells_is_not_shared(name, tmp_path):
    model, path = load(FOLDER / f"{name}.cmgp"), tmp_path / "model"
    if is_whole := not name.startswith(("team", "predictor")):
        save(model, path)
        assert np.array_equal(load(path).predict_proba(X), model.predict_proba(X))
        model = load(path)
    path.write_bytes(b"earlier")
    with pytest.raises(ValueError, match=REFUSAL):
        save(model, path, predictor_only=is_whole)
    if hasattr(model, "team_"):
        for part in (model.team_, {"teams": [model.team_]}):
            with pytest.raises(ValueError, match=REFUSAL):
                save(part, path)
    if "rules" in name:
        with pytest.raises(ValueError, match=REFUSAL):
            model.to_python()
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("share", name) for name in ("xcs", "stream-bv-gp", "predictor-xcs", "stream-rules")),
        ("export", "stream-rules"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--team-alone"]])
def test_the_commands_refuse_and_write_nothing(command, name, options, tmp_path, capsys):
    path, out = shutil.copy(FOLDER / f"{name}.cmgp", tmp_path / "model"), tmp_path / "out"
    assert main([command, str(path), "-o", str(out), *options])
    assert "'sender'" in capsys.readouterr().err
    with pytest.raises(ValueError, match=REFUSAL):
        getattr(Workflow(path), command)(out, team_alone=bool(options))
    assert not out.exists()
    assert path.read_bytes() == (FOLDER / f"{name}.cmgp").read_bytes()


def test_stored_rules_that_name_no_rare_cell_are_shared(tmp_path):
    model = load(FOLDER / "by-size.cmgp")
    save(model, tmp_path / "model", predictor_only=True)
    assert not named_in(tmp_path / "model")
    assert "example.org" not in model.to_python()


@pytest.mark.parametrize("name", ["xcs", "thesis"])
def test_a_stored_model_keeps_its_codes_until_it_is_fitted_again(name, tmp_path):
    model = load(FOLDER / f"{name}.cmgp")
    before = model.preprocessor_.encoder.categories
    assert model.partial_fit(X[:20], y[:20]).preprocessor_.encoder.categories == before
    with pytest.raises(ValueError, match=REFUSAL):
        save(model, tmp_path / "model", predictor_only=True)
    assert_shares_only_common_cells(model.fit(X, y), tmp_path / "model")
