"""Balanced accuracy on seven small tables, beside a random forest."""

import numpy as np
import pandas as pd
from common import batch_sets
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from deap_cmgp import CMGPClassifier

SEEDS = range(5)

LEARNERS = {
    "random forest": RandomForestClassifier(100),
    "tuned": CMGPClassifier(),
    "thesis": CMGPClassifier("thesis"),
}

if __name__ == "__main__":
    runs = []
    for name, (X, y) in batch_sets().items():
        for seed in SEEDS:
            X0, X1, y0, y1 = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
            for learner, model in LEARNERS.items():
                model.set_params(random_state=seed).fit(X0, y0)
                size = len(model.team_) / len(model.classes_) if hasattr(model, "team_") else np.nan
                runs.append((learner, name, balanced_accuracy_score(y1, model.predict(X1)), size))
    results = pd.DataFrame(runs, columns=["learner", "set", "mean", "rules or programs a class"])
    by_set = results.pivot_table("mean", "learner", "set", sort=False)
    print(by_set.join(results.groupby("learner").mean(numeric_only=True)).round(3).to_string())
