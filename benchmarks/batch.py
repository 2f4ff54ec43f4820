"""Balanced accuracy on seven small tables, beside a random forest on the same splits."""

import pandas as pd
from common import batch_sets
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from deap_cmgp import CMGPClassifier

SEEDS = range(5)
LEARNERS = {
    "thesis": lambda seed: CMGPClassifier("thesis", random_state=seed),
    "forest": lambda seed: RandomForestClassifier(100, random_state=seed),
}

if __name__ == "__main__":
    runs = []
    for name, (X, y) in batch_sets().items():
        for seed in SEEDS:
            X0, X1, y0, y1 = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
            for learner, make in LEARNERS.items():
                predicted = make(seed).fit(X0, y0).predict(X1)
                runs.append((learner, name, balanced_accuracy_score(y1, predicted)))
    table = pd.DataFrame(runs, columns=["learner", "set", "accuracy"])
    print(table.pivot_table("accuracy", "learner", "set", sort=False, margins=True).round(3))
