"""Write the model files of format version 2 in this folder, and what they predicted.

Run it only under commit 1fcb5fd (release 0.2.0), from the root of a checkout of that commit:

    PYTHONPATH=. python path/to/make.py

Never write the files with later code: they stand for the files that users have.
"""

import json
from pathlib import Path

import pandas as pd

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, save
from deap_cmgp.labelling import Workflow

HERE = Path(__file__).resolve().parent
SMALL = {"generations": 8, "population_size": 6}


def streams(X, y):
    """Yield models that have had 273 rows, of which the last 63 went unanswered."""
    models = {
        "active": StreamClassifier(CMGPClassifier(**SMALL)),
        "limited": StreamClassifier(CMGPClassifier(**SMALL), benign="ok", false_positive_rate=0.2),
        "xcs": StreamClassifier(XCSClassifier(population_size=60, min_steps=400)),
        "bv-gp": StreamClassifier(CMGPClassifier("thesis", sample_size=20, **SMALL), "bv-gp"),
    }
    for name, model in models.items():
        weights = None if name == "xcs" else [1.5, 1] * 30
        model.set_params(random_state=0).fit(X[:60], y[:60], weights)
        model.run(X[60:270], y[60:].take)
        model.run(X[270:333])
        yield f"stream-{name}", model


def main():
    rows = pd.read_csv(HERE.with_name("version-1") / "rows.csv")
    X, y = rows.drop(columns="label"), rows["label"].to_numpy()
    models = dict(streams(X, y))
    models["table"] = CMGPClassifier(random_state=0, **SMALL).fit(X[:60], y[:60], [1.5, 1] * 30)
    for name, model in models.items():
        save(model, HERE / f"{name}.cmgp")
    save(models["stream-limited"], HERE / "predictor.cmgp", predictor_only=True)
    workflow = Workflow(HERE / "taught.cmgp")
    workflow.fit(rows[:60], "label", StreamClassifier(CMGPClassifier(**SMALL), random_state=0))
    workflow.teach(rows[200:260])
    (HERE / ".taught.cmgp.lock").unlink(missing_ok=True)

    expected = {}
    for path in sorted(HERE.glob("*.cmgp")):
        model = load(path)
        expected[path.stem] = facts = {"votes": model.predict_proba(X[::10]).tolist()}
        facts["print"] = str(model.team_ if hasattr(model, "team_") else model.rules_)
        if isinstance(model, StreamClassifier):
            facts["waiting"] = model.waiting_.tolist()
            facts["remembered"] = model.state_.memory.rows.tolist()
            facts["weights"] = model.state_.memory.sample_weights.tolist()
            facts["novelty"] = model.assess(X[::10]).novelty.tolist()
    (HERE / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":  # pytest imports this file when it looks for doctests.
    main()
