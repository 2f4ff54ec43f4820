"""What the commands tell an analyst, and how they take an imperfect day's files."""

import runpy
from pathlib import Path

import pandas as pd
import pytest

from deap_cmgp import load


@pytest.mark.parametrize("verb", ["run", "predict"])
def test_a_bad_row_is_marked_and_the_others_are_as_without_it(verb, later, command):
    lines, model = Path("later.csv").read_text().splitlines(), Path("model").read_bytes()
    clean = command(f"{verb} model later.csv")["predictions"]
    Path("model").write_bytes(model)
    lines[300:300] = ["tcp,http,closed,oops,1,2,3,4", "tcp,http"]
    Path("bad.csv").write_text("\n".join(lines))
    report = command(f"{verb} model bad.csv")
    bad = report["predictions"][299:301]
    assert (report["rows"], report["bad_rows"]) == (len(later), 2)
    assert [(row["prediction"], row["fault"][:8]) for row in bad] == [
        (None, "line 301"),
        (None, "line 302"),
    ]
    assert [row for row in report["predictions"] if not row["fault"]] == clean


def test_teach_passes_over_a_marked_row_until_it_has_a_label(later, command):
    later[:50].astype(object).assign(duration=["oops", *later["duration"][1:50]]).to_csv("bad.csv")
    assert "'oops'" in command("fit bad.csv --label label -o other", fails=True)
    command("run model bad.csv -o out.csv")
    assert "'oops'" in command("teach model out.csv", fails=True)
    out = pd.read_csv("out.csv", dtype=str)
    out.assign(label=out["label"].where(out["fault"].isna())).to_csv("done.csv", index=False)
    assert command("teach model done.csv")["learned"] == 49


def test_a_quiet_hour_succeeds_each_time(later, command):
    later[:0].to_csv("quiet.csv", index=False)
    assert command("run model quiet.csv")["predictions"] == []
    assert command("run model quiet.csv -o out.csv")["rows"] == 0
    assert list(pd.read_csv("out.csv"))[:2] == ["row", "prediction"]
    assert command("predict model quiet.csv")["rows"] == 0


def test_predictions_carry_probabilities_and_the_deciding_rule(later, command):
    model, X = load("model"), later.drop(columns="label")
    command("predict model later.csv -o out.csv --probabilities")
    out = pd.read_csv("out.csv")
    assert out[["p(flood)", "p(normal)"]].to_numpy() == pytest.approx(
        model.predict_proba(X), abs=1e-4
    )
    reasons = model.explain(X).query("rule != '(start)'")
    favour = reasons["contribution"].where(
        reasons["class"] == reasons["predicted"], -reasons["contribution"]
    )
    best = (
        reasons.assign(favour=favour)
        .query("favour > 0")
        .sort_values("favour")
        .groupby(level=0)
        .last()
    )
    assert out["rule"].tolist() == best["rule"].reindex(X.index, fill_value="(start)").tolist()
    command("run model later.csv -o ran.csv --probabilities")
    assert pd.read_csv("ran.csv")["p(flood)"].equals(out["p(flood)"])


def test_alarms_go_to_a_file_with_their_time_and_values(later, command):
    times = pd.date_range("2024-01-01", periods=len(later), freq="s").astype(str)
    later.assign(seen=times).to_csv("timed.csv", index=False)
    first = command("run model timed.csv --alarms alarms.csv")["alarms"][0]
    line = pd.read_csv("alarms.csv", dtype=str).iloc[0]
    assert line["time"] == first["time"] == times[first["row"]]
    assert line[["column", "before", "after"]].tolist() == list(
        map(str, first["moves"][0].values())
    )


def test_explain_finds_rows_by_number_or_line(later, command):
    command("run model later.csv -o out.csv --requests ask.csv")
    row = int(pd.read_csv("ask.csv")["row"][3])
    expected = (
        load("model").explain(later.drop(columns="label").loc[[row]])["contribution"].tolist()
    )
    for choice in (f"ask.csv --rows {row}", "ask.csv --lines 5", f"later.csv --rows {row}"):
        reasons = command(f"explain model {choice}")["reasons"]
        assert [(r["row"], r["contribution"]) for r in reasons] == [(row, c) for c in expected]
    assert "no row 99999" in command("explain model later.csv --rows 99999", fails=True)


def test_export_writes_a_file_that_predicts_the_same(later, command):
    command("export model -o rules.py")
    predict, X = runpy.run_path("rules.py")["predict"], later.drop(columns="label")
    assert list(map(predict, X.to_dict("records"))) == load("model").predict(X).tolist()
    assert "exists" in command("export model -o rules.py", fails=True)


def test_teach_says_how_often_it_was_right_and_which_rules_came(later, command):
    command("run model later.csv --requests ask.csv")
    ask = pd.read_csv("ask.csv")
    ask["label"] = later["label"][ask["row"]].to_numpy()
    ask.to_csv("ask.csv", index=False)
    report = command("teach model ask.csv")
    assert (report["right"], report["judged"]) == (sum(ask["label"] == ask["prediction"]), len(ask))
    assert any(" for scan if " in rule for rule in report["rules_added"])


def test_fit_names_a_column_that_gives_the_label_and_a_blank_in_it_is_unfamiliar(later, command):
    rows = later[:600].assign(kind=later["label"], label=later["label"] != "normal")
    rows.assign(**{"detailed-label": rows["kind"]}).to_csv("leaky.csv", index=False)
    notes = " ".join(command("fit leaky.csv --label label -o leaky")["notes"])
    assert "'kind' alone gives the label" in notes
    assert "--ignore kind" in notes
    assert "Left out column 'detailed-label'" in notes
    rows.assign(kind="").to_csv("blank.csv", index=False)
    predictions = command("predict leaky blank.csv")["predictions"]
    assert all(row["unfamiliar"] and row["confidence"] < 0.9 for row in predictions)


def test_fit_takes_a_false_positive_rate_and_says_if_it_cannot_vouch(later, command):
    later[:300].to_csv("few.csv", index=False)
    line = "fit few.csv --label label -o limited --benign normal --rows-per-false-alarm 5000"
    assert "both" in command(line, fails=True)
    assert "Too few benign" in command(f"{line} --false-positive-rate 0.001")["notes"][-1]
    assert not command(f"{line} --false-positive-rate 0.1")["notes"]
    assert (load("limited").state_.limit.rate, load("limited").rows_per_false_alarm) == (0.1, 5000)
