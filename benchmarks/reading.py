"""Reading and predicting a million rows of CSV, Parquet and a frame, beside pandas's own read.

The rows are synthetic flows. Each job runs in a process of its own, so that its peak memory is its
own, and is timed after a trial on 1,000 rows has loaded what it needs.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from scale import chunks

ROWS = 1_000_000
JOBS = ("pandas", "read_table", "estimator", "workflow", "command")


def prepare() -> None:
    import pandas as pd

    from deap_cmgp.labelling import Workflow

    flows = pd.concat([X.assign(label=y) for X, y in chunks(ROWS)], ignore_index=True)
    for name, rows in (("trial", flows[:1000]), ("flows", flows)):
        rows.drop(columns="label").to_csv(f"{name}.csv", index=False)
        rows.drop(columns="label").to_parquet(f"{name}.parquet")
    Workflow("model").fit(flows[:1000], "label")


def measure(job: str, form: str) -> None:
    import pandas as pd

    from deap_cmgp.data import read_table
    from deap_cmgp.labelling import Workflow

    workflow = Workflow("model")
    jobs: dict[str, Any] = {
        "pandas": pd.read_csv if form == "csv" else pd.read_parquet,
        "read_table": read_table,
        "estimator": workflow.model.predict,
        "workflow": workflow.predict,
        "command": lambda source: workflow.predict(source, f"{source}.out"),
    }
    for name in ("trial", "flows"):
        source = pd.read_parquet(f"{name}.parquet") if form == "frame" else f"{name}.{form}"
        start = time.perf_counter()
        jobs[job](source)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{form:8}{job:11}{seconds:6.2f} s{megabytes:6.0f} MB")


def main(script: Path) -> None:
    subprocess.run([sys.executable, script, "prepare"], check=True)
    for form in ("csv", "parquet", "frame"):
        frames_only = ("estimator", "workflow")
        for job in frames_only if form == "frame" else [j for j in JOBS if j != "estimator"]:
            subprocess.run([sys.executable, script, job, form], check=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        prepare() if sys.argv[1] == "prepare" else measure(*sys.argv[1:])
    else:
        script = Path(__file__).resolve()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main(script)
