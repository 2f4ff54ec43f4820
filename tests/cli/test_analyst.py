"""fit, run, teach, predict and show."""

import io
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, load, save
from deap_cmgp.cli import main
from deap_cmgp.data import TableReader


def sheet(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def asked(later, command):
    """The requests of a first run, filled in."""
    command("run model later.csv -o out.csv --requests ask.csv")
    rows = sheet("ask.csv")
    return rows.assign(label=later["label"][rows["row"].astype(int)].to_numpy())


def test_the_loop_gives_what_the_estimator_gives(later, command):
    model, predicted = load("model"), {}
    for i, start in enumerate(range(0, len(later), 310)):  # Cut off the grid of tests.
        part = later[start : start + 310]
        part.iloc[:, ::-1].to_csv("part.csv", index=False)
        expected = model.run(part.drop(columns="label"))
        report = command(f"run model part.csv -o out{i}.csv --requests ask{i}.csv")
        out, ask = pd.read_csv(f"out{i}.csv"), pd.read_csv(f"ask{i}.csv")
        assert out["prediction"].tolist() == expected.predictions.tolist()
        predicted |= dict(zip(out["row"], out["prediction"], strict=True))
        assert out["unfamiliar"].tolist() == expected.unfamiliar.tolist()
        assert out["novelty"].tolist() == pytest.approx(expected.novelty, abs=1e-4)
        assert [(a["row"], tuple(a["features"])) for a in report["alarms"]] == [
            (alarm.row, alarm.features) for alarm in expected.alarms
        ]
        assert ask[["row", "reason"]].equals(expected.requests[["row", "reason"]])
        assert ask["prediction"].tolist() == list(map(predicted.get, ask["row"]))
        assert ask["label"].isna().all()  # Although the input has them.
        assert ask["bytes_sent"].tolist() == later["bytes_sent"][ask["row"]].tolist()
        ask.assign(label=later["label"][ask["row"]].to_numpy()).to_csv("done.csv", index=False)
        command("teach model done.csv")
        model.teach(ask["row"], later["label"][ask["row"]])
    assert str(load("model").team_) == str(model.team_)
    assert len(model.classes_) == 5


def test_a_spreadsheets_copy_teaches_the_same(asked, command):
    before = Path("model").read_bytes()
    asked.to_csv("clean.csv", index=False)
    clean = command("teach model clean.csv"), command("show model")
    assert clean[0]["new_classes"] == ["guessing", "leak", "scan"]
    Path("model").write_bytes(before)
    mangled = asked.replace({"normal": " Normal", "flood": "FLOOD "}).sample(frac=1, random_state=0)
    mangled["duration"] = mangled["duration"].str.replace(".", ",")
    mangled.rename(columns=str.upper).iloc[:, ::-1].to_csv(
        "saved.csv", sep=";", index=False, encoding="utf-16"
    )
    assert (command("teach model saved.csv"), command("show model")) == clean


@pytest.mark.parametrize("dropped", [[], ["row"], ["service", "duration"]])
def test_twice_changes_nothing_and_a_changed_label_corrects(dropped, asked, command):
    asked = asked.drop(columns=dropped)
    asked.loc[5:, "label"] = ""
    asked.to_csv("done.csv", index=False)
    first = command("teach model done.csv")
    assert (first["learned"], first["blank"]) == (5, len(asked) - 5)
    taught = Path("model").read_bytes()
    assert command("teach model done.csv")["unchanged"] == 5
    assert Path("model").read_bytes() == taught

    size = len(load("model").state_.memory)
    asked.loc[2, "label"] = "worm"
    asked.to_csv("done.csv", index=False)
    third = command("teach model done.csv")
    assert (third["corrected"], third["unchanged"], third["new_classes"]) == (1, 4, ["worm"])
    assert len(load("model").state_.memory) <= size


def test_an_alert_from_long_ago_can_be_corrected(asked, later, command):
    pd.concat([later] * 4).to_csv("long.csv", index=False)
    command("run model long.csv")
    alerts = sheet("out.csv").query("prediction == 'flood' and row not in @asked.row")[:3]
    alerts[["row"]].assign(label="normal").to_csv("bare.csv", index=False)
    assert command("teach model bare.csv")["expired"] == 3
    alerts.assign(label="normal").to_csv("wrong.csv", index=False)
    assert command("teach model wrong.csv")["learned"] == 3
    assert set(alerts["row"].astype(int)) <= set(load("model").state_.memory.rows)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows.assign(row=rows["row"].to_numpy()[::-1]), "sorted alone"),
        (
            lambda rows: rows.assign(row=rows["row"].to_numpy()[::-1]).drop(columns="state"),
            "sorted alone",
        ),
        (lambda rows: rows[["row", "label"]].assign(pressure=1), "'pressure', and none"),
        (lambda rows: rows.assign(row="99999"), "has seen 1550 rows"),
        (lambda rows: rows.assign(row="x"), "line 2: 'x' is not a row number"),
        (lambda rows: pd.concat([rows, rows.assign(label="worm")]), "different labels"),
        (lambda rows: rows[["label", "service"]], "line 2 needs either"),
        (lambda rows: rows.drop(columns="label"), "no column 'label'"),
    ],
)
def test_a_spoiled_file_teaches_nothing(spoil, cause, asked, command):
    before = Path("model").read_bytes()
    spoil(asked).to_csv("done.csv", index=False)
    assert cause in command("teach model done.csv", fails=True)
    assert Path("model").read_bytes() == before


def test_formulas_and_clashing_names_survive_the_round_trip(later, command):
    rng = random.Random(0)
    rows = pd.DataFrame(
        {"Row": rng.choices(["=1+1", "@x", "-a;=2"], k=300), "confidence": np.arange(300) % 7 / 2}
    )
    rows["prediction"] = np.where(rows["Row"] == "@x", "=cmd()", "007")
    rows.to_csv("odd.csv", index=False)
    command("fit odd.csv --label prediction -o odd")
    command("run odd odd.csv -o out.csv")
    out = sheet("out.csv")
    ours = ["cmgp row", "cmgp prediction", "cmgp confidence", "novelty", "unfamiliar", "rule"]
    assert list(out)[:8] == [*ours, "fault", "prediction"]
    assert set(out["Row"]) == {"'=1+1", "'@x", "'-a;=2"}
    assert set(out["cmgp prediction"]) == {"'=cmd()", "007"}
    out.replace({"007": "7"}).to_csv("back.csv", index=False)  # As a spreadsheet saves it.
    taught = command("teach odd back.csv")
    assert (taught["learned"], taught["new_classes"]) == (300, [])


@pytest.mark.parametrize("learner", ["cmgp", "xcs"])
def test_fit_reports_what_it_read_and_show_speaks_of_the_users_columns(learner, later, command):
    rows = pd.DataFrame(
        {"id": range(100), "port": [80, 22] * 50, "size": np.arange(100) % 9 * 1000}
    )
    rows.assign(kind=["web", "NA"] * 49 + ["", ""]).to_csv("own.csv", index=False)
    report = command(f"fit own.csv --label Kind --categorical port --learner {learner} -o own")
    assert report["classes"] == {"web": 49, "NA": 49}
    assert (report["unlabelled_rows"], report["held_out"]["detection_rate"]) == (2, 1)
    assert (report["numeric_columns"], report["text_columns"]) == (["size"], ["port"])
    assert "row index" in report["notes"][0]
    shown = command("show own")
    assert next(iter(shown["features"])) == "port"
    assert re.search("port in {'80'}" if learner == "xcs" else "port is (80|22)", shown["model"])


def test_predict_changes_nothing_and_prints_a_table(later, capsys):
    before = Path("model").read_bytes()
    assert not main(["predict", "model", "later.csv"])
    out = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert out["prediction"].tolist() == load("model").predict(later.iloc[:, :-1]).tolist()
    assert Path("model").read_bytes() == before


def test_models_saved_from_python_work_too(later, command):
    X, y = later.iloc[:300, :-1], (later["label"][:300] == "flood").astype(int)
    estimator = CMGPClassifier(generations=5, random_state=0)
    save(estimator.fit(X, y), "batch")
    predicted = [row["prediction"] for row in command("predict batch later.csv")["predictions"]]
    assert predicted[:300] == estimator.predict(X).tolist()
    assert "can only 'predict'" in command("run batch later.csv", fails=True)
    save(StreamClassifier(estimator).fit(X, y), "stream")
    command("run stream later.csv --requests ask.csv")
    sheet("ask.csv").assign(label="2.0").to_csv("done.csv", index=False)
    assert command("teach stream done.csv")["new_classes"] == [2]


def test_a_run_that_wants_no_label_can_still_be_taught(later, command):
    later[:3].to_csv("few.csv", index=False)
    assert command("run model few.csv --requests ask.csv")["requested"] == 0
    assert command("teach model ask.csv")["learned"] == 0


@pytest.mark.parametrize(
    ("name", "options", "rows", "features", "classes"),
    [
        ("kdd-small.csv", "--label label", 900, 9, 2),
        ("cicids2017-benign-only.csv", "--label Label", 196, 78, 1),
        ("cicids2018-sample.csv", "--label label", 180, 78, 15),
        ("nsl-kdd-no-header.txt", "--label -2 --ignore -1", 600, 41, 11),
        ("labor.arff", "--label class", 57, 16, 2),
    ],
)
def test_real_files_go_round_the_loop(
    name, options, rows, features, classes, data_home, later, command
):
    if not (path := data_home.parent / "inputs" / name).exists():
        pytest.skip("needs the folder of real input files beside the data")
    report = command(f"fit {path} {options} -o real")
    assert (report["rows"], len(report["classes"])) == (rows, classes)
    assert len(report["numeric_columns"] + report["text_columns"]) == features
    command(f"run real {path} -o out.csv")
    with TableReader("out.csv", schema=load("real").record_.schema) as reader:
        reader.read().cells[:3].to_csv("back.csv", index=False)
    taught = command("teach real back.csv")
    assert (taught["learned"], taught["new_classes"]) == (3, [])


def test_small_values_sorted_apart_are_refused_and_rounded_ones_are_not(later, command):
    rows = pd.DataFrame(np.random.default_rng(0).random((400, 3)) / 500, columns=list("abc"))
    rows.assign(label=rows["a"] > rows["b"]).to_csv("small.csv", index=False)
    command("fit small.csv --label label -o small")
    command("run small small.csv --requests ask.csv")
    asked = pd.read_csv("ask.csv").assign(label=True)
    asked.assign(row=np.roll(asked["row"], 1)).to_csv("apart.csv", index=False)
    assert "sorted alone" in command("teach small apart.csv", fails=True)
    asked.round(4).to_csv("rounded.csv", index=False)
    assert command("teach small rounded.csv")["learned"] == len(asked) > 1


@pytest.mark.parametrize("verb", ["run", "predict"])
def test_thousands_with_a_point_mean_the_same_in_our_output(verb, later, command):
    lines = [f"{size:_};{'big' if size > 2000 else 'small'}" for size in range(500, 4000, 35)]
    Path("de.csv").write_text("\n".join(["Size;label", *lines]).replace("_", "."))
    command("fit de.csv --label label -o de --decimal ,")
    command(f"{verb} de de.csv -o out.csv --decimal ,")
    assert pd.read_csv("out.csv")["Size"].tolist() == list(range(500, 4000, 35))
