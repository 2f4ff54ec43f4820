from pathlib import Path

import numpy as np
import pandas as pd

from deap_cmgp import data
from deap_cmgp.cli.comparisons import FILES


def test_xcs_tables_on_a_stand_in_for_kdd99(command, monkeypatch, tmp_path):
    def stand_in(part, **options):
        numbers = np.arange(200) % 5
        return pd.DataFrame(np.eye(5)[numbers]), pd.Series(np.array(data.KDD99_CLASSES)[numbers])

    monkeypatch.setattr(data, "load_kdd99", stand_in)
    report = command(f"reproduce xcs --runs 2 --jobs 2 --population 200 --data {tmp_path}")
    results = report["mean_and_deviation"]
    assert report["training_file"] == "10%"
    assert results["modified XCS"]["cost"] == results["random forest"]["cost"] == [0, 0]
    assert results["paper, Table III"]["u2r"] == [0.085, 0.121]
    assert sum(name.startswith("+") for name in results) == 4


def test_compare_saves_its_tables_and_pictures(later, command, brief_evolution):
    later[:600].to_csv("all.csv", index=False)
    line = "compare all.csv --label label --train 200 --methods baseline active --budget 0 0.1"
    report = command(f"{line} --runs 2")
    assert list(report["methods"]) == ["baseline", "active-0", "active-0.1"]
    assert list(report["p_values"]["stream"]) == ["active-0", "active-0.1"]
    runs = pd.read_csv("comparison/runs.csv")
    assert (runs["labels"] > 0).tolist() == [False] * 4 + [True] * 2
    assert {path.name for path in Path("comparison").glob("[!.]*")} == set(FILES)
    assert command(f"{line} --runs 2") == report
    assert "--reference" in command(f"{line} --reference ent", fails=True)


def test_the_thesis_takes_real_flows_and_skips_a_missing_source(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def offline(**options):
        return data.load_kdd99(**options | {"download": False})

    monkeypatch.setattr(data.sources.scenarios, "load_kdd99", offline)
    assert "save it as" in command("reproduce thesis --data .", fails=True)

    blocks = {name: {"ssl": {"ssl": 30}, "other": {"skype": 30}} for name in ("train", "skype-1")}
    monkeypatch.setattr(data.sources.recipes, "SPS", blocks)
    flows = {"size": np.repeat([1.5, 9.5], 60), "kind": np.repeat(["SSL", "skype"], 60)}
    pd.DataFrame(flows).to_csv("ucis.csv", index=False)
    line = "reproduce thesis --data . --ucis ucis.csv --scenarios sps kdd --runs 1"
    report = command(f"{line} --literal")
    (scenario,) = report["scenarios"]
    assert (scenario["stream"], list(report["skipped"])) == ("SPS, literal", ["kdd"])
    assert list(scenario["methods"]) == [
        "baseline",
        "ent",
        "ent-pa",
        "bv-gp",
        "bv-pattern",
        "active",
    ]
    assert scenario["methods"]["active"]["detection_rate"] == 1
    assert Path("thesis-results/sps-literal/t-tests.csv").exists()
