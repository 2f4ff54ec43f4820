"""The 11-multiplexer, by down-sampled lexicase: each generation is judged on 128 random rows."""

import random
from collections.abc import Iterator
from itertools import product

import numpy as np
from deap import algorithms, base, creator

from deap_cmgp import lgp

NAMES = ["a0", "a1", "a2", *(f"d{i}" for i in range(8))]
X = np.array(list(product((0, 1), repeat=11)), np.float32)
TARGET = np.array([data[int(a0 + 2 * a1 + 4 * a2)] > 0 for a0, a1, a2, *data in X])
CASES = 128

creator.create("Cases", base.Fitness, weights=(1.0,) * CASES)
creator.create("Circuit", lgp.Program, fitness=creator.Cases)

operators = ["and", "or", "not", "if"]
iset = lgp.InstructionSet(11, names=NAMES, operators=operators, n_registers=2, constants=None)

toolbox = base.Toolbox()
toolbox.register("clone", lgp.clone)
toolbox.register("select", lgp.selLexicase)
toolbox.register("mate", lgp.cxSegment, max_length=64)
toolbox.register("mutate", lgp.mutProgram, iset=iset, max_length=64)


def evolve() -> Iterator[tuple[lgp.Program, int]]:
    """Yield each generation's best program, and on how many rows it is right, until that is all."""
    population, right = [creator.Circuit(lgp.genRandom(iset, 5, 20)) for _ in range(300)], 0
    while right < len(X):
        rows = random.sample(range(len(X)), CASES)
        hits = (lgp.execute(population, X[rows], iset) > 0) == TARGET[rows]
        for program, own in zip(population, hits.tolist(), strict=True):
            program.fitness.values = own
        best = population[hits.sum(axis=1).argmax()]
        right = int(np.sum((lgp.execute([best], X, iset)[0] > 0) == TARGET))
        yield best, right
        population = algorithms.varAnd(toolbox.select(population, 300), toolbox, 0.8, 0.3)


def main() -> None:
    random.seed(0)
    *earlier, (best, right) = evolve()
    print(lgp.listing(lgp.effective(best, iset), iset))
    print(f"Right on {right} of {len(X)} rows, after {len(earlier)} generations")


if __name__ == "__main__":
    main()
