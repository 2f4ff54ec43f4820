"""The defaults beside other learners that spend few labels: detection rate (share of labels)."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import peers
from common import load_stream
from river.dummy import NoChangeClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from stream_peers import MEMORY, WINDOW, sleade, split
from streams import STREAMS, mean_over_blocks

from deap_cmgp import StreamClassifier
from deap_cmgp.experiments import replay

Outcome = tuple[Any, int]  # A prediction for each streamed row, and the number of labels used.
Query = Callable[[np.ndarray, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def least_certain(
    X: np.ndarray, rows: np.ndarray, votes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The three rows with the closest vote, and two others at random."""
    ranked = np.sort(votes, axis=1)
    order = rows[np.argsort(ranked[:, -1] - ranked[:, -2:][:, 0], kind="stable")]
    return np.concatenate([order[:3], rng.permutation(order[3:])[:2]])


def d3(X: np.ndarray, rows: np.ndarray, votes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The whole window, if a logistic regression can tell it from the 200 rows before it."""
    if len(rows) < WINDOW:
        return rows[:0]
    both = np.arange(rows[0] - 2 * WINDOW, rows[-1] + 1)
    inputs, model = scale(np.arcsinh(X[both])), LogisticRegression(solver="liblinear")
    auc = cross_val_score(model, inputs, both >= rows[0], cv=2, scoring="roc_auc").mean()
    return rows if auc > 0.7 else rows[:0]


def forest(query: Query, table: pd.DataFrame, seed: int) -> Outcome:
    votes, labels = forest_votes(query, table, seed)
    return votes.idxmax(axis=1).to_numpy(), labels


def forest_votes(query: Query, table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, int]:
    """A balanced 50-tree forest, refitted on its last 1,000 labels whenever it gets any."""
    X = pd.get_dummies(table.drop(columns=["label", "block"])).to_numpy(float)
    (y, names), first = pd.factorize(table["label"], sort=True), (table["block"] == "train").sum()
    model = RandomForestClassifier(50, class_weight="balanced", random_state=seed)
    labelled, asked, all_votes = np.arange(first), np.arange(first), []
    rng = np.random.default_rng(seed)
    for start in range(first, len(X), WINDOW):
        if len(asked):
            model.fit(X[labelled[-MEMORY:]], y[labelled[-MEMORY:]])
        rows = np.arange(start, min(start + WINDOW, len(X)))
        votes = model.predict_proba(X[rows])
        all_votes.append(pd.DataFrame(votes, columns=names[model.classes_]))
        asked = query(X, rows, votes, rng)
        labelled = np.append(labelled, asked)
    return pd.concat(all_votes).fillna(0), len(labelled) - first


def river(share: float, table: pd.DataFrame, seed: int) -> Outcome:
    """River's adaptive random forest, with whichever encoding of text serves it better."""
    has_text = table.select_dtypes(exclude="number").columns.difference(["label", "block"]).size
    outcomes = [
        peers.test_then_train(*peers.river_rows(table, one_hot), share, seed)
        for one_hot in (False, True)[: 1 + bool(has_text)]
    ]
    return max(outcomes, key=lambda outcome: scored(table, *outcome))


def last_label(share: float, table: pd.DataFrame, seed: int) -> Outcome:
    """Repeat the last label given, whatever the row holds."""
    rows, is_sample = [{}] * len(table), table["block"] == "train"
    return peers.test_then_train(rows, table["label"], is_sample, share, seed, NoChangeClassifier())


def ours(table: pd.DataFrame, seed: int) -> Outcome:
    report = replay(StreamClassifier(random_state=seed), table, block="block")
    return report.predictions, len(report.requested)


def scored(table: pd.DataFrame, predictions: Any, labels: int) -> tuple[float, float]:
    stream = table.query("block != 'train'")
    return mean_over_blocks(stream, predictions), labels / len(stream)


LEARNERS = {
    "deap-cmgp": ours,
    "Forest + D3": partial(forest, d3),
    "Forest, uncertainty": partial(forest, least_certain),
    "Forest, Split": partial(split, 0.05),
    "SLEADE, 5%": partial(sleade, 0.05),
    "Last label, 5%": partial(last_label, 0.05),
    "River, 5%": partial(river, 0.05),
    "River, 100%": partial(river, 1.0),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="*", default=STREAMS, help="default: all")
    parser.add_argument(
        "--learner",
        action="append",
        choices=LEARNERS,
        metavar="NAME",
        help="run only this one; may be repeated: " + "; ".join(LEARNERS).replace("%", "%%"),
    )
    parser.add_argument("--seeds", type=int, default=1, help="how many to average (default: 1)")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    chosen = {name: LEARNERS[name] for name in options.learner or LEARNERS}
    print("| |", " | ".join(chosen), "|")
    for name in options.streams:
        table = load_stream(name)
        means = (
            np.mean([scored(table, *learner(table, seed)) for seed in range(options.seeds)], axis=0)
            for learner in chosen.values()
        )
        print(f"| {name} |", " | ".join(f"{r:.3f} ({s:.1%})" for r, s in means), "|", flush=True)
