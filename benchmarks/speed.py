"""The library beside its peers: warm, on one thread, timing the public call.

Name some of the jobs to run only those.
"""

import random
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import peers
from common import best_time, load_stream
from deap import algorithms, base, creator, tools
from gplearn.genetic import SymbolicClassifier, SymbolicRegressor
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from streams import STREAMS
from threadpoolctl import threadpool_limits

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, lgp
from deap_cmgp.data import Columns, UnitScaler, load_kdd99
from deap_cmgp.experiments import replay
from deap_cmgp.river import RiverClassifier

Result = tuple[str, float]  # What was compared, and how many times as fast we were.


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

    for rows, repeats in ((200, 50), (100_000, 2)):
        X = normal(size=(rows, 41)).astype(np.float32)
        by_column = np.asfortranarray(X)  # What suits gplearn best.
        jobs = partial(lgp.execute, programs, X, iset), partial(run_trees, by_column)
        # In turns, since the machine's speed drifts.
        seconds = [[best_time(job, repeats=repeats) for job in jobs] for _ in range(10)]
        ours, theirs = np.array([our_steps, their_steps]) * rows / np.min(seconds, axis=0)
        text = f"{rows:,} rows: {ours:.2g} operations a second, gplearn {theirs:.2g}"
        yield (
            f"{text} ({our_steps / 200:.0f} and {their_steps / 200:.0f} a program)",
            ours / theirs,
        )


def functions() -> Iterator[Result]:
    """200 random programs each, with `sin`, `exp` and `log`. Only operators count as steps."""
    X, rng = np.random.default_rng(0).normal(size=(10_000, 10)).astype(np.float32), random.Random(0)
    iset = lgp.InstructionSet(10, operators=["add", "sub", "mul", "div", "sin", "exp", "log"])
    programs = [lgp.genRandom(iset, 48, 64, rng=rng) for _ in range(200)]
    ours = lgp.effective_lengths(programs, iset).sum() / best_time(lgp.execute, programs, X, iset)
    their_steps, run_trees = peers.operon_trees(X, 200)
    theirs = their_steps / best_time(run_trees)
    yield f"{ours * len(X):.2g} operations a second, Operon {theirs * len(X):.2g}", ours / theirs


def script() -> Iterator[Result]:
    """A plain `eaSimple` script, 1,000 programs on 200 rows for 10 generations, beside trees."""
    X = np.random.default_rng(0).normal(size=(200, 5))
    y, iset = X[:, 0] * X[:, 1] + X[:, 2] / (2 + X[:, 3] ** 2), lgp.InstructionSet(5)
    kind = creator.MetaCreator("Linear", lgp.Program, {"fitness": creator.FitnessMax})

    def score(_: Any, outputs: np.ndarray) -> tuple[float]:
        return (-np.mean((outputs - y) ** 2),)

    ours, theirs = base.Toolbox(), peers.tree_toolbox(X, score)
    ours.register("individual", lambda: kind(lgp.genRandom(iset, 5, 20)))
    ours.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=score)
    ours.register("map", lgp.mapBatched)
    ours.register("mate", lgp.cxSegment)
    ours.register("mutate", lgp.mutProgram, iset=iset)

    def evolve(toolbox: Any) -> None:
        random.seed(0)
        toolbox.register("select", tools.selTournament, tournsize=3)
        population = [toolbox.individual() for _ in range(1000)]
        algorithms.eaSimple(population, toolbox, 0.5, 0.2, 10, verbose=False)

    peer = best_time(evolve, theirs, repeats=5)
    for name in ("with DEAP's clone", "with lgp.clone"):
        seconds = best_time(evolve, ours, repeats=5)
        yield f"{name}: {seconds:.2f} s, deap.gp {peer:.2f} s", peer / seconds
        ours.register("clone", lgp.clone)


def lexicase() -> Iterator[Result]:
    """500 choices among 500 individuals with 200 cases: hits and misses, or real errors."""
    fitness = creator.MetaCreator("Cases", base.Fitness, {"weights": (-1.0,) * 200})
    kind, rng = creator.MetaCreator("Case", list, {"fitness": fitness}), np.random.default_rng(0)
    for ours, theirs, errors, arguments in (
        (lgp.selLexicase, tools.selLexicase, rng.integers(2, size=(500, 200)), ()),
        (lgp.selEpsilonLexicase, tools.selEpsilonLexicase, rng.random((500, 200)), (0.2,)),
        (lgp.selEpsilonLexicase, tools.selAutomaticEpsilonLexicase, rng.random((500, 200)), ()),
    ):
        population = [kind() for _ in errors]
        for individual, own in zip(population, errors.tolist(), strict=True):
            individual.fitness.values = own
        seconds = best_time(ours, population, 500, *arguments)
        peer = best_time(theirs, population, 500, *arguments, repeats=1)
        yield f"{theirs.__name__}: {seconds * 1000:.1f} ms, DEAP {peer:.1f} s", peer / seconds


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
            yield text, theirs / ours


def predict() -> Iterator[Result]:
    """KDD'99 corrected, from a DataFrame with text columns, for both."""
    train, (X, _) = load_kdd99(distinct=True), load_kdd99("corrected")
    forest = make_pipeline(peers.text_as_codes(), RandomForestClassifier(100, random_state=0))
    models = CMGPClassifier(random_state=0), forest
    ours, theirs = (best_time(model.fit(*train).predict, X) for model in models)
    yield f"{len(X):,} rows: {ours:.2f} s, random forest {theirs:.2f} s", theirs / ours


def streams() -> Iterator[Result]:
    """The mean of three seeds, the first training included. River's rows are ready-made."""
    for name in STREAMS:
        table, seconds = load_stream(name), []
        rows = peers.river_rows(table)
        replay(StreamClassifier(random_state=0), table, block="block")  # Loads the compiled code.
        for seed in range(3):
            ours = partial(replay, StreamClassifier(random_state=seed), table, block="block")
            theirs = partial(peers.test_then_train, *rows, seed=seed)
            seconds.append([best_time(job, repeats=1) for job in (ours, theirs)])
        mean, peer = np.mean(seconds, axis=0)
        rate = f"{len(table) / mean:,.0f} rows a second"
        yield f"{name}: {mean:.2f} s, {rate}, adaptive random forest {peer:.2f} s", peer / mean


def one_row() -> Iterator[Result]:
    """`predict_one` and then `learn_one`, on the same dicts."""
    rows = peers.river_rows(load_stream("kdd-steady"))
    ours = best_time(peers.test_then_train, *rows, 1, 0, RiverClassifier(1000, seed=0), repeats=1)
    theirs = best_time(peers.test_then_train, *rows, repeats=1)
    yield f"kdd-steady: {ours:.1f} s, adaptive random forest {theirs:.1f} s", theirs / ours


def short_calls() -> Iterator[Result]:
    """`run` with an oracle: 25 rows a call, beside one long call."""
    table = load_stream("kdd-blocks")
    X, y = table.drop(columns=["label", "block"]), table["label"].to_numpy()

    def streamed(size: int) -> float:
        model = StreamClassifier(random_state=0).fit(X[:1000], y[:1000])
        chunks = [X[start : start + size] for start in range(1000, len(X), size)]
        calls = map(partial(model.run, oracle=y[1000:].__getitem__), chunks)
        return best_time(list, calls, repeats=1)

    seconds = np.min([[streamed(25), streamed(len(X))] for _ in range(3)], axis=0)
    yield "kdd-blocks: {:.1f} s, one call {:.1f} s".format(*seconds), seconds[1] / seconds[0]


def xcs() -> Iterator[Result]:
    """8,000 rules, one pass of 20,000 shuffled KDD'99 rows. xcsf is given them ready-scaled."""
    X, y = load_kdd99(distinct=True)
    X = X.sample(20_000, random_state=0)
    y = y[X.index]
    scaler = UnitScaler(Columns.of(X))
    scaler.update(rows := scaler.columns.read(X))
    theirs = best_time(peers.train_xcsf, scaler.transform(rows), y.factorize()[0], repeats=1)
    for variant in ("tuned", "modified"):
        ours = best_time(XCSClassifier(variant, min_steps=0, random_state=0).fit, X, y)
        rates = f"{len(X) / ours:,.0f} rows a second, xcsf {len(X) / theirs:,.0f}"
        yield f"{variant}, {rates}", theirs / ours


JOBS = {
    job.__name__: job
    for job in (
        execute,
        functions,
        script,
        lexicase,
        fit,
        predict,
        streams,
        one_row,
        short_calls,
        xcs,
    )
}

if __name__ == "__main__":
    with threadpool_limits(1):
        for name in sys.argv[1:] or JOBS:
            for text, ratio in JOBS[name]():
                print(f"{name}, {text}: {ratio:.2f} times as fast", flush=True)
