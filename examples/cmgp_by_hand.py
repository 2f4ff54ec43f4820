"""The thesis's CMGP on iris, assembled operator by operator. `presets.thesis` does the same."""

import random

import numpy as np
from deap import base, creator, tools
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from deap_cmgp import cmgp, lgp

iris = load_iris()

# Error is minimised, new coverage maximised and size minimised.
creator.create("Objectives", base.Fitness, weights=(-1.0, 1.0, -1.0))
creator.create("Learner", lgp.Program, fitness=creator.Objectives)

iset = lgp.InstructionSet(4, names=iris.feature_names, operators=["add", "sub", "mul", "aq"])

toolbox = base.Toolbox()
toolbox.register("code", lgp.genRandom, iset, min_=2, max_=10)
toolbox.register("individual", tools.initIterate, creator.Learner, toolbox.code)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("execute", lgp.execute, iset=iset)

# Draw the point population, and note which points the archives do not cover yet.
toolbox.register("sample", cmgp.sampleBalanced, size=50)
toolbox.register("demand", cmgp.demandUncovered)

# Breed.
toolbox.register("parents", cmgp.selByRank)
toolbox.register("vary", cmgp.varBreed, cxpb=0.5, mutpb=0.9)
toolbox.register("mate", lgp.cxSegment)
toolbox.register("mutate", lgp.mutProgram, iset=iset)

# Fit a Gaussian to each program's densest cluster of outputs, score it, and replace by PCGA.
toolbox.register("wrap", cmgp.wrapDensest)
toolbox.register("objectives", cmgp.evalObjectives)
toolbox.register("select", cmgp.selPCGA)

# Archive by IPCA, stop a class once its rank histogram settles, and let the winner take all.
toolbox.register("nominate", cmgp.nominateAll)
toolbox.register("archive", cmgp.updateArchive, max_learners=3, max_points=50, purity=0.9)
toolbox.register("stop", cmgp.stopSettled)
toolbox.register("team", cmgp.teamOfAll)


def main() -> None:
    random.seed(0)
    X, X_test, y, y_test = train_test_split(scale(iris.data), iris.target, random_state=0)
    stats = tools.Statistics(len)
    stats.register("length", lambda lengths: np.mean(lengths).round(1))

    team, _ = cmgp.eaCMGP(toolbox.population(n=150), toolbox, X, y, ngen=30, stats=stats)

    team.legend = cmgp.Legend(iset, iris.target_names.tolist())
    print(team)
    print(f"Accuracy: {np.mean(team.predict(X_test) == y_test):.2f}")


if __name__ == "__main__":
    main()
