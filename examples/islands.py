"""Islands of linear programs, each evolving in a worker, with DEAP's `migRing` between epochs."""

import random
from collections.abc import Callable
from itertools import chain

import multiprocess
from deap import algorithms, tools
from symbolic_regression import iset, toolbox

from deap_cmgp import lgp

ISLANDS, EPOCHS = 4, 5

Island = list[lgp.Program]


def evolve(task: tuple[Island, int]) -> Island:
    island, seed = task
    random.seed(seed)  # A seed for each task, so that it does not matter which worker gets it.
    algorithms.eaSimple(island, toolbox, cxpb=0.5, mutpb=0.5, ngen=8, verbose=False)
    return island


def main(parallel_map: Callable) -> None:
    random.seed(0)
    islands = [toolbox.population(n=100) for _ in range(ISLANDS)]
    for epoch in range(EPOCHS):
        seeds = range(epoch * ISLANDS, (epoch + 1) * ISLANDS)
        islands = parallel_map(evolve, list(zip(islands, seeds, strict=True)))
        tools.migRing(islands, k=5, selection=tools.selBest, replacement=tools.selWorst)
        (best,) = tools.selBest(chain(*islands), 1)
        print(f"Epoch {epoch}: {lgp.formula(best, iset)}")
    print(f"Mean squared error: {best.fitness.values[0]:.4f}")


if __name__ == "__main__":
    with multiprocess.Pool(2) as pool:
        main(pool.map)
