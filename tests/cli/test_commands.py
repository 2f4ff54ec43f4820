import json

import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.metrics import recall_score

from deap_cmgp.cli import main
from deap_cmgp.data.sources.generators import synthetic_flows

BASELINE = ["--label", "label", "--method", "baseline"]


@pytest.fixture
def flows():
    return synthetic_flows(train_rows=200, block_rows=100)


@pytest.fixture
def stream(tmp_path, capsys, brief_evolution):
    """Save a frame and run `stream` on it. Gives the exit status, the output and the errors."""

    def run(frame, *options, name="flows.csv"):
        frame.to_csv(tmp_path / name, index=False)
        status = main(["stream", str(tmp_path / name), *BASELINE, *map(str, options)])
        return status, *capsys.readouterr()

    return run


def test_the_saved_predictions_bear_out_the_printed_scores(stream, flows, tmp_path):
    folder = tmp_path / "new" / "results"
    status, out, _ = stream(flows, "--block", "block", "--json", "--out", folder)
    report, saved = json.loads(out), pd.read_csv(folder / "predictions.csv")
    assert status == 0
    assert saved["label"].tolist() == flows["label"][200:].tolist()
    rates = [
        recall_score(rows.label, rows.prediction, labels=rows.label.unique(), average="macro")
        for _, rows in saved.groupby("block", sort=False)
    ]
    assert [block["detection_rate"] for block in report["blocks"]] == pytest.approx(rates)
    assert report["detection_rate"] == pytest.approx(sum(rates) / 5)
    assert (report["label_share"], report["retrains"], report["alarms"]) == (0, 0, [])
    assert json.loads((folder / "report.json").read_text()) == report
    assert imread(folder / "timeline.png").std() > 0
    assert len(list(folder.iterdir())) == 3


def test_block_and_train_give_the_model_the_same_rows(stream, flows):
    _, by_block, _ = stream(flows, "--block", "block", "--json")
    _, by_count, _ = stream(flows, "--train", 200, "--json")
    assert json.loads(by_block)["classes"] == json.loads(by_count)["classes"]


def test_a_column_called_block_is_learned_from_only_on_request(stream):
    answers = ["a", "b"] * 150
    frame = pd.DataFrame({"x": 1, "Block": answers, "label": answers})
    _, out, err = stream(frame, "--train", 200, "--json")
    assert "Left out column 'Block'" in err
    assert json.loads(out)["detection_rate"] == 0.5
    _, out, _ = stream(frame, "--train", 200, "--json", "--keep", "block")
    assert json.loads(out)["detection_rate"] == 1


def test_rows_with_no_label_are_counted_and_not_scored(stream, flows):
    flows.loc[[0, 300, 301], "label"] = None
    _, out, _ = stream(flows, "--block", "block")
    assert "labelled sample of 199" in out
    assert "not scored: 2" in out


def test_a_formula_is_saved_as_text(stream, flows, tmp_path):
    stream(flows.replace({"label": {"flood": "=1+1"}}), "--block", "block", "--out", tmp_path)
    saved = pd.read_csv(tmp_path / "predictions.csv")
    assert saved["label"].str.endswith("=1+1").any()
    assert not saved["label"].str.startswith("=").any()


def test_the_input_is_never_replaced(stream, flows, tmp_path):
    status, _, err = stream(flows, "--block", "block", "--out", tmp_path, name="predictions.csv")
    assert status == 1
    assert "would replace the input" in err
    assert pd.read_csv(tmp_path / "predictions.csv").shape == flows.shape


def test_bad_input_gets_one_line_that_names_the_cause(stream, flows, tmp_path):
    for cause, (status, out, err) in {
        "no rows": stream(flows[:0]),
        "single class": stream(flows.assign(label="normal"), "--block", "block"),
        "nothing is left to stream": stream(flows.drop(columns="block")),
        "'phase'": stream(flows, "--block", "phase"),
        "--out folder": stream(flows, "--block", "block", "--out", tmp_path / "flows.csv"),
    }.items():
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert cause in err


def test_a_missing_file_is_named(tmp_path, capsys):
    assert main(["stream", str(tmp_path / "absent.csv"), *BASELINE]) == 1
    assert "absent.csv" in capsys.readouterr().err


def test_the_demo_says_it_is_synthetic_and_reports_every_block(capsys):
    assert main(["demo"]) == 0
    out, err = capsys.readouterr()
    assert "Synthetic" in err
    blocks = [line.split()[0] for line in out.splitlines()[1:6]]
    assert blocks == ["flood", "scan", "guessing", "leak", "scan-again"]
    assert "False positives" in out
    team = out[out.index("The final team") :].splitlines()
    assert len(team) <= 30 and max(map(len, team)) <= 100
    starts = {line.split()[0] for line in team if " starts at " in line}
    assert starts == {"normal", "flood", "scan", "guessing", "leak"}


def test_in_the_demo_retraining_beats_never_retraining(capsys):
    def detection_rate(method):
        assert main(["demo", "--json", "--method", method]) == 0
        return json.loads(capsys.readouterr().out)["detection_rate"]

    assert detection_rate("ent") > detection_rate("baseline")
