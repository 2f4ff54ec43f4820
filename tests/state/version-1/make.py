"""Write the model files of format version 1 in this folder, and what they predicted and held.

Run it only under commit 051d342 (release 0.1.0), from the root of a checkout of that commit:

    PYTHONPATH=. python path/to/make.py

Never write the files with later code: they stand for the files that users have.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from deap import base, creator

import deap_cmgp
from deap_cmgp import cmgp, lgp, presets, stream, xcs

HERE = Path(__file__).resolve().parent
SMALL = {"generations": 4, "population_size": 6, "sample_size": 20}


def table():
    """Return 400 rows, in which a third class starts at row 200."""
    rng, n = np.random.default_rng(0), 400
    y = np.where((np.arange(n) >= 200) & (rng.random(n) < 0.7), 2, rng.integers(0, 2, n))
    size = (rng.normal(size=n) + np.array([0, 3, 12])[y]).round(1)
    rate = np.where(rng.random(n) < 0.05, np.nan, rng.lognormal(y, 1.5).round(1))
    proto = np.where(y == 2, "icmp", rng.choice(["tcp", "udp"], n))
    labels = np.array(["ok", "scan", "flood"])[y]
    return pd.DataFrame({"size": size, "rate": rate, "proto": proto, "label": labels})


def plain(value):
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()
    raise TypeError(value)


def facts(model, X):
    found = {"classes": model.classes_.tolist(), "votes": model.predict_proba(X[::10]).round(6)}
    found["print"] = str(getattr(model, "team_", None) or model.rules_)
    memory = model.state_.memory if hasattr(model, "state_") else getattr(model, "memory_", None)
    if memory is not None:
        found["memory"] = {"X": memory.X, "y": memory.y, "rows": memory.rows}
    if hasattr(model, "state_"):
        state = model.state_
        found |= {"seen": state.seen, "waiting": [[n, r.x] for n, r in state.waiting.items()]}
        found["taught"] = getattr(model, "desk_", {}).get("ledger", [])
    return found


def estimators(X, y):
    for preset in presets.LEARNERS:
        model = deap_cmgp.CMGPClassifier(preset, random_state=0, **SMALL)
        yield preset, model.fit(X[:60], y[:60])
    operators = ["add", "div", "log", "sqrt"]
    model = deap_cmgp.CMGPClassifier(operators=operators, random_state=0, **SMALL)
    yield "operators", model.fit(X[:60], y[:60])
    rules = deap_cmgp.XCSClassifier(population_size=60, min_steps=400, random_state=0)
    yield "xcs", rules.fit(X[:60], y[:60])
    for method in (*presets.METHODS, "xcs"):
        inner = deap_cmgp.CMGPClassifier("tuned" if method == "active" else "thesis", **SMALL)
        if method == "xcs":
            inner = deap_cmgp.XCSClassifier(population_size=60, min_steps=400)
        name = "active" if method == "xcs" else method
        model = deap_cmgp.StreamClassifier(inner, name, random_state=0).fit(X[:60], y[:60])
        model.run(X[60:270], y[60:].take)
        model.run(X[270:333])
        yield f"stream-{method}", model


def from_the_command_line(frame):
    def command(*words):
        subprocess.run([sys.executable, "-m", "deap_cmgp", *map(str, words)], check=True)

    frame = frame.assign(email=[f"person{i}@example.org" for i in range(len(frame))])
    with tempfile.TemporaryDirectory() as name:
        model, first, later, asked, out = (
            Path(name, file) for file in ("m.cmgp", "1.csv", "2.csv", "asked.csv", "out.csv")
        )
        frame[:60].to_csv(first, index=False)
        frame[60:333].drop(columns="label").to_csv(later, index=False)
        command("fit", first, "--label", "label", "--ignore", "email", "-o", model)
        command("run", model, later, "-o", out, "--requests", asked)
        answers = pd.read_csv(asked)[::2]
        answers["label"] = frame["label"].to_numpy()[60 + answers["row"]]
        answers.to_csv(asked, index=False)
        command("teach", model, asked)
        return deap_cmgp.load(model)


def checkpoint():
    X = np.random.default_rng(0).random((60, 3)).round(2)
    y, rng, toolbox = (X[:, 0] > X[:, 1]).astype(int), random.Random(0), base.Toolbox()
    iset = lgp.InstructionSet(3, names="abc", operators=[each.name for each in lgp.OPERATORS])
    presets.thesis(toolbox, iset, rng)
    evolution = cmgp.Evolution(toolbox.population(n=12))
    team, logbook = cmgp.eaCMGP(evolution, toolbox, X, y, 3, verbose=False)
    creator.create("OldFitness", base.Fitness, weights=(-1.0, 1.0, -1.0))
    creator.create("OldIndividual", lgp.Program, fitness=creator.OldFitness)
    created = cmgp.Evolution([creator.OldIndividual(toolbox.code()) for _ in range(12)])
    cmgp.eaCMGP(created, toolbox, X, y, 3, verbose=False)
    rules = xcs.Population.empty(3, 2, xcs.Settings(population_size=30), seed=0)
    xcs.eaXCS(rules, base.Toolbox(), X, y, verbose=False)
    state = stream.StreamState(None, stream.Examples.of(X, y), notes={"mine": [1, "two"]})
    state.notes |= {"bank": 7.5, "suspicion": 2.0}
    programs = [lgp.Program(lgp.genRandom(iset, 8, 12, rng=rng)) for _ in range(20)]
    stored = {"evolution": evolution, "created": created, "team": team, "logbook": logbook}
    stored |= {"rules": rules, "state": state, "programs": programs, "iset": iset}
    stored["generators"] = rng, np.random.default_rng(1), np.random.RandomState(2)
    deap_cmgp.save(stored, HERE / "checkpoint.cmgp")
    return {
        "X": X,
        "outputs": lgp.execute(programs, X[:5], iset),
        "team": team.predict(X),
        "rules": xcs.vote(rules, X[:5]),
        "generations": logbook.select("gen"),
        "fitness": [list(each.fitness.values) for each in created.population],
        "draws": [generator.random() for generator in stored["generators"]],
    }


def main():
    frame = table()
    frame.to_csv(HERE / "rows.csv", index=False)
    X, y = frame.drop(columns="label"), frame["label"].to_numpy()
    expected = {"checkpoint": checkpoint()}
    for name, model in [*estimators(X, y), ("command-line", from_the_command_line(frame))]:
        deap_cmgp.save(model, HERE / f"{name}.cmgp")
        expected[name] = facts(model, X)
        if hasattr(model, "run"):
            result = model.run(X[333:])
            alarms = [alarm.row for alarm in result.alarms]
            expected[name]["next"] = {"requested": result.requested, "alarms": alarms}
            expected[name]["next"]["novelty"] = result.novelty.astype(float).round(6)
    for name, found in expected.items():
        text = json.dumps(found, default=plain, separators=(",", ":"))
        (HERE / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
