"""What the benchmarks share: their data, and how a figure is summarised."""

import os
import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from river import datasets as river_datasets
from scipy import stats
from sklearn import datasets
from sklearn.model_selection import train_test_split


def data_folder(name: str) -> Path:
    """Return a folder under `$DEAP_CMGP_DATA`."""
    if "DEAP_CMGP_DATA" not in os.environ:
        raise SystemExit(f"Set DEAP_CMGP_DATA to the folder that holds {name}/.")
    return Path(os.environ["DEAP_CMGP_DATA"], name)


def load_tables(folder: str | None = None) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Read the first 5,000 rows of each table in a folder, with the classes numbered."""
    tables = {}
    for path in sorted(Path(folder or data_folder("tables")).glob("*.csv.gz")):
        table = pd.read_csv(path, nrows=5000)
        y = np.unique(table.pop("label"), return_inverse=True)[1]
        tables[path.name.removesuffix(".csv.gz")] = table, y
    return tables


def splits(X: pd.DataFrame, y: np.ndarray) -> Iterator[tuple[int, list]]:
    """Yield three seeds, each with a stratified 70/30 split."""
    for seed in range(3):
        yield seed, train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)


@cache
def load_stream(name: str) -> pd.DataFrame:
    """Read one of the block streams under `$DEAP_CMGP_DATA/streams`."""
    return pd.read_csv(data_folder("streams") / f"{name}.csv.gz")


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
