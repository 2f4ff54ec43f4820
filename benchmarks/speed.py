"""The library beside its peers: warm, on one thread, timing the public call.

Name some of the jobs to run only those. Exits with 1 if a goal is missed.
"""

import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import peers
from common import best_time, load_stream
from gplearn.genetic import SymbolicClassifier, SymbolicRegressor
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, lgp
from deap_cmgp.data import Columns, UnitScaler, load_kdd99
from deap_cmgp.experiments import replay

Result = tuple[str, float, float]  # What was compared, how many times as fast, and the goal.


def execute() -> Iterator[Result]:
    """200 random programs each, of the same operators and about the same executed length."""
    normal, rng = np.random.default_rng(0).normal, random.Random(0)
    iset = lgp.InstructionSet(41)
    programs = [lgp.genRandom(iset, 24, 32, rng=rng) for _ in range(200)]
    grower = SymbolicRegressor(
        population_size=200,
        generations=1,
        function_set=lgp.DEFAULT_OPERATORS,
        init_depth=(3, 6),
        random_state=0,
    )
    trees = grower.fit(normal(size=(50, 41)), normal(size=50))._programs[0]
    our_steps = lgp.effective_lengths(programs, iset).sum()
    their_steps = sum(hasattr(node, "arity") for tree in trees for node in tree.program)

    def run_trees(X: np.ndarray) -> list[np.ndarray]:
        return [tree.execute(X) for tree in trees]

    for rows, repeats, goal in ((200, 200, 40), (100_000, 5, 3)):
        X = normal(size=(rows, 41)).astype(np.float32)
        by_column = np.asfortranarray(X)  # What suits gplearn best.
        ours = our_steps * rows / best_time(lgp.execute, programs, X, iset, repeats=repeats)
        theirs = their_steps * rows / best_time(run_trees, by_column, repeats=repeats)
        text = f"{rows:,} rows: {ours:.2g} operations a second, gplearn {theirs:.2g}"
        yield (
            f"{text} ({our_steps / 200:.0f} and {their_steps / 200:.0f} a program)",
            ours / theirs,
            goal,
        )


def fit() -> Iterator[Result]:
    """Breast cancer, five splits. gplearn has its defaults, and DEAP its own example's."""
    X, y = load_breast_cancer(return_X_y=True)

    def trial(make: Any, seed: int, repeats: int) -> tuple[float, float]:
        X0, X1, y0, y1 = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        model = make(random_state=seed)
        seconds = best_time(model.fit, X0, y0, repeats=repeats)
        return seconds, balanced_accuracy_score(y1, model.predict(X1))

    def gplearn(random_state: int) -> Any:
        return make_pipeline(StandardScaler(), SymbolicClassifier(random_state=random_state))

    def brief(random_state: int) -> CMGPClassifier:
        return CMGPClassifier(generations=15, random_state=random_state)

    def mean(make: Any, repeats: int) -> np.ndarray:
        return np.mean([trial(make, seed, repeats) for seed in range(5)], axis=0)

    our_trials = {"defaults": mean(CMGPClassifier, 3), "15 generations": mean(brief, 3)}
    for name, make in (("gplearn", gplearn), ("deap.gp", peers.TreeClassifier)):
        theirs, their_accuracy = mean(make, 1)
        for setting, (ours, accuracy) in our_trials.items():
            text = f"{setting}: {ours:.3f} s for {accuracy:.3f}, "
            text += f"{name} {theirs:.1f} s for {their_accuracy:.3f}"
            yield text, theirs / ours, 20 if accuracy >= their_accuracy else np.inf


def predict() -> Iterator[Result]:
    """KDD'99 corrected, from a DataFrame with text columns, for both."""
    train, (X, _) = load_kdd99(distinct=True), load_kdd99("corrected")
    forest = make_pipeline(peers.text_as_codes(), RandomForestClassifier(100, random_state=0))
    models = CMGPClassifier(random_state=0), forest
    ours, theirs = (best_time(model.fit(*train).predict, X) for model in models)
    yield f"{len(X):,} rows: {ours:.2f} s, random forest {theirs:.2f} s", theirs / ours, 5


def streams() -> Iterator[Result]:
    """The first training included. River is given its rows ready-made, and every label."""
    for name, goal in (("kdd-blocks", 3), ("kdd-steady", 10)):
        table = load_stream(name)
        runs = (StreamClassifier(random_state=seed) for seed in range(3))
        ours = np.mean([best_time(lambda m=m, t=table: replay(m, t, block="block")) for m in runs])
        for encoding, one_hot in (("codes", False), ("one-hot", True)):
            theirs = best_time(peers.test_then_train, *peers.river_rows(table, one_hot), repeats=1)
            text = f"{name}: {ours:.2f} s, adaptive random forest on {encoding} {theirs:.1f} s"
            yield text, theirs / ours, goal


def xcs() -> Iterator[Result]:
    """8,000 rules, on 20,000 shuffled KDD'99 rows. xcsf is given them ready-scaled."""
    X, y = load_kdd99(distinct=True)
    X = X.sample(20_000, random_state=0)
    y = y[X.index]
    scaler = UnitScaler(Columns.of(X))
    scaler.update(rows := scaler.columns.read(X))
    ours = best_time(XCSClassifier(random_state=0).fit, X, y)
    theirs = best_time(peers.train_xcsf, scaler.transform(rows), y.factorize()[0], repeats=1)
    yield f"{len(X) / ours:,.0f} rows a second, xcsf {len(X) / theirs:,.0f}", theirs / ours, 15


JOBS = {job.__name__: job for job in (execute, fit, predict, streams, xcs)}

if __name__ == "__main__":
    misses = 0
    with threadpool_limits(1):
        for name in sys.argv[1:] or JOBS:
            for text, ratio, goal in JOBS[name]():
                verdict = "met   " if ratio >= goal else "MISSED"
                print(f"{verdict} {name}, {text}: {ratio:.1f} times (goal {goal})", flush=True)
                misses += ratio < goal
    sys.exit(bool(misses))
