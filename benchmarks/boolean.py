"""Boolean functions under DEAP's `eaSimple`: linear programs beside trees, at equal CPU time.

Name some of the problems to run only those. `recipe` runs that of examples/multiplexer_11.py.
"""

import operator
import random
import runpy
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from deap import algorithms, base, creator, gp, tools

from deap_cmgp import lgp

SECONDS, SEEDS = 3.0, range(10)
Table = tuple[np.ndarray, np.ndarray]

creator.create("Hits", base.Fitness, weights=(1.0,))
creator.create("Linear", lgp.Program, fitness=creator.Hits)
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Hits)


def multiplexer(address_bits: int) -> Table:
    X = np.array(list(product((0, 1), repeat=address_bits + 2**address_bits)))
    address = X[:, :address_bits] @ 2 ** np.arange(address_bits)
    return X, X[np.arange(len(X)), address_bits + address] == 1


def even_parity(bits: int) -> Table:
    X = np.array(list(product((0, 1), repeat=bits)))
    return X, X.sum(axis=1) % 2 == 0


def linear(X: np.ndarray, y: np.ndarray, operators: list[str]) -> base.Toolbox:
    """Our operators, with their default keywords."""
    iset = lgp.InstructionSet(X.shape[1], operators=operators, constants=None)

    def hits(program: lgp.Program, outputs: np.ndarray) -> tuple[int]:
        return (np.count_nonzero((outputs > 0) == y),)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Linear(lgp.genRandom(iset, 5, 20)))
    toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=iset, score=hits)
    toolbox.register("map", lgp.mapBatched)
    toolbox.register("mate", lgp.cxSegment)
    toolbox.register("mutate", lgp.mutProgram, iset=iset)
    return toolbox


def trees(X: np.ndarray, y: np.ndarray, operators: list[str]) -> base.Toolbox:
    """The operators of DEAP's own examples. A column is one integer, with a bit for each row."""
    ones, target, *columns = (
        sum(int(bit) << row for row, bit in enumerate(bits)) for bits in (y | True, y, *X.T)
    )
    primitives: dict[str, tuple[Callable[..., int], int]] = {
        "and": (operator.and_, 2),
        "or": (operator.or_, 2),
        "xor": (operator.xor, 2),
        "not": (lambda a: a ^ ones, 1),
        "if": (lambda test, a, b: test & a | ~test & b, 3),
    }
    pset = gp.PrimitiveSet("main", len(columns))
    for name in operators:
        pset.addPrimitive(*primitives[name], name=f"{name}_")
    pset.addTerminal(ones, "true")
    pset.addTerminal(0, "false")
    values = pset.context | dict(zip(pset.arguments, columns, strict=True))

    def hits(tree: gp.PrimitiveTree) -> tuple[int]:
        stack: list[int] = []  # Unlike `gp.compile`, this parses no text and has no depth limit.
        for node in reversed(tree):
            value = values[node.name]
            stack.append(value(*[stack.pop() for _ in node.args]) if node.arity else value)
        return (len(y) - (stack[0] ^ target).bit_count(),)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Tree(gp.genFull(pset, 2, 4)))
    toolbox.register("evaluate", hits)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("branch", gp.genGrow, min_=0, max_=2)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=pset)
    return toolbox


def run(toolbox: Any, rows: int, seed: int, setting: tuple[Any, ...]) -> tuple[float, float]:
    """Return the share of rows that the best program got right in time, and the seconds used."""
    size, tournament, cxpb, mutpb = setting
    toolbox.register("select", tools.selTournament, tournsize=tournament)
    random.seed(seed)
    start, best = time.process_time(), 0
    population = [toolbox.individual() for _ in range(size)]
    while best < rows:
        algorithms.eaSimple(population, toolbox, cxpb, mutpb, ngen=1, verbose=False)
        if time.process_time() - start > SECONDS:
            break
        best = max(best, *(individual.fitness.values[0] for individual in population))
    return best / rows, time.process_time() - start


USUAL = (300, 7, 0.5, 0.5)  # Population, tournament size, cxpb and mutpb.
BRANCHES, GATES = ["and", "or", "not", "if"], ["and", "or", "not", "xor"]
PROBLEMS = {
    "6-multiplexer": (multiplexer(2), BRANCHES, [USUAL, (300, 3, 0.5, 0.2), (500, 7, 0.8, 0.1)]),
    "11-multiplexer": (multiplexer(3), BRANCHES, [USUAL]),
    "6-parity": (even_parity(6), GATES, [USUAL]),
    "4-parity-without-xor": (even_parity(4), BRANCHES, [USUAL]),
}


def recipe() -> None:
    evolve = runpy.run_path(str(Path(__file__).parents[1] / "examples/multiplexer_11.py"))["evolve"]
    next(evolve())  # Loads the compiled code.
    solved = []
    for seed in range(100, 110):
        random.seed(seed)
        start = time.process_time()
        for _, right in evolve():
            if (seconds := time.process_time() - start) > 10:
                break
            solved += [seconds] * (right == 2048)
    print(f"recipe: solved {len(solved)} of 10 in 10 s, in a median of {np.median(solved):.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*PROBLEMS, "recipe"]:
        if name == "recipe":
            recipe()
            continue
        (X, y), operators, settings = PROBLEMS[name]
        for setting, make in product(settings, (linear, trees)):
            toolbox = make(X, y, operators)
            toolbox.evaluate(toolbox.individual())  # Loads the compiled code.
            shares, seconds = np.transpose([run(toolbox, len(y), seed, setting) for seed in SEEDS])
            print(
                f"{name} {setting} {make.__name__}: solved {sum(shares == 1)} of {len(SEEDS)}, "
                f"median {np.median(seconds):.2f} s and {np.median(shares):.3f} of rows right",
                flush=True,
            )
