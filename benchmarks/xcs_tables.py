"""XCS and its short list on real tables, beside a small decision tree.

Balanced accuracy on the splits of `tables.py`. Name a folder of other tables to use those.
"""

import sys

import pandas as pd
from common import load_tables, splits
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import XCSClassifier

LEAVES_PER_CLASS = 8

if __name__ == "__main__":
    runs = []
    for name, (X, y) in load_tables(*sys.argv[1:]).items():
        one_hot, n_classes = pd.get_dummies(X), y.max() + 1
        for seed, (X0, X1, y0, y1) in splits(X, y):
            tree = DecisionTreeClassifier(class_weight="balanced", random_state=seed)
            tree.set_params(max_leaf_nodes=LEAVES_PER_CLASS * n_classes)
            tree.fit(one_hot.loc[X0.index], y0)
            ours = XCSClassifier(random_state=seed).fit(X0, y0)
            answers = tree.predict(one_hot.loc[X1.index]), ours.predict(X1), ours.predict_short(X1)
            scores = [balanced_accuracy_score(y1, predicted) for predicted in answers]
            runs.append((n_classes, name, *scores, len(ours.rules_.short_list())))
    results = pd.DataFrame(runs, columns=["classes", "table", "tree", "XCS", "list", "rules"])
    by_table = results.groupby(["classes", "table"]).mean()
    print(by_table.round(3).to_string())
    for title, part in (("All", by_table), ("Two classes", by_table.loc[2])):
        print(title, part.mean().round(4).to_dict(), "median rules", part["rules"].median())
