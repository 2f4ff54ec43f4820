"""What the benchmarks share: their data, and how a figure is summarised."""

import os
import timeit
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from river import datasets as river_datasets
from scipy import stats
from sklearn import datasets


@cache
def load_stream(name: str) -> pd.DataFrame:
    """Read one of the block streams under `$DEAP_CMGP_DATA/streams`."""
    if "DEAP_CMGP_DATA" not in os.environ:
        raise SystemExit("Set DEAP_CMGP_DATA to the folder that holds streams/.")
    return pd.read_csv(Path(os.environ["DEAP_CMGP_DATA"], "streams", f"{name}.csv.gz"))


@cache
def batch_sets() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return seven small tables that scikit-learn and River bundle or generate."""

    def from_river(dataset: river_datasets.base.Dataset) -> tuple[np.ndarray, np.ndarray]:
        rows, labels = zip(*dataset, strict=True)
        return pd.DataFrame(rows).to_numpy(float), np.array(labels)

    return {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "segments": from_river(river_datasets.ImageSegments()),
        "phishing": from_river(river_datasets.Phishing()),
        "moons": datasets.make_moons(1500, noise=0.2, random_state=0),
    }


def interval(values: Sequence[float], digits: int = 3) -> str:
    """Return the mean, and the half-width of its 95% confidence interval."""
    half = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{np.mean(values):.{digits}f} ± {half:.{digits}f}"


def best_time(function: Callable[..., object], *arguments: object, repeats: int = 3) -> float:
    """Return the seconds of the quickest of several calls."""
    return min(timeit.repeat(lambda: function(*arguments), number=1, repeat=repeats))
