"""Rules whose formulas are DEAP's trees, in place of linear programs."""

import operator
import random

import numpy as np
from deap import base, creator, gp, tools

from deap_cmgp import cmgp, lgp, presets, rules

pset = gp.PrimitiveSet("main", 2)
for function in (np.add, np.subtract, np.multiply):
    pset.addPrimitive(function, 2)
pset.addTerminal(1.0)
pset.renameArguments(ARG0="x", ARG1="y")

creator.create("Tree", gp.PrimitiveTree, fitness=rules.GainFitness)

toolbox = base.Toolbox()
presets.tuned(toolbox, lgp.InstructionSet(2, names=["x", "y"]))
# Only what touches a program is replaced.
toolbox.register("code", gp.genHalfAndHalf, pset, min_=1, max_=2)
toolbox.register("individual", tools.initIterate, creator.Tree, toolbox.code)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("execute", cmgp.execute_trees, pset=pset)
toolbox.register("branch", gp.genFull, min_=0, max_=2)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=pset)
for name in ("mate", "mutate"):
    toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), max_value=6))


def main() -> None:
    random.seed(0)
    X, X_test = np.random.default_rng(0).normal(size=(2, 400, 2))  # Synthetic: an exclusive or.
    y, y_test = (rows[:, 0] * rows[:, 1] > 0 for rows in (X, X_test))

    team, _ = rules.eaRules(toolbox.population(n=100), toolbox, X, y, ngen=20, verbose=False)

    print(team)
    print(f"Accuracy: {np.mean(team.predict(X_test) == y_test):.2f}")


if __name__ == "__main__":
    main()
