"""Build the benchmarks' files under `$DEAP_CMGP_DATA` from their public sources.

python benchmarks/build_data.py tables FOLDER   # KEEL's .dat files
python benchmarks/build_data.py blocks          # The block streams, from the data cards' sources
python benchmarks/build_data.py NAME FILE       # A natural stream, with its class last

A file that exists is left as it is. `datasets/` says where each source is published.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from streams import NATURAL, STREAMS, draw

from deap_cmgp.data import read_table

# The rows of the first sample, and the equal blocks over which the rest is scored.
LAYOUTS = {
    "electricity": (1000, 10),
    "insects-gradual": (1000, 10),
    "gas-sensors": (445, 4),
    "keystroke": (200, 4),
    "outdoor": (1000, 3),
    "rialto": (1000, 10),
    "ozone": (380, 5),
    "occupancy": (1000, 4),
    "wall-robot": (800, 6),
    "weight-lifting": (1000, 5),
    "bank": (1000, 10),
    "commits-npm": (1000, 6),
}
# The rows that are kept of a long source.
ROWS = {
    "rialto": slice(16_000),
    "occupancy": slice(16_000),
    "weight-lifting": slice(16_000),
    "bank": slice(-16_000, None),
}
# The names of the features, for a source that has other columns too.
FEATURES = {
    "electricity": r"^(?!date$)",
    "occupancy": r"^(Temperature|Humidity|Light|CO2|HumidityRatio)$",
    "weight-lifting": r"^(roll|pitch|yaw|total_accel|gyros|accel|magnet)_",
    "bank": r"^(?!duration$)",
    "commits-npm": r"^(fix|ns|nd|nf|entroph?y|la|ld|lt|ndev|age|nuc|exp|rexp|sexp)$",
}
FIVE_DIGITS = ("gas-sensors", "rialto", "ozone", "occupancy", "weight-lifting", "commits-npm")


def keel_table(path: Path) -> pd.DataFrame:
    """Return a KEEL table, shuffled, without the rows that have a gap."""
    table = pd.read_csv(path, header=None, comment="@", skipinitialspace=True, dtype=str)
    table.columns = [*(f"c{i}" for i in range(table.shape[1] - 1)), "label"]
    table = table.map(str.strip, na_action="ignore")
    return table[~table.isin(["?", "<null>"]).any(axis=1)].sample(frac=1, random_state=0)


def natural_stream(name: str, path: str) -> pd.DataFrame:
    """Return a stream's rows and features in their own order, in blocks."""
    table = read_table(path, label=-1)
    (first, parts), rows = LAYOUTS[name], ROWS.get(name, slice(None))
    X = table.features.filter(regex=FEATURES.get(name, ".")).iloc[rows].copy()
    if name == "ozone":
        X = X.fillna(X.mean())
    if name in FIVE_DIGITS:
        fractions = X.columns[(X % 1 > 0).any()]  # Counts stay exact.
        X[fractions] = X[fractions].map(lambda value: float(f"{value:.5g}"))
    numbers = 1 + np.arange(len(X) - first) * parts // (len(X) - first)
    blocks = ["train"] * first + [f"part-{number}" for number in numbers]
    return X.assign(label=np.asarray(table.labels)[rows], block=blocks)


def write(table: pd.DataFrame, folder: str, name: str) -> None:
    path = Path(os.environ["DEAP_CMGP_DATA"], folder, f"{name}.csv.gz")
    path.parent.mkdir(parents=True, exist_ok=True)
    print("Kept" if path.exists() else "Writing", path)
    if not path.exists():
        table.to_csv(path, index=False)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["tables", folder]:
            for path in sorted(Path(folder).glob("*.dat")):
                write(keel_table(path), "tables", path.stem)
        case ["blocks"]:
            for name in (name for name in STREAMS if name not in NATURAL):
                write(draw(name, seed=0), "streams", name)
        case [name, path] if name in NATURAL:
            write(natural_stream(name, path), "streams", name)
        case _:
            raise SystemExit(__doc__)
