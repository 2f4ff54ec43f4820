"""KDD'99 in five classes: trained on the distinct rows of the 10% file, tested on corrected.

Name some of the learners to run only those.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

from deap_cmgp import CMGPClassifier, XCSClassifier
from deap_cmgp.data import KDD99_CLASSES, kdd99_cost, load_kdd99

SEEDS = range(5)


def in_file_order(X: pd.DataFrame, y: pd.Series, seed: int) -> XCSClassifier:
    model = XCSClassifier(random_state=seed)
    for start in range(0, len(X), 5000):
        model.partial_fit(X[start : start + 5000], y[start : start + 5000])
    return model


def xcs(variant: str, **settings: bool) -> Callable[..., XCSClassifier]:
    return lambda X, y, seed: XCSClassifier(variant, settings=settings, random_state=seed).fit(X, y)


LEARNERS = {
    "CMGP": lambda X, y, seed: CMGPClassifier(random_state=seed).fit(X, y),
    "XCS": xcs("tuned"),
    "XCS in file order": in_file_order,
    "modified XCS": xcs("modified"),
    "literal XCS": xcs("literal"),
    "+ deletion by rows seen": xcs("modified", by_instances=True),
    "+ greedy steps": xcs("modified", greedy=True),
    "+ narrow close match": xcs("literal", greedy=False, by_instances=False),
}

if __name__ == "__main__":
    train, (X, y) = load_kdd99(distinct=True), load_kdd99("corrected")
    print("| |", " | ".join(KDD99_CLASSES), "| cost |")
    for name in sys.argv[1:] or LEARNERS:
        scores = []
        for seed in SEEDS:
            predicted = LEARNERS[name](*train, seed).predict(X)
            recalls = recall_score(y, predicted, labels=KDD99_CLASSES, average=None)
            scores.append([*recalls, kdd99_cost(y, predicted)])
        cells = zip(np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1), strict=True)
        print(f"| {name} |", " | ".join(f"{m:.3f} ± {s:.3f}" for m, s in cells), "|", flush=True)
