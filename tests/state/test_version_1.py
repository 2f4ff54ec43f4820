"""Files that release 0.1.0 wrote, against what it predicted and held. See version-1/make.py."""

import json
import re
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
import sympy
from deap import base

from deap_cmgp import StreamClassifier, cmgp, lgp, load, presets, rules, save, xcs

FOLDER = Path(__file__).with_name("version-1")
TABLE_TEAMS = ["literal", "operators", "thesis", "tuned"]
ACTIVE_STREAMS = ["command-line", "stream-active", "stream-xcs"]
THESIS_STREAMS = ["stream-bv-gp", "stream-ent", "stream-ent-pa"]
STREAMS = [*ACTIVE_STREAMS, *THESIS_STREAMS, "stream-baseline"]
MODELS = [*TABLE_TEAMS, "xcs", *STREAMS]
TEAMS = [name for name in MODELS if "xcs" not in name]
ROUNDING = {"rtol": 0, "atol": 1e-6}  # `make.py` kept six decimals.
ROWS = pd.read_csv(FOLDER / "rows.csv")
X, y = ROWS.drop(columns="label"), ROWS["label"].to_numpy()


def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@cache
def saved_again(name):
    with TemporaryDirectory() as folder:
        save(load(FOLDER / f"{name}.cmgp"), path := Path(folder, "again"))
        return path.read_bytes()


def opened(name, tmp_path):
    """Return a version 1 file's content, after a further trip through the present format."""
    (tmp_path / "again").write_bytes(saved_again(name))
    return load(tmp_path / "again")


def without_formulas(printed):
    """Release 0.1.0 wrote the analytic quotient as `div`, and said so in a last line."""
    return re.sub(r" of\n.*|\n\ndiv\(a, b\) is .*", "", printed)


def text_of(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def assert_holds(memory, old):
    for field in ("X", "y", "rows"):
        np.testing.assert_array_equal(getattr(memory, field), np.array(old[field], float))


def test_every_file_is_tested():
    names = {path.stem for path in FOLDER.glob("*.cmgp")}
    assert names == {*MODELS, "checkpoint", "tuned-checkpoint"}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_as_it_did(name, tmp_path):
    model, old = opened(name, tmp_path), expected(name)
    assert model.classes_.tolist() == old["classes"]
    np.testing.assert_allclose(model.predict_proba(X[::10]), old["votes"], **ROUNDING)


@pytest.mark.parametrize("name", TEAMS)
def test_a_team_prints_as_it_did_around_its_formulas(name, tmp_path):
    printed = str(opened(name, tmp_path).team_)
    assert without_formulas(printed) == without_formulas(expected(name)["print"])


@pytest.mark.parametrize("name", ["xcs", "stream-xcs"])
def test_xcs_prints_as_it_did(name, tmp_path):
    assert str(opened(name, tmp_path).rules_) == expected(name)["print"]


@pytest.mark.parametrize("name", TABLE_TEAMS)
def test_a_table_model_remembers_its_rows(name, tmp_path):
    assert_holds(opened(name, tmp_path).memory_, expected(name)["memory"])


@pytest.mark.parametrize("name", ["operators", "thesis", "tuned", "xcs"])
def test_a_table_model_learns_a_new_class(name, tmp_path):
    model = opened(name, tmp_path).partial_fit(X[200:300], y[200:300])
    assert model.classes_.tolist() == ["flood", "ok", "scan"]
    assert set(model.predict(X[300:][y[300:] == "flood"])) == {"flood"}


def test_the_literal_preset_goes_on_and_evolves_programs_for_a_new_class(tmp_path):
    """At this size its older programs outbid them, as they do in a model that was never saved."""
    model = opened("literal", tmp_path)
    assert model.trainer_.evolution.generation == 4
    model.partial_fit(X[200:300], y[200:300])
    assert model.trainer_.evolution.generation == 5
    assert model.classes_.tolist() == ["flood", "ok", "scan"]
    assert set(model.team_.wrappers.labels) == {0, 1, 2}


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_holds_what_it_did(name, tmp_path):
    model, old = opened(name, tmp_path), expected(name)
    assert_holds(model.state_.memory, old["memory"])
    assert model.state_.seen == old["seen"]
    assert model.record_.taught.tolist() == old["taught"]
    assert list(model.state_.waiting) == [row for row, _ in old["waiting"]]
    for row, cells in old["waiting"]:
        np.testing.assert_array_equal(model.state_.content(row), np.array(cells, float))
    assert model.state_.notes == {}


@pytest.mark.parametrize("name", THESIS_STREAMS)
def test_a_thesis_stream_runs_on_as_it_would_have(name, tmp_path):
    result, old = opened(name, tmp_path).run(X[333:]), expected(name)["next"]
    assert result.requested.tolist() == old["requested"]
    assert [alarm.row for alarm in result.alarms] == old["alarms"]
    np.testing.assert_allclose(result.novelty, old["novelty"], **ROUNDING)


def test_the_baseline_runs_on_as_it_would_have(tmp_path):
    model, old = opened("stream-baseline", tmp_path), expected("stream-baseline")
    result = model.run(X[333:])
    assert result.requested.tolist() == old["next"]["requested"]
    assert [alarm.row for alarm in result.alarms] == old["next"]["alarms"]
    # What release 0.1.0 reported as this method's novelty was 1 - membership.
    memberships = model.state_.history.ring.membership[old["seen"] : model.state_.seen]
    np.testing.assert_allclose(1 - memberships, old["next"]["novelty"], **ROUNDING)


@pytest.mark.parametrize("name", ACTIVE_STREAMS)
def test_an_active_stream_runs_on_alike_before_and_after_a_further_save(name, tmp_path):
    """It measures distances otherwise than release 0.1.0, so it asks about other rows."""
    model, old = opened(name, tmp_path), expected(name)
    result, direct = model.run(X[333:]), load(FOLDER / f"{name}.cmgp").run(X[333:])
    assert result.requested.tolist() == direct.requested.tolist() != []
    np.testing.assert_array_equal(result.novelty, direct.novelty)
    assert [alarm.row for alarm in result.alarms] == old["next"]["alarms"]


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_takes_its_answers_and_a_new_class(name, tmp_path):
    model = opened(name, tmp_path)
    model.run(X[333:])
    waiting = model.waiting_
    assert model.teach(waiting, y[60 + waiting]).learned == waiting.tolist()
    assert model.waiting_.tolist() == []
    model.teach(X[:30].assign(size=-40.0), ["late"] * 30)
    assert "late" in model.classes_


@pytest.mark.parametrize("name", TEAMS)
def test_the_printed_formulas_compute_a_teams_votes(name):
    team = load(FOLDER / f"{name}.cmgp").team_
    team.legend.preprocessor = None  # It then takes the inputs themselves.
    symbols = list(map(sympy.Symbol, team.legend.iset.names))
    rows = np.random.default_rng(0).normal(size=(40, len(symbols)))
    outputs = np.empty((len(team), len(rows)))
    by_class = np.argsort(team.wrappers.labels, kind="stable")
    for i, text in zip(by_class, re.findall(r" of\n +(.*)", str(team)), strict=True):
        outputs[i] = sympy.lambdify(symbols, sympy.sympify(text), "numpy")(*rows.T)
    np.testing.assert_allclose(outputs, team.execute(team.programs, rows), rtol=1e-4, atol=1e-5)
    on_paper = replace(team, execute=lambda *_: outputs)
    np.testing.assert_allclose(on_paper.vote(rows)[0], team.vote(rows)[0], atol=1e-3)


def fresh_rows(n=4000):
    """Return new rows of the source that `make.py` drew from, and their labels."""
    rng = np.random.default_rng(1)
    c = rng.integers(0, 3, n)
    size = (rng.normal(size=n) + np.array([0, 3, 12])[c]).round(1)
    rate = np.where(rng.random(n) < 0.05, np.nan, rng.lognormal(c, 1.5).round(1))
    proto = np.where(c == 2, "icmp", rng.choice(["tcp", "udp"], n))
    labels = np.array(["ok", "scan", "flood"])[c]
    return pd.DataFrame({"size": size, "rate": rate, "proto": proto}), labels


@pytest.mark.parametrize(
    ("name", "in_0_1_0"),  # What that release scores after the same lesson.
    [("tuned", 0.9545), ("operators", 0.954), ("stream-active", 0.9568), ("command-line", 0.953)],
)
def test_a_tuned_model_goes_on_with_rules_as_well_as_it_would_have(name, in_0_1_0, tmp_path):
    direct, model = load(FOLDER / f"{name}.cmgp"), opened(name, tmp_path)
    assert isinstance(model.team_, cmgp.VotingTeam)
    for each in (direct, model):
        (each.teach if hasattr(each, "teach") else each.partial_fit)(X[200:330], y[200:330])
    save(model, tmp_path / "after")
    model = load(tmp_path / "after")
    assert isinstance(model.team_, rules.RuleTeam)
    assert np.array_equal(model.predict_proba(X), direct.predict_proba(X))
    standard_error = np.sqrt(in_0_1_0 * (1 - in_0_1_0) / len(fresh_rows()[1]))
    assert model.score(*fresh_rows()) >= in_0_1_0 - standard_error


def test_a_default_stream_takes_todays_settings_and_a_users_own_stay():
    old = load(FOLDER / "command-line.cmgp").state_.learner
    new = StreamClassifier().fit(X[:20], y[:20]).state_.learner
    assert old.settings == new.settings
    assert load(FOLDER / "operators.cmgp").operators == ["add", "aq", "log1p_abs", "sqrt"]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.cmgp")), ids=lambda path: path.stem)
def test_the_file_is_of_version_1(path):
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["version"] == 1


def test_todays_tuned_preset_goes_on_from_a_tuned_checkpoint(tmp_path):
    old, toolbox = opened("tuned-checkpoint", tmp_path), base.Toolbox()
    assert np.array_equal(old["team"].predict(old["X"]), old["predictions"])
    presets.tuned(toolbox, old["iset"], old["rng"])
    team, logbook = rules.eaRules(old["evolution"], toolbox, old["X"], old["y"], 10, verbose=False)
    assert logbook[0]["gen"] == 1  # The rules are new, and count their own generations.
    assert np.mean(team.predict(old["X"]) == old["y"]) > 0.97
    save(team, tmp_path / "after")
    assert load(tmp_path / "after").scores == team.scores


def test_saving_again_drops_the_cells_of_an_ignored_column(tmp_path):
    assert b"@example.org" in text_of(FOLDER / "command-line.cmgp")
    assert opened("command-line", tmp_path).record_.schema["columns"] == [*ROWS.columns, "email"]
    assert b"@example.org" not in text_of(tmp_path / "again")


def edited(tmp_path, ledger, change=lambda text: text):
    """Return the command line's model, with another ledger and perhaps another description."""
    with zipfile.ZipFile(FOLDER / "command-line.cmgp") as archive:
        text, arrays = archive.read("model.json").decode(), archive.read("arrays.bin")
    before = np.array(expected("command-line")["taught"], "<i8").tobytes()
    with zipfile.ZipFile(tmp_path / "edited", "w") as archive:
        archive.writestr("model.json", change(text))
        archive.writestr("arrays.bin", arrays.replace(before, np.array(ledger, "<i8").tobytes()))
    return load(tmp_path / "edited")


def test_what_was_taught_to_an_earlier_fit_is_dropped(tmp_path):
    old = expected("command-line")
    stale = [[old["seen"], 0], [old["taught"][0][0], 3], [old["waiting"][0][0], 0]]
    kept = old["taught"][3:]
    record = edited(
        tmp_path, stale + kept, lambda t: t.replace('["name", "size"]', '["name", "a"]')
    )
    assert record.record_.taught.tolist() == kept
    assert record.record_.schema is None


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"Coding"', '"Popen"', "'Popen'"),
        ('"<f8"', '"O"', "unknown entry"),
        ('"biases"', '"b"', "'biases'"),
        ('"operator add"', '"os.x"', ".*missing 1 required"),
    ],
)
def test_a_damaged_file_is_refused(old, new, fault, tmp_path):
    with pytest.raises(ValueError, match=rf"damaged \({fault}"):
        edited(tmp_path, expected("command-line")["taught"], lambda text: text.replace(old, new))


def test_a_checkpoint_holds_what_it_did(tmp_path):
    stored, old = opened("checkpoint", tmp_path), expected("checkpoint")
    rows = np.array(old["X"])
    outputs = lgp.execute(stored["programs"], rows[:5], stored["iset"])
    np.testing.assert_allclose(outputs, old["outputs"], rtol=1e-6)
    assert stored["team"].predict(rows).tolist() == old["team"]
    np.testing.assert_allclose(xcs.vote(stored["rules"], rows[:5]), old["rules"])
    assert stored["logbook"].select("gen") == old["generations"]
    assert [generator.random() for generator in stored["generators"]] == old["draws"]
    population = stored["created"].population
    assert [list(each.fitness.values) for each in population] == old["fitness"]
    assert type(population[0]).__name__ == "OldIndividual"
    assert type(stored["evolution"].population[0]) is cmgp.Learner
    state = stored["state"]
    assert state.notes == {"mine": [1, "two"]}
    assert state.budget.bank == 7.5


def test_a_list_of_models_opens_whole():
    stored = load(FOLDER.with_suffix(".cmgp"))
    rows = np.array(stored["rows"], object)
    assert len(stored["models"]) == 4
    for model, votes in zip(stored["models"], stored["votes"], strict=True):
        assert model.predict_proba(rows) == pytest.approx(votes, abs=1e-6)
    for model in stored["models"][:2]:
        assert "late" in model.partial_fit(rows, ["late"] * len(rows)).classes_
    for model in stored["models"][2:]:
        waiting = model.waiting_.tolist()
        assert model.teach(waiting, ["late"] * len(waiting)).learned == waiting != []
        assert len(model.run(rows).predictions) == len(rows)
