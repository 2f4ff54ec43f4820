"""Symbolic regression at equal CPU time on one thread: `presets.regression` against Operon."""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from deap import algorithms, base, tools
from numpy import cos, exp, log, pi, sin, sqrt
from pyoperon.sklearn import SymbolicRegressor
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from deap_cmgp import lgp, presets

OPERATORS = ["add", "sub", "mul", "div", "sin", "cos", "exp", "log", "sqrt"]
SECONDS, TEST_ROWS, FLOOR = 2.0, 2000, 1e-8
Runs = Iterator[tuple[float, float]]  # Each seed's test error and CPU seconds.


class Problem(NamedTuple):
    function: Callable[..., np.ndarray]
    inputs: int
    bounds: tuple[float, float]
    rows: int
    noise: float = 0.0  # On the training rows only.


def friedman(*x: np.ndarray) -> np.ndarray:
    return 10 * sin(pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def kotanchek(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return exp(-((a - 1) ** 2)) / (1.2 + (b - 2.5) ** 2)


def salustowicz(x: np.ndarray) -> np.ndarray:
    return exp(-x) * x**3 * cos(x) * sin(x) * (cos(x) * sin(x) ** 2 - 1)


DEVELOPMENT = {
    "Nguyen-7": Problem(lambda x: log(x + 1) + log(x**2 + 1), 1, (0, 2), 20),
    "Keijzer-1": Problem(lambda x: 0.3 * x * sin(2 * pi * x), 1, (-1, 1), 21),
    "Pagie-1": Problem(lambda a, b: 1 / (1 + a**-4) + 1 / (1 + b**-4), 2, (-5, 5), 676),
    "Friedman-1": Problem(friedman, 10, (0, 1), 500, noise=1.0),
    "ratio": Problem(lambda a, b, c: a * b / c**2, 3, (1, 5), 200),
    "Kotanchek": Problem(kotanchek, 2, (0.3, 4), 100),
    "velocities": Problem(lambda c, u, v: (u + v) / (1 + u * v / c**2), 3, (1, 5), 300),
}
HELD_OUT = {
    "Salustowicz": Problem(salustowicz, 1, (0.05, 10), 100),
    "UBall5D": Problem(lambda *x: 10 / (5 + sum((v - 3) ** 2 for v in x)), 5, (0.05, 6.05), 1024),
    "Keijzer-11": Problem(lambda a, b: a * b + sin((a - 1) * (b - 1)), 2, (-3, 3), 100),
    "distance": Problem(lambda a, b, c, d: sqrt((a - b) ** 2 + (c - d) ** 2), 4, (1, 5), 300),
}
PROBLEMS = DEVELOPMENT | HELD_OUT


def draw(problem: Problem, seed: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(seed)
    X, unseen = (
        rng.uniform(*problem.bounds, (n, problem.inputs)) for n in (problem.rows, TEST_ROWS)
    )
    y = problem.function(*X.T) + rng.normal(0, problem.noise, len(X))
    return X, y, unseen, problem.function(*unseen.T)


def nmse(predicted: np.ndarray, truth: np.ndarray) -> float:
    return float(np.nan_to_num(np.mean((predicted - truth) ** 2) / truth.var(), nan=np.inf))


def ours(problem: Problem, seeds: range, seconds: float = SECONDS) -> Runs:
    for seed in seeds:
        X, y, unseen, truth = draw(problem, seed)
        random.seed(seed)
        start, toolbox, best = time.process_time(), base.Toolbox(), tools.HallOfFame(1)
        iset = lgp.InstructionSet(problem.inputs, operators=OPERATORS)
        presets.regression(toolbox, iset, X, y)
        population = toolbox.population(n=300)
        while not best or time.process_time() - start < seconds:
            algorithms.eaSimple(population, toolbox, 0.5, 0.3, 1, halloffame=best, verbose=False)
        yield nmse(lgp.execute(best, unseen, iset)[0], truth), time.process_time() - start


def operon(problem: Problem, seeds: range, population: int = 300, iterations: int = 10) -> Runs:
    """Operon's own time limit is on the wall clock, so its evaluations are limited instead."""

    def run(seed: int, evaluations: float) -> tuple[float, float]:
        X, y, unseen, truth = draw(problem, seed)
        model = SymbolicRegressor(
            allowed_symbols=",".join([*OPERATORS, "constant", "variable"]),
            population_size=population,
            optimizer_iterations=iterations,
            generations=10**6,
            max_evaluations=int(evaluations),
            epsilon=1e-12,  # By default it stops at an error of 1e-5.
            random_state=seed,
        )
        start = time.process_time()
        model.fit(np.asfortranarray(X), y)
        return nmse(model.predict(np.asfortranarray(unseen)), truth), time.process_time() - start

    evaluations, spent = 50_000.0, run(0, 50_000)[1]
    for seed in seeds:
        allowed = SECONDS * evaluations / spent  # At the rate of the runs so far.
        error, taken = run(seed, allowed)
        if error > FLOOR:  # An exact run may have stopped early.
            evaluations, spent = evaluations + allowed, spent + taken
        yield error, taken


def main() -> None:
    methods = {
        "ours": ours,
        "operon": operon,
        "operon-wide": partial(operon, population=1000, iterations=3),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=methods, default=list(methods))
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for method in options.methods:
        if method == "ours":
            list(ours(PROBLEMS["Nguyen-7"], range(1), seconds=0))  # Loads the compiled code.
        print(f"{method:12} {'median':>8} {'worst':>8} {'CPU s':>6}")
        medians = []
        for name in options.problems:
            errors, seconds = zip(
                *methods[method](PROBLEMS[name], range(options.seeds)), strict=True
            )
            medians.append(max(np.median(errors), FLOOR))
            print(
                f"{name:12} {medians[-1]:8.1e} {max(errors):8.1e} {np.mean(seconds):6.2f}",
                flush=True,
            )
        print(f"Geometric mean: {gmean(medians):.1e}\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
