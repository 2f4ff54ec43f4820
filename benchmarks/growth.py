"""How time and memory grow with classes and columns, and the first run's wait. All synthetic."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import numpy as np
from common import best_time
from sklearn.datasets import make_blobs, make_classification

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier

FIRST_RUN = """
from deap_cmgp import StreamClassifier
from deap_cmgp.data import synthetic_flows
flows = synthetic_flows(seed=0)
X, y = flows.drop(columns=["label", "block"]), flows["label"].to_numpy()
StreamClassifier(random_state=0).fit(X[:1000], y[:1000]).run(X[1000:3000], y[1000:].__getitem__)
"""


def classes() -> None:
    """20 rows of each class, in 10 columns."""
    tables = [make_blobs(20 * n, 10, centers=n, cluster_std=2, random_state=0) for n in (30, 120)]
    few, many = (best_time(CMGPClassifier(random_state=0).fit, *t, repeats=2) for t in tables)
    print(f"30 classes {few:.1f} s, 120 classes {many:.1f} s: {many / few:.1f} times")


def passing_classes() -> None:
    """Three classes at a time, of which one gives way to a new one every 500 rows."""
    rng = np.random.default_rng(0)
    y = np.arange(26_000) // 500 + rng.integers(3, size=26_000)
    X = rng.normal(rng.uniform(-10, 10, (y.max() + 1, 10))[y])
    model, seconds = StreamClassifier(random_state=0).fit(X[:500], y[:500]), []
    for start in range(500, 25_500, 5000):
        began = time.perf_counter()
        result = model.run(X[start : start + 5000], y[500:].__getitem__)
        right = np.mean(result.predictions == y[start : start + 5000])
        seconds.append(f"{len(model.classes_)}: {time.perf_counter() - began:.1f} s, {right:.3f}")
    print("5,000 rows, by the classes so far:", "; ".join(seconds))


def columns() -> None:
    """Fit on 1,000 rows; a stream then runs 2,000 more."""
    for n in (10, 100, 1000):  # The first also loads the compiled code.
        X, y = make_classification(3000, n, n_informative=5, random_state=0)
        for kind in (CMGPClassifier, XCSClassifier, StreamClassifier):

            def job(kind: type = kind, X: np.ndarray = X, y: np.ndarray = y) -> None:
                model = kind(random_state=0).fit(X[:1000], y[:1000])
                if kind is StreamClassifier:
                    model.run(X[1000:], y[1000:].__getitem__)

            tracemalloc.start()
            job()
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print(f"{n} columns, {kind.__name__}: {best_time(job, repeats=1):.1f} s, {peak:.0f} MB")


def first_run() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first", "second"):
            began, variables = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", FIRST_RUN], env=variables, check=True)
            print(f"the {name} run: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    for job in sys.argv[1:] or ("classes", "passing_classes", "columns", "first_run"):
        globals()[job]()
