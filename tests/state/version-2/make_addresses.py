"""Write the model files in `addresses/`, which name rare cells, and what they predicted.

Run it only under commit 1fcb5fd (release 0.2.0), from the root of a checkout of that commit:

    PYTHONPATH=. python path/to/make_addresses.py

Never write the files with later code: they stand for the files that users have.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, save

HERE = Path(__file__).resolve().parent / "addresses"
SMALL = {"generations": 8, "population_size": 6}
SENDERS = [("often", 8, 20), ("seldom", 10, 4), ("once", 100, 1)]


def table():
    """Return 8 senders with 20 rows each, 10 with 4 rows each, all bad, and 100 with one row."""
    rng = np.random.default_rng(0)
    senders = [
        f"{kind}{i % n:03}@example.org" for kind, n, each in SENDERS for i in range(n * each)
    ]
    rows = pd.DataFrame({"size": rng.normal(size=300).round(4), "sender": rng.permutation(senders)})
    is_bad = rows["sender"].str.match("seldom|often00[01]") | (rows["size"] > 1.5)
    return rows.assign(label=np.where(is_bad, "bad", "good"))


def main():
    HERE.mkdir(exist_ok=True)
    (rows := table()).to_csv(HERE / "rows.csv", index=False)
    X, y = rows.drop(columns="label"), rows["label"].to_numpy()
    xcs, thesis = (
        XCSClassifier(population_size=60, min_steps=400),
        CMGPClassifier("thesis", **SMALL),
    )
    models = {
        "xcs": xcs,
        "thesis": thesis,
        "rules": CMGPClassifier(),
        "stream-xcs": StreamClassifier(xcs),
        "stream-bv-gp": StreamClassifier(thesis, "bv-gp"),
        "stream-rules": StreamClassifier(),
    }
    for name, model in models.items():
        save(model.set_params(random_state=0).fit(X, y), HERE / f"{name}.cmgp")
    for name in ("xcs", "stream-bv-gp"):
        save(models[name], HERE / f"predictor-{name}.cmgp", predictor_only=True)
    save(thesis.team_, HERE / "team.cmgp")
    save(CMGPClassifier(random_state=0).fit(X, X["size"] > 0), HERE / "by-size.cmgp")

    expected = {}
    for path in sorted(HERE.glob("*.cmgp")):
        model = load(path)
        votes = model.vote(X[::5])[0] if path.stem == "team" else model.predict_proba(X[::5])
        expected[path.stem] = votes.astype(float).round(7).tolist()
    (HERE / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":  # pytest imports this file when it looks for doctests.
    main()
