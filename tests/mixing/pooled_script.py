"""A user's script: `creator.create` runs under the guard, and after the pool has started."""

import multiprocessing
import random
import sys
from concurrent.futures import ProcessPoolExecutor

import multiprocess
import numpy as np
from deap import algorithms, base, creator, tools

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.parallel import Pool

X = np.random.default_rng(0).normal(size=(60, 2))


def error(program, outputs):
    return [abs(outputs - 1).mean()]


def evolve(mapper):
    random.seed(0)
    iset, toolbox = lgp.InstructionSet(2), base.Toolbox()
    presets.thesis(toolbox, iset)
    toolbox.register("map", mapper)
    toolbox.register("individual", tools.initIterate, creator.Learner, toolbox.code)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    team, _ = cmgp.eaCMGP(toolbox.population(20), toolbox, X, X[:, 0] > 0, 2, verbose=False)

    toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=error)
    toolbox.register("select", tools.selBest)
    population = [creator.Individual(toolbox.code()) for _ in range(8)]
    algorithms.eaSimple(population, toolbox, 0.5, 0.5, 2, verbose=False)
    returned = list(mapper(toolbox.clone, population))
    assert {type(program) for program in returned} == {creator.Individual}
    return team.programs, [(program, program.fitness.values) for program in returned]


if __name__ == "__main__":
    method = sys.argv[1]
    context = multiprocessing.get_context(method)
    pools = {
        "multiprocess": lambda: multiprocess.get_context(method).Pool(2),
        "multiprocessing": lambda: context.Pool(2),
        "futures": lambda: ProcessPoolExecutor(2, context),
        "ours": lambda: Pool(2, start_method=method),
    }
    with pools[sys.argv[2]]() as pool:
        list(pool.map(abs, [1, 2]))
        creator.create("Error", base.Fitness, weights=(-1.0,))
        creator.create("Individual", lgp.Program, fitness=creator.Error)
        creator.create("Objectives", base.Fitness, weights=(-1.0, 1.0, -1.0))
        creator.create("Learner", lgp.Program, fitness=creator.Objectives)
        print(evolve(pool.map) == evolve(map))
