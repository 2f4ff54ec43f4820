"""A user's script: `creator.create` runs under the guard, and after the pool has started."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import multiprocess
import numpy as np
from deap import algorithms, base, creator, tools

from deap_cmgp import cmgp, lgp
from deap_cmgp.parallel import Pool

X = np.random.default_rng(0).normal(size=(60, 2))


def error(program, outputs):
    return [abs(outputs - 1).mean()]


def evolve(mapper):
    from deap_cmgp import presets  # Here, since workers would import it in vain.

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


def evolve_with_new_classes(mapper):
    """The classes are deleted afterwards, so that a later pool's workers cannot inherit them."""
    creator.create("Error", base.Fitness, weights=(-1.0,))
    creator.create("Individual", lgp.Program, fitness=creator.Error)
    creator.create("Objectives", base.Fitness, weights=(-1.0, 1.0, -1.0))
    creator.create("Learner", lgp.Program, fitness=creator.Objectives)
    result = evolve(mapper)
    del creator.Error, creator.Individual, creator.Objectives, creator.Learner
    return result


if __name__ == "__main__":
    serial = evolve_with_new_classes(map)
    for method, n in (("fork", 2), ("spawn", 1)):  # A spawned worker is slow to start.
        context = multiprocessing.get_context(method)
        pools = {
            "multiprocess": partial(multiprocess.get_context(method).Pool, n),
            "multiprocessing": partial(context.Pool, n),
            "futures": partial(ProcessPoolExecutor, n, context),
            "ours": partial(Pool, 2, start_method=method),
        }
        for name, start in pools.items():
            with start() as pool:
                list(pool.map(abs, [1, 2]))
                print(method, name, evolve_with_new_classes(pool.map) == serial)
