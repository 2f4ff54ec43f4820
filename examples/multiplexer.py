"""Linear GP with logic and branches: two address bits choose one of four data bits."""

import random
from itertools import product

import numpy as np
from deap import algorithms, base, creator, tools

from deap_cmgp import lgp

NAMES = ["a0", "a1", "d0", "d1", "d2", "d3"]
X = np.array(list(product((0, 1), repeat=6)))
TARGET = np.array([data[a0 + 2 * a1] for a0, a1, *data in X])

creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Individual", lgp.Program, fitness=creator.FitnessMax)


def hits(program: lgp.Program, outputs: np.ndarray) -> tuple[int]:
    return (np.count_nonzero(outputs == TARGET),)


iset = lgp.InstructionSet(6, names=NAMES, operators=["and", "or", "not", "if"], constants=None)

toolbox = base.Toolbox()
toolbox.register("code", lgp.genRandom, iset, min_=5, max_=20)
toolbox.register("individual", tools.initIterate, creator.Individual, toolbox.code)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=hits)
toolbox.register("map", lgp.mapBatched)
toolbox.register("select", tools.selTournament, tournsize=7)
toolbox.register("mate", lgp.cxSegment)
toolbox.register("mutate", lgp.mutProgram, iset=iset)


def main() -> None:
    random.seed(0)
    population, best = toolbox.population(n=300), tools.HallOfFame(1)
    stats = tools.Statistics(lambda program: program.fitness.values)
    stats.register("max", np.max)

    algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen=80, stats=stats, halloffame=best)

    print(lgp.listing(lgp.effective(best[0], iset), iset))
    print(f"Right on {best[0].fitness.values[0]:.0f} of {len(X)} rows")


if __name__ == "__main__":
    main()
