"""Cases that can mislead a stream's model, on real data. The tests hold synthetic ones."""

import sys
from copy import deepcopy
from itertools import product

import numpy as np
import pandas as pd
from common import data_folder
from sklearn.metrics import balanced_accuracy_score, recall_score
from streams import Labeller, draw, play

from deap_cmgp import StreamClassifier
from deap_cmgp.data import load_kdd99

SEEDS = range(5)
RELABELLED = [("smtp", "domain_u"), ("ftp_data", "private", "other"), ("smtp", "ftp_data", "other")]


def steady_lessons() -> None:
    """Fit on 1,000 rows, teach what three files of 5,000 ask for, and score on the rest."""
    for name in ("magic", "letter"):
        scores = []
        for seed in SEEDS:
            X = pd.read_csv(data_folder("tables") / f"{name}.csv.gz")
            X = X.sample(frac=1, random_state=seed)
            y = (X.pop("label") <= ("M" if name == "letter" else "g")).to_numpy()
            model, taught = StreamClassifier(random_state=seed).fit(X[:1000], y[:1000]), range(1000)
            votes = [model.predict(X[16_000:])]
            for start in (1000, 6000, 11_000):
                asked = model.run(X[start : start + 5000]).requested
                model.teach(asked, y[1000 + asked])
                taught = [*taught, *(1000 + asked)]
            fresh = StreamClassifier(random_state=seed).fit(X.iloc[taught], y[taught])
            votes += [each.predict(X[16_000:]) for each in (model, fresh)]
            scores.append([balanced_accuracy_score(y[16_000:], each) for each in votes])
        print(
            name, "first {:.3f}, taught {:.3f}, fresh fit {:.3f}".format(*np.mean(scores, axis=0))
        )


def rare_class() -> None:
    """A synthetic steady stream: 5% positives, shifted by 1.4 in two of six normal columns."""
    results = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y = rng.random(61_000) < 0.05
        X = rng.normal(size=(len(y), 6)) + np.outer(y, [1.4, 1.4, 0, 0, 0, 0])
        model = StreamClassifier(random_state=seed).fit(X[:1000], y[:1000])
        before = (
            *recall_score(y[21_000:], model.predict(X[21_000:]), average=None),
            model.team_.terms,
        )
        model.run(X[1000:21_000], y[1000:].__getitem__)
        after = (
            *recall_score(y[21_000:], model.predict(X[21_000:]), average=None),
            model.team_.terms,
        )
        results.append([before, after])
    print("common recall, rare recall and terms, before and after:", np.mean(results, 0).round(3))


def new_class() -> None:
    """Fit on nine attacks, teach a tenth, and find the most recall that a known class loses."""
    X, y = load_kdd99(distinct=True, categories=False)
    y, losses = y.to_numpy(), []
    kinds = pd.Series(y).value_counts().index[:11]
    for seed, new in product(SEEDS, kinds.drop("normal")):
        rng, known = np.random.default_rng(seed), kinds.drop(new)
        rows = {kind: rng.permutation(np.flatnonzero(y == kind)) for kind in kinds}
        parts = [np.split(rows[k][:1800], [800 if k == "normal" else 20]) for k in known]
        first, test = map(np.concatenate, zip(*parts, strict=True))
        lesson, both = rows[new][:100], np.r_[first, rows[new][:100]]
        model = StreamClassifier(random_state=seed).fit(X.iloc[first], y[first])
        models = [deepcopy(model), model]
        model.teach(X.iloc[lesson], y[lesson])
        models.append(StreamClassifier(random_state=seed).fit(X.iloc[both], y[both]))
        before, taught, fresh = (
            recall_score(y[test], each.predict(X.iloc[test]), labels=known, average=None)
            for each in models
        )
        losses.append(np.max([before - taught, fresh - taught], axis=1))
    names = "taught against before", "taught against a fresh fit"
    for name, lost in zip(names, np.transpose(losses), strict=True):
        print(
            f"new class, the most recall lost, {name}: {lost.mean():.3f}, {lost.max():.2f} at most"
        )


def no_labels() -> None:
    """On kdd-blocks with a budget of 0: confidence, and how soon each new attack alarms."""
    sure, flagged, familiar, delays, alarms = [], [], [], [], []
    for seed in range(10):
        table = draw("kdd-blocks", seed)
        blocks, y = table.pop("block")[1000:], table.pop("label").to_numpy()
        model = StreamClassifier(budget=0, random_state=seed).fit(table[:1000], y[:1000])
        result = model.run(table[1000:])
        is_new = blocks.isin(["DoS-2", "DoS-3", "Probe-2"]) & (y[1000:] == "attack")
        missed = is_new & (result.predictions != "attack")
        sure += list(result.confidence[missed] > 0.9)
        flagged += list(result.unfamiliar[missed])
        familiar += list(result.confidence[blocks == "DoS-1"] > 0.9)
        rows = np.array([alarm.row for alarm in result.alarms] + [np.inf])
        delays.append([rows[rows >= start][0] - start for start in (7000, 10_000, 13_000)])
        alarms.append(len(result.alarms))
    print(
        f"missed new attacks: {np.mean(sure):.1%} with confidence over 0.9, "
        f"{np.mean(flagged):.1%} flagged; known traffic over 0.9: {np.mean(familiar):.1%}"
    )
    print(f"longest delays of the alarms: {np.max(delays, axis=0)}; at most {max(alarms)} alarms")


def labels_alone() -> None:
    """Some services' normal flows become attacks. Recall is on the 500 rows before 4,000 pass."""
    for services in RELABELLED:
        recalls = []
        for seed in range(10):
            table = draw("kdd-steady", seed)[:10_000].copy()
            moved = table["service"].isin(services) & (table["label"] == "normal")
            table.loc[moved & (table.index >= 6000), "label"] = "attack"
            outcome = play(StreamClassifier(random_state=seed), table, Labeller(), seed)
            right, last = (outcome.predictions == table["label"][1000:])[-500:], table[-500:]
            recalls.append([right[moved[-500:]].mean(), right[last["label"] == "normal"].mean()])
        print(
            *services, "relabelled: recall {:.3f}, other normal {:.3f}".format(*np.mean(recalls, 0))
        )


def false_alarms() -> None:
    """Rows for each alarm on steady streams, which are drawn from tables with replacement."""
    tables = [
        pd.read_csv(data_folder("tables") / f"{n}.csv.gz") for n in ("magic", "ring", "chess")
    ]
    tables.append(draw("kdd-steady", 0).drop(columns="block"))
    for promise in (1000, 10_000, 100_000):
        alarms = 0
        for seed, table in enumerate(tables):
            X = table.sample(251_000, replace=True, random_state=seed)
            y = X.pop("label")
            model = StreamClassifier(budget=0, rows_per_false_alarm=promise, random_state=seed)
            alarms += len(model.fit(X[:1000], y[:1000]).run(X[1000:]).alarms)
        print(f"rows_per_false_alarm={promise}: {alarms} alarms in 1,000,000 rows")


CASES = (steady_lessons, rare_class, new_class, no_labels, labels_alone, false_alarms)

if __name__ == "__main__":
    for case in CASES:
        if case.__name__ in sys.argv or len(sys.argv) == 1:
            case()
