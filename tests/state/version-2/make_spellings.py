"""Write the files in spellings/. Run it with release 0.2.0 (commit 1fcb5fd) installed.

That release took a frame's text as it came, so these models know only these synthetic spellings.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, save
from deap_cmgp.labelling import Workflow

HERE = Path(__file__).resolve().parent / "spellings"
GOOD_AND_BAD = {
    "flag": (["TRUE"], ["FALSE"]),
    "proto": ([" tcp  ", "udp"], ["tcp", "UDP"]),
    "site": (["sie\u0300ge", "6.0"], ["de\u0301po\u0302t", "?"]),
}


def table():
    """Return rows in which each of three columns agrees with the label four times in five."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    cells = {
        name: [str(rng.choice(values[label ^ (rng.random() < 0.2)])) for label in y]
        for name, values in GOOD_AND_BAD.items()
    }
    sizes = np.where(rng.random(300) < 0.1, np.inf, rng.normal(y).round(2))
    return pd.DataFrame(cells | {"size": sizes, "label": np.where(y, "bad", "good")})


def main():
    HERE.mkdir(exist_ok=True)
    X = table()
    y = X.pop("label")
    models = {
        "rules": CMGPClassifier(),
        "thesis": CMGPClassifier("thesis", generations=8, population_size=6),
        "xcs": XCSClassifier(population_size=60, min_steps=400),
        "stream": StreamClassifier(),
    }
    for name, model in models.items():
        save(model.set_params(random_state=0).fit(X, y), HERE / f"{name}.cmgp")
        save(model, HERE / f"predictor-{name}.cmgp", predictor_only=True)
    votes = {path.stem: load(path).predict_proba(X[:40]) for path in sorted(HERE.glob("*.cmgp"))}
    Workflow(HERE / "workflow.cmgp").fit(table(), "label")
    out = Workflow(HERE / "workflow.cmgp").predict(X[:40], probabilities=True).predictions
    votes["workflow"] = out[["p(bad)", "p(good)"]].to_numpy()
    expected = {name: shares.astype(float).round(6).tolist() for name, shares in votes.items()}
    (HERE / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
    (HERE / ".workflow.cmgp.lock").unlink(missing_ok=True)


if __name__ == "__main__":  # pytest imports this file when it looks for doctests.
    main()
