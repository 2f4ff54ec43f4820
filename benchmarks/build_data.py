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
}


def keel_table(path: Path) -> pd.DataFrame:
    """Return a KEEL table, shuffled, without the rows that have a gap."""
    table = pd.read_csv(path, header=None, comment="@", skipinitialspace=True, dtype=str)
    table.columns = [*(f"c{i}" for i in range(table.shape[1] - 1)), "label"]
    table = table.map(str.strip, na_action="ignore")
    return table[~table.isin(["?", "<null>"]).any(axis=1)].sample(frac=1, random_state=0)


def natural_stream(name: str, path: str) -> pd.DataFrame:
    """Return a stream in its own order, in blocks. Electricity's date is left out."""
    table = read_table(path, label=read_table(path).columns[-1])
    (first, parts), X = LAYOUTS[name], table.features.drop(columns="date", errors="ignore")
    numbers = 1 + np.arange(len(X) - first) * parts // (len(X) - first)
    blocks = ["train"] * first + [f"part-{number}" for number in numbers]
    return X.assign(label=table.labels, block=blocks)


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
