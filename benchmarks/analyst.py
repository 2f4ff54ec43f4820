"""kdd-blocks as an analyst would meet it: files of 500 rows without labels, `run` and `teach`."""

import contextlib
import io
import tempfile

import numpy as np
import pandas as pd
from common import interval, load_stream

from deap_cmgp.cli import main
from deap_cmgp.experiments import detection_rate

SEEDS, FILE_ROWS = range(5), 500


def command(line: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if main(line.split()):
            raise SystemExit(f"{line} failed")


def trial(table: pd.DataFrame, seed: int) -> tuple[float, float]:
    table.query("block == 'train'").drop(columns="block").to_csv("first.csv", index=False)
    command(f"fit first.csv --label label -o model --seed {seed}")
    stream, predictions, labels = table.query("block != 'train'"), [], 0
    for start in range(0, len(stream), FILE_ROWS):
        rows = stream[start : start + FILE_ROWS].drop(columns=["label", "block"])
        rows.to_csv("next.csv", index=False)
        command(f"run model next.csv -o out-{start}.csv --requests ask-{start}.csv")
        predictions += pd.read_csv(f"out-{start}.csv")["prediction"].tolist()
        asked = pd.read_csv(f"ask-{start}.csv", dtype={"row": int})
        asked.assign(label=stream["label"].to_numpy()[asked["row"]]).to_csv(
            "filled.csv", index=False
        )
        command("teach model filled.csv")
        labels += len(asked)
    blocks = stream.assign(predicted=predictions).groupby("block")
    rates = [detection_rate(rows["label"], rows["predicted"]) for _, rows in blocks]
    return np.mean(rates), labels / len(stream)


if __name__ == "__main__":
    table, results = load_stream("kdd-blocks"), []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            results.append(trial(table, seed))
    rates, shares = zip(*results, strict=True)
    print(f"detection rate {interval(rates)}, labels {np.mean(shares):.1%}")
