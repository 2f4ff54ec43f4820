"""Time and peak memory when a job has ten times the rows. The rows are synthetic flows.

Each job runs in a process of its own, and this one imports nothing heavy, since a child's peak
memory counts what it was forked from. It needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHUNK = 50_000


def chunks(rows: int) -> Iterator[tuple[Any, Any]]:
    from deap_cmgp.data import synthetic_flows

    for seed in range(rows // CHUNK):
        flows = synthetic_flows(seed, train_rows=CHUNK, block_rows=1)[:CHUNK]
        yield flows.drop(columns=["label", "block"]), flows["label"]


def write(rows: int) -> None:
    with open("flows.csv", "w") as file:
        for X, y in chunks(rows):
            X.assign(label=y).to_csv(file, header=not file.tell(), index=False)


def fit(rows: int) -> None:
    from common import best_time

    from deap_cmgp import CMGPClassifier
    from deap_cmgp.data import read_table

    table = read_table("flows.csv", label="label")
    reading = best_time(lambda: read_table("flows.csv", label="label"), repeats=1)
    fitting = best_time(CMGPClassifier(random_state=0).fit, table.features, table.labels)
    print(f"{rows:,} rows: reading takes {reading:.2f} s, and fit {fitting:.2f} s", flush=True)


def stream(rows: int) -> None:
    from deap_cmgp import StreamClassifier

    model = StreamClassifier(random_state=0)
    for number, (X, y) in enumerate(chunks(rows)):
        if not number:
            model.fit(X[:1000], y[:1000])
        model.run(X, lambda asked, y=y: y.to_numpy()[asked % CHUNK])


def xcs(rows: int) -> None:
    from deap_cmgp import XCSClassifier

    model = XCSClassifier(random_state=0)
    for X, y in chunks(rows):
        model.partial_fit(X, y)


def measure(*arguments: object) -> str:
    start, quiet = time.perf_counter(), subprocess.DEVNULL if "-m" in arguments else None
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{time.perf_counter() - start:.1f} s, {megabytes:.0f} MB"


def main(script: Path) -> None:
    for job in ("stream", "xcs"):  # So that nothing measured compiles.
        measure(script, job, CHUNK)
    for rows in (100_000, 1_000_000):
        measure(script, "write", rows)
        measure(script, "fit", rows)
        print(f"StreamClassifier.run, {rows:,} rows:", measure(script, "stream", rows), flush=True)
    with open("flows.csv") as flows:
        Path("first.csv").write_text("".join(next(flows) for _ in range(1001)))
    for rows in (500_000, 5_000_000):
        measure(script, "write", rows)
        measure("-m", "deap_cmgp", "fit", "first.csv", "--label", "label", "-o", rows)
        cost = measure("-m", "deap_cmgp", "run", rows, "flows.csv", "-o", f"{rows}.csv")
        print(f"deap-cmgp run, {rows:,} rows: {cost}", flush=True)
        print(f"XCS partial_fit, {rows:,} rows:", measure(script, "xcs", rows), flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        {job.__name__: job for job in (write, fit, stream, xcs)}[sys.argv[1]](int(sys.argv[2]))
    else:
        script = Path(__file__).resolve()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main(script)
