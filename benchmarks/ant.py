"""The Santa Fe ant at equal CPU time: examples/ant.py beside trees, with DEAP's example's settings.

Both walk the same simulator, which stops an ant that has found no food for 40 steps.
"""

import random
import runpy
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from deap import algorithms, base, creator, gp, tools

SECONDS, SEEDS = 3.0, range(100, 110)
ANT = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "ant.py"))

creator.create("Routine", gp.PrimitiveTree, fitness=creator.Food)


def trees() -> base.Toolbox:
    pset = gp.PrimitiveSet("main", 0)
    pset.addPrimitive(lambda *branches: ("if", *branches), 2, "if_food_ahead")
    for arity in (2, 3):
        pset.addPrimitive(lambda *steps: ("do", *reversed(steps)), arity, f"prog{arity}")
    for action in ("MOVE", "LEFT", "RIGHT"):
        pset.addTerminal(ANT[action], action)

    def evaluate(tree: gp.PrimitiveTree) -> tuple[int]:
        routine, pending = gp.compile(tree, pset), list[Any]()

        def choose(is_food_ahead: bool) -> int:
            node = pending.pop() if pending else routine
            while type(node) is tuple:
                if node[0] == "do":
                    pending.extend(node[1:-1])
                node = node[1] if node[0] == "if" and is_food_ahead else node[-1]
            return node

        return (ANT["eaten"](choose),)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Routine(gp.genFull(pset, 1, 2)))
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("branch", gp.genFull, min_=0, max_=2)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(lambda tree: tree.height, 17))
    return toolbox


def runs(toolbox: Any, cxpb: float, mutpb: float, seeds: range = SEEDS) -> Iterator[float]:
    toolbox.evaluate(toolbox.individual())  # Loads the compiled code.
    for seed in seeds:
        random.seed(seed)
        start, best = time.process_time(), tools.HallOfFame(1)
        population = [toolbox.individual() for _ in range(300)]
        while time.process_time() - start < SECONDS and not (
            best and best[0].fitness.values == (89,)
        ):
            algorithms.eaSimple(population, toolbox, cxpb, mutpb, 1, halloffame=best, verbose=False)
        yield best[0].fitness.values[0]


if __name__ == "__main__":
    for name, toolbox, rates in (
        ("lgp", ANT["toolbox"], (0.5, 0.5)),
        ("deap.gp", trees(), (0.5, 0.2)),
        ("deap.gp, with our rates", trees(), (0.5, 0.5)),
    ):
        food = np.array(list(runs(toolbox, *rates)))
        print(f"{name}: a mean of {food.mean():.0f} pieces, and all in {sum(food == 89)} runs")
