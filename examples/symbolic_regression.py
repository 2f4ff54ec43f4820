"""Linear GP under DEAP's own `eaSimple`: find a formula for x^3 + x^2 + x."""

import random

import numpy as np
from deap import algorithms, base, creator, tools

from deap_cmgp import lgp

X = np.linspace(-1, 1, 41)[:, None]
TARGET = X[:, 0] ** 3 + X[:, 0] ** 2 + X[:, 0]

creator.create("FitnessMin", base.Fitness, weights=(-1.0,))
creator.create("Individual", lgp.Program, fitness=creator.FitnessMin)


def squared_error(program: lgp.Program, outputs: np.ndarray) -> tuple[float]:
    return (np.mean((outputs - TARGET) ** 2),)


iset = lgp.InstructionSet(1, names=["x"], operators=["add", "sub", "mul"], n_registers=2)

toolbox = base.Toolbox()
toolbox.register("code", lgp.genRandom, iset, min_=2, max_=10)
toolbox.register("individual", tools.initIterate, creator.Individual, toolbox.code)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=squared_error)
toolbox.register("map", lgp.mapBatched)  # Runs the whole population in one compiled call.
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", lgp.cxSegment)
toolbox.register("mutate", lgp.mutProgram, iset=iset)


def main() -> None:
    random.seed(0)
    population, best = toolbox.population(n=300), tools.HallOfFame(1)
    stats = tools.Statistics(lambda program: program.fitness.values)
    stats.register("min", np.min)
    stats.register("median", np.median)

    algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen=30, stats=stats, halloffame=best)

    print(lgp.listing(lgp.effective(best[0], iset), iset))
    print("f(x) =", lgp.formula(best[0], iset))
    print(f"Mean squared error: {best[0].fitness.values[0]:.4f}")


if __name__ == "__main__":
    main()
