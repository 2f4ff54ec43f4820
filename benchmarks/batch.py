"""Balanced accuracy on seven small tables, beside a random forest and random search."""

from typing import Any

import numpy as np
import pandas as pd
from common import batch_sets
from deap import base
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from deap_cmgp import CMGPClassifier, cmgp, lgp, presets

SEEDS = range(5)


def random_search(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: Any) -> None:
    """The tuned preset, with a new random program in place of every child."""

    def draw(parents: list[Any], toolbox: base.Toolbox) -> list[Any]:
        codes = (lgp.genRandom(iset, 2, 12, rng=rng) for _ in parents)
        return [cmgp.Learner(lgp.effective(code, iset), cmgp.GainFitness) for code in codes]

    presets.tuned(toolbox, iset, rng)
    toolbox.register("vary", draw)


LEARNERS = {
    "random forest": RandomForestClassifier(100),
    "tuned": CMGPClassifier(),
    "random search": CMGPClassifier(random_search),
    "tuned, 2 a class": CMGPClassifier(team_size=2),
    "random search, 2 a class": CMGPClassifier(random_search, team_size=2),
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
    results = pd.DataFrame(runs, columns=["learner", "set", "mean", "programs a class"])
    by_set = results.pivot_table("mean", "learner", "set", sort=False)
    print(by_set.join(results.groupby("learner").mean(numeric_only=True)).round(3).to_string())
