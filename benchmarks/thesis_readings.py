"""Why the thesis's learner is weak with many classes: each step changed alone."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import batch_sets
from deap import base
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from deap_cmgp import CMGPClassifier, cmgp, lgp, presets
from deap_cmgp.cmgp.wrappers import least_width

SEEDS = range(5, 8)  # Not the splits of `batch.py`.


def changed(step: str, keywords: dict[str, float], toolbox: base.Toolbox, *given: Any) -> None:
    presets.thesis(toolbox, *given)
    toolbox.register(step, getattr(toolbox, step), **keywords)


def longer_programs(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: Any) -> None:
    presets.thesis(toolbox, iset, rng)
    toolbox.register("code", lgp.genRandom, iset, 16, 32, rng=rng)


def wrapOwnClass(
    gp_out: np.ndarray, points: cmgp.Points, labels: np.ndarray, demand: np.ndarray
) -> cmgp.Gaussians:
    """Fit each Gaussian to the class that its program was bred for. The thesis does not."""
    own = points.y == labels[:, None]
    centres = np.mean(gp_out, axis=1, where=own, dtype=float)
    widths = np.std(gp_out, axis=1, where=own, dtype=float)
    return cmgp.Gaussians(labels, centres, np.maximum(widths, least_width(centres)))


def labelled_clusters(toolbox: base.Toolbox, *given: Any) -> None:
    presets.thesis(toolbox, *given)
    toolbox.register("wrap", wrapOwnClass)


LEARNERS = {
    "as it is": CMGPClassifier("thesis"),
    "half the reach": CMGPClassifier(partial(changed, "wrap", {"radius": 0.1})),
    "twice the reach": CMGPClassifier(partial(changed, "wrap", {"radius": 0.4})),
    "five times the reach": CMGPClassifier(partial(changed, "wrap", {"radius": 1.0})),
    "no purity gate": CMGPClassifier("literal"),
    "a stricter gate": CMGPClassifier(partial(changed, "archive", {"purity": 0.97})),
    "no early stop": CMGPClassifier(partial(changed, "stop", {"patience": 100})),
    "no stop in 400 generations": CMGPClassifier(
        partial(changed, "stop", {"patience": 400}), generations=400
    ),
    "longer first programs": CMGPClassifier(longer_programs),
    "other operators": CMGPClassifier("thesis", operators=lgp.DEFAULT_OPERATORS),
    "clusters found with labels": CMGPClassifier(labelled_clusters),
}

if __name__ == "__main__":
    runs, tables = [], batch_sets()
    for name in ("digits", "segments"):
        X, y = tables[name]
        for seed in SEEDS:
            X0, X1, y0, y1 = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
            predictions = {
                learner: model.set_params(random_state=seed).fit(X0, y0).predict(X1)
                for learner, model in LEARNERS.items()
            }
            team = LEARNERS["as it is"].team_
            weighed = LogisticRegression(max_iter=1000).fit(team.memberships(X0).T, y0)
            predictions["the same programs, weighed"] = weighed.predict(team.memberships(X1).T)
            runs += [(k, name, balanced_accuracy_score(y1, p)) for k, p in predictions.items()]
    results = pd.DataFrame(runs, columns=["learner", "set", "score"])
    print(results.pivot_table("score", "learner", "set", sort=False).round(3).to_string())
