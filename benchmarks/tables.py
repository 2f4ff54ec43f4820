"""The default learner on real tables, beside a forest and the readable peers.

Balanced accuracy on three stratified 70/30 splits of each table's first 5,000 rows, on one thread.
Name a folder of other `.csv.gz` tables, each with a column `label`, to use those.
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import load_tables, splits
from imodels import FIGSClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from deap_cmgp import CMGPClassifier

SIZES = (8, 16)
COLUMNS = ["table", "classes", "seed", "learner", "score", "terms", "time"]


def lasso(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, size: int) -> np.ndarray:
    """Take the most columns that the lasso's path allows, and fit again on those alone."""
    scaler, kept = StandardScaler().fit(X), np.arange(1)
    for strength in np.geomspace(1e-4, 10, 60):
        model = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear")
        model.set_params(class_weight="balanced").fit(scaler.transform(X), y)
        if len(used := np.flatnonzero(model.coef_)) > size:
            break
        kept = used if len(used) else kept
    model = LogisticRegression(class_weight="balanced").fit(scaler.transform(X)[:, kept], y)
    return model.predict(scaler.transform(X_test)[:, kept])


def predictions(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> Iterator[Any]:
    """Yield each learner's name, its predictions, its terms and its seconds to fit."""
    one_hot = pd.get_dummies(pd.concat([X, X_test])).to_numpy(float)
    A, A_test = one_hot[: len(X)], one_hot[len(X) :]
    start = time.process_time()
    forest = RandomForestClassifier(100, class_weight="balanced", random_state=seed).fit(A, y)
    middle = time.process_time()
    ours = CMGPClassifier(random_state=seed).fit(X, y)
    end = time.process_time()
    yield "forest", forest.predict(A_test), np.nan, middle - start
    yield "deap-cmgp", ours.predict(X_test), ours.team_.terms, end - middle
    for size in SIZES if y.max() == 1 else ():
        ours = CMGPClassifier(max_terms=size, random_state=seed).fit(X, y)
        yield f"deap-cmgp, {size}", ours.predict(X_test), ours.team_.terms, np.nan
        figs = FIGSClassifier(max_rules=size, random_state=seed)
        figs.fit(A, y, sample_weight=compute_sample_weight("balanced", y))
        yield f"FIGS, {size}", figs.predict(A_test), figs.complexity_, np.nan
        tree = DecisionTreeClassifier(max_leaf_nodes=size + 1, class_weight="balanced")
        tree.set_params(random_state=seed).fit(A, y)
        yield f"tree, {size}", tree.predict(A_test), tree.get_n_leaves() - 1, np.nan
        yield f"lasso, {size}", lasso(A, y, A_test, size), np.nan, np.nan


if __name__ == "__main__":
    threadpool_limits(1)
    tables, runs = load_tables(*sys.argv[1:]), []
    for X, y in tables.values():  # So that no compiling is timed.
        CMGPClassifier(generations=3).fit(X[:300], y[:300])
    for name, (X, y) in tables.items():
        for seed, (X0, X1, y0, y1) in splits(X, y):
            for learner, predicted, terms, seconds in predictions(X0, y0, X1, seed):
                score = balanced_accuracy_score(y1, predicted)
                runs.append((name, y.max() + 1, seed, learner, score, terms, seconds))
    results = pd.DataFrame(runs, columns=COLUMNS)
    full = results[results["learner"].isin(["forest", "deap-cmgp"])]
    by_table = full.pivot_table(["score", "terms", "time"], ["classes", "table"], "learner")
    print(by_table.round(3).to_string(), "\n\nMean over all tables")
    print(by_table.mean().round(4).to_string())
    ratios = by_table["time"]["deap-cmgp"] / by_table["time"]["forest"]
    print(f"Time over the forest's, in geometric mean: {np.exp(np.log(ratios).mean()):.2f}")
    print("\nMean over the tables with two classes")
    pairs = results[results["classes"] == 2]
    print(pairs.groupby("learner")[["score", "terms"]].mean().round(4).to_string())
    print("\nOn their first split, as in boosting.py")
    print(pairs[pairs["seed"] == 0].groupby("learner")["score"].mean().round(4).to_string())
