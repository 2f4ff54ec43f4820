"""Several methods on one stream, over many seeds."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone

from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.experiments.fingerprints import fingerprint
from deap_cmgp.experiments.replaying import replay
from deap_cmgp.parallel import Pool
from deap_cmgp.storage.atomic import replacing
from deap_cmgp.stream import t_test

__all__ = ["Comparison", "compare"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The scores of every run.

    Attributes:
        blocks: A row for each method, seed and block, with the fields of a `BlockScore`.
    """

    blocks: pd.DataFrame

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each method and seed. Its detection rate is the mean over blocks."""
        totals = dict.fromkeys(["rows", "labels", "alarms", "retrains"], "sum")
        by_run = self.blocks.groupby(["method", "seed"], sort=False, as_index=False)
        runs = by_run.agg({"detection_rate": "mean"} | totals)
        return runs.assign(label_share=runs["labels"] / runs["rows"])

    def summary(self) -> pd.DataFrame:
        """Return each method's means, and the half-width of its detection rate's 95% interval."""
        by_method = self.runs.groupby("method", sort=False)
        means = by_method[["detection_rate", "label_share", "alarms", "retrains"]].mean()
        rates = by_method["detection_rate"]
        return means.assign(interval=rates.sem() * stats.t.ppf(0.975, rates.count() - 1))

    def t_tests(self, reference: str) -> pd.DataFrame:
        """Return the thesis's Table 5.4: by block, each method's p-value against `reference`.

        The test is Student's, two-sided, on detection rates. It needs two runs, and is else NaN.

        Args:
            reference: The name of one of the methods.
        """
        methods = self.blocks["method"].unique().tolist()
        if reference not in methods:
            raise ValueError(f"reference must be one of {', '.join(methods)}, got {reference!r}")
        methods.remove(reference)
        table = {}
        for block, scores in self.blocks.dropna().groupby("block", sort=False):
            rates = dict(iter(scores.groupby("method")["detection_rate"]))
            table[block] = [
                t_test(rates[reference], rates[m]) if len(rates[m]) > 1 else np.nan for m in methods
            ]
        return pd.DataFrame(list(table.values()), pd.Index(table, name="block"), methods)


def compare(
    methods: Mapping[str, StreamClassifier],
    table: pd.DataFrame,
    runs: int = 20,
    *,
    label: str = "label",
    block: str | None = None,
    train: int | None = None,
    pool: Pool | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Callable[[int], object] = lambda done: None,
) -> Comparison:
    """Replay `table` through a copy of each method, with each seed from 0 to `runs - 1`.

    Args:
        methods: Unfitted models, by name.
        table: The labelled stream.
        runs: The number of seeds.
        label: As for `replay`.
        block: As for `replay`.
        train: As for `replay`.
        pool: The workers to run on. The result does not depend on them.
        cache: A folder that keeps each finished run, so that an interrupted comparison resumes.
            A run is reused only for the same rows, settings, seed and code.
        progress: Is called with the number of runs that are done.
    """
    if not methods or runs < 1:
        raise ValueError(f"need a method and a run, got {len(methods)} methods and runs={runs}")
    models = {
        (name, seed): clone(model).set_params(random_state=seed)
        for seed in range(runs)
        for name, model in methods.items()
    }
    split = {"label": label, "block": block, "train": train}
    paths = {}
    if cache:
        Path(cache).mkdir(parents=True, exist_ok=True)
        stream = pd.util.hash_pandas_object(table).to_numpy(), table.dtypes.to_string(), split
        keys = {name: fingerprint((stream, models[name, 0])) for name in methods}
        paths = {(name, seed): Path(cache, f"{keys[name]}-{seed}.json") for name, seed in models}
    scores = {run: json.loads(path.read_text()) for run, path in paths.items() if path.exists()}
    progress(len(scores))

    due = [run for run in models if run not in scores]
    results = (pool or Pool()).imap(partial(_score, table, split), [models[run] for run in due])
    for run, result in zip(due, results, strict=True):
        scores[run] = result
        if paths:
            with replacing(paths[run]) as draft:
                draft.write_text(json.dumps(result))
        progress(len(scores))
    rows = [
        {"method": name, "seed": seed} | each
        for name in methods
        for seed in range(runs)
        for each in scores[name, seed]
    ]
    return Comparison(pd.DataFrame(rows))


def _score(table: pd.DataFrame, split: dict[str, Any], model: Any) -> list[dict[str, Any]]:
    scores, visits = [], Counter[str]()
    for score in map(asdict, replay(model, table, **split).blocks):
        name = first_name = score.pop("name")
        while visits[name]:  # A block's name may come back.
            visits[first_name] += 1
            name = f"{first_name} ({visits[first_name]})"
        visits[name] = 1
        scores.append({"block": name} | score)
    return scores
