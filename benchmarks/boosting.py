"""An explainable boosting machine, with its defaults, on the tables that have two classes.

It takes minutes on some, so only the first of `tables.py`'s splits is used. Name a folder of other
tables to use those.
"""

import sys
import time

import pandas as pd
from common import load_tables, splits
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

if __name__ == "__main__":
    threadpool_limits(1)
    runs = {}
    for name, (X, y) in load_tables(*sys.argv[1:]).items():
        if y.max() == 1:
            (seed, (X0, X1, y0, y1)), start = next(splits(X, y)), time.process_time()
            model = ExplainableBoostingClassifier(n_jobs=1, random_state=seed)
            model.fit(X0, y0, sample_weight=compute_sample_weight("balanced", y0))
            seconds, score = (
                time.process_time() - start,
                balanced_accuracy_score(y1, model.predict(X1)),
            )
            runs[name] = {"score": score, "curves": len(model.term_features_), "time": seconds}
            print(name, runs[name], flush=True)
    print(pd.DataFrame(runs).mean(axis=1).round(4).to_string())
