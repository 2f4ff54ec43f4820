"""Several methods on one stream, or on some tables, over many seeds."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.experiments.fingerprints import fingerprint
from deap_cmgp.experiments.replaying import replay
from deap_cmgp.parallel import Pool
from deap_cmgp.storage.atomic import replacing
from deap_cmgp.stream import t_test

Run = tuple[Any, int]  # A seeded model, and its seed.


@dataclass(frozen=True, eq=False)
class Comparison:
    """The scores of every run.

    Attributes:
        blocks: A row for each method, seed and block, with the fields of a `BlockScore`. For batch
            classifiers a block is a table, and its detection rate is the balanced accuracy.
        paired_by: The column of `blocks` whose values are the independent cases of `wilcoxon`.
    """

    blocks: pd.DataFrame
    paired_by: str = "seed"

    def _repr_html_(self) -> str:
        return self.summary().to_html(float_format="{:.3f}".format)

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
        methods, table = self._others(reference), {}
        for block, scores in self.blocks.dropna().groupby("block", sort=False):
            rates = dict(iter(scores.groupby("method")["detection_rate"]))
            table[block] = [
                t_test(rates[reference], rates[m]) if len(rates[m]) > 1 else np.nan for m in methods
            ]
        return pd.DataFrame(list(table.values()), pd.Index(table, name="block"), methods)

    def wilcoxon(self, reference: str) -> pd.DataFrame:
        """Test each method against `reference`, by Wilcoxon's two-sided signed-rank test.

        Several tables are paired by their mean scores, as Demšar (2006) advises. One table or
        stream is paired by seed, which speaks for that data alone. Fewer than six pairs can never
        give a p-value below 0.05.

        Args:
            reference: The name of one of the methods.

        Returns:
            For each other method: its mean `difference` from the reference, its `wins` and
            `losses`, the `p` value, and `p_holm`, which Holm's method corrects for all these tests.
        """
        methods = self._others(reference)
        means = self.blocks.pivot_table("detection_rate", self.paired_by, "method")
        gaps = means[methods].sub(means[reference], axis=0).round(12)  # So that ties are exact.
        p = pd.Series(
            [stats.wilcoxon(gaps[m]).pvalue if gaps[m].any() else 1.0 for m in methods], methods
        )
        holm = (p.sort_values() * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
        counts = {"difference": gaps.mean(), "wins": (gaps > 0).sum(), "losses": (gaps < 0).sum()}
        return pd.DataFrame(counts | {"p": p, "p_holm": holm}, methods)

    def _others(self, reference: str) -> list[str]:
        methods = self.blocks["method"].unique().tolist()
        if reference not in methods:
            raise ValueError(f"reference must be one of {', '.join(methods)}, got {reference!r}")
        return [method for method in methods if method != reference]


def compare(
    methods: Mapping[str, Any],
    table: pd.DataFrame | Mapping[str, pd.DataFrame],
    runs: int = 20,
    *,
    label: str = "label",
    block: str | None = None,
    train: int | None = None,
    pool: Pool | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Callable[[int], object] = lambda done: None,
) -> Comparison:
    """Return the scores of a copy of each method, with each seed from 0 to `runs - 1`.

    Stream classifiers `replay` the table. Any other classifier is fitted on a stratified 70% of
    each table, which the seed chooses, and scored on the rest.

    Args:
        methods: Unfitted models, by name: all `StreamClassifier`s, or none.
        table: The labelled rows. Batch classifiers also take several tables, by name.
        runs: How many seeds each method is run with.
        label: The column of classes.
        block: The column that names a stream's blocks. The first is the labelled sample.
        train: Or else the number of rows at the start that are the labelled sample.
        pool: The workers to run on. The result does not depend on them.
        cache: A folder that keeps each finished run, so that an interrupted comparison resumes.
            A run is reused only for the same rows, settings, seed and code.
        progress: Is called with the number of runs that are done.
    """
    if not methods or runs < 1:
        raise ValueError(f"need a method and a run, got {len(methods)} methods and runs={runs}")
    models = {(name, s): _seeded(methods[name], s) for s in range(runs) for name in methods}
    split = {"label": label, "block": block, "train": train}
    tables = dict(table) if isinstance(table, Mapping) else {"table": table}
    is_stream = {isinstance(model, StreamClassifier) for model in methods.values()}
    if is_stream == {True} and not isinstance(table, Mapping):
        score = partial(_score_stream, table, split)
    elif is_stream == {False} and tables and block is None and train is None:
        score = partial(_score_batch, tables, label)
    else:
        raise ValueError(
            "compare takes StreamClassifiers with one table, or other classifiers with no `block` "
            "or `train`; to put a classifier on a stream, pass StreamClassifier(classifier)"
        )
    paths = {}
    if cache:
        Path(cache).mkdir(parents=True, exist_ok=True)
        hashed = pd.util.hash_pandas_object
        data = [(name, hashed(t).to_numpy(), t.dtypes.to_string()) for name, t in tables.items()]
        keys = {name: fingerprint((data, split, models[name, 0])) for name in methods}
        paths = {(name, seed): Path(cache, f"{keys[name]}-{seed}.json") for name, seed in models}
    scores = {run: json.loads(path.read_text()) for run, path in paths.items() if path.exists()}
    progress(len(scores))

    due = [run for run in models if run not in scores]
    results = (pool or Pool()).imap(score, [(models[run], run[1]) for run in due])
    for run, result in zip(due, results, strict=True):
        scores[run] = result
        if paths:
            with replacing(paths[run]) as draft:
                draft.write_text(json.dumps(result))
        progress(len(scores))
    rows = []
    for name, seed in product(methods, range(runs)):
        rows += [{"method": name, "seed": seed} | score for score in scores[name, seed]]
    return Comparison(pd.DataFrame(rows), "block" if len(tables) > 1 else "seed")


def _seeded(model: Any, seed: int) -> Any:
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    # A model with a seed of its own passes it on. A pipeline has none, so each step needs one.
    seeds = dict.fromkeys(["random_state"] if "random_state" in names else names, seed)
    return clone(model).set_params(**seeds)


def _score_batch(tables: dict[str, pd.DataFrame], label: str, run: Run) -> list[dict[str, Any]]:
    (model, seed), scores = run, []
    for name, table in tables.items():
        if label not in table:
            problem = f"{name!r} has no column {label!r}; name the classes' column in `label`"
            raise ValueError(problem)
        X, y = table.drop(columns=label), table[label]
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        rate = balanced_accuracy_score(y_test, clone(model).fit(X, y).predict(X_test))
        counts = {"start": 0, "rows": len(y_test), "labels": 0, "alarms": 0, "retrains": 0}
        scores.append({"block": name, "detection_rate": rate} | counts)
    return scores


def _score_stream(table: pd.DataFrame, split: dict[str, Any], run: Run) -> list[dict[str, Any]]:
    scores, visits = [], Counter[str]()
    for score in map(asdict, replay(run[0], table, **split).blocks):
        name = first_name = score.pop("name")
        while visits[name]:  # A block's name may come back.
            visits[first_name] += 1
            name = f"{first_name} ({visits[first_name]})"
        visits[name] = 1
        scores.append({"block": name} | score)
    return scores
