import numpy as np
import pandas as pd

from deap_cmgp import data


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
