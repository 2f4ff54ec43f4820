"""Brameier and Banzhaf's finding that effective mutation beats free mutation and crossover.

Each method has three addresses, the same first programs' lengths, and the same number of
evaluations. The problems are synthetic, and are of the kinds in their book, on a smaller budget.
"""

import random
import time
from typing import Any

import numpy as np
from deap import algorithms, base, creator, tools
from scipy.stats import mannwhitneyu

from deap_cmgp import lgp

SEEDS, SIZE, GENERATIONS, MAX_LENGTH = range(12), 100, 500, 200
ARITHMETIC = ["add", "sub", "mul", "div"]

creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Linear", lgp.Program, fitness=creator.Error)


def problems() -> dict[str, tuple[np.ndarray, np.ndarray, list[str]]]:
    rng = np.random.default_rng(0)
    plane, points = rng.uniform(-4, 4, (400, 2)), rng.random((300, 6))
    squares, turn = np.sum(plane**2, axis=1), np.tile(np.arange(97), 2)
    sides = np.repeat([-1.0, 1.0], 97)
    angle, radius = turn * np.pi / 16, 6.5 * (104 - turn) / 104 * sides
    return {
        "mexican hat": (plane, (1 - squares / 4) * np.exp(-squares / 8), [*ARITHMETIC, "pow"]),
        "distance": (
            points,
            np.linalg.norm(points[:, :3] - points[:, 3:], axis=1),
            [*ARITHMETIC, "sqrt", "square"],
        ),
        "spirals": (
            np.c_[radius * np.sin(angle), radius * np.cos(angle)],
            sides,
            [*ARITHMETIC, "sin", "cos", "if_gt"],
        ),
    }


def run(
    name: str, X: np.ndarray, y: np.ndarray, operators: list[str], method: str, seed: int
) -> float:
    """Return the least error: a share of the variance, or for the spirals a share of the rows."""
    iset = lgp.InstructionSet(
        X.shape[1],
        operators=operators,
        addresses=3,
        n_registers=6,
        start="inputs",
        constant_values=range(1, 10),
    )
    effective, variance = method == "effective mutation", y.var()

    def error(_: Any, outputs: np.ndarray) -> tuple[float]:
        if name == "spirals":
            return (np.mean((outputs > 0) != (y > 0)),)
        return (np.mean((outputs - y) ** 2) / variance,)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=error)
    toolbox.register("map", lgp.mapBatched)
    toolbox.register("select", tools.selTournament, tournsize=4)
    toolbox.register("mate", lgp.cxSegment, max_length=MAX_LENGTH)
    toolbox.register(
        "mutate", lgp.mutProgram, iset=iset, effective=effective, max_length=MAX_LENGTH
    )
    cxpb, mutpb = 0.0, 1.0
    if method == "crossover":  # As in the book, with micro mutations beside it.
        toolbox.register("mutate", lgp.mutField, iset=iset)
        cxpb, mutpb = 0.75, 0.25
    random.seed(seed)
    population = [
        creator.Linear(lgp.genRandom(iset, 5, 15, effective=effective)) for _ in range(SIZE)
    ]
    best = tools.HallOfFame(1)
    algorithms.eaMuCommaLambda(
        population, toolbox, SIZE, SIZE, cxpb, mutpb, GENERATIONS, halloffame=best, verbose=False
    )
    return best[0].fitness.values[0]


if __name__ == "__main__":
    for name, problem in problems().items():
        errors = {}
        for method in ("effective mutation", "free mutation", "crossover"):
            start = time.process_time()
            errors[method] = [run(name, *problem, method, seed) for seed in SEEDS]
            seconds = (time.process_time() - start) / len(SEEDS)
            p = mannwhitneyu(errors["effective mutation"], errors[method]).pvalue
            print(
                f"{name}, {method}: {np.median(errors[method]):.3f} in {seconds:.1f} s, {p=:.3f}",
                flush=True,
            )
