"""Symbolic regression with fitted constants: recover a damped wave from its samples."""

import random

import numpy as np
from deap import algorithms, base, tools

from deap_cmgp import lgp, presets

T = np.linspace(0, 4, 200)[:, None]
WAVE = 2.5 * np.exp(-0.7 * T[:, 0]) * np.sin(3.1 * T[:, 0])

iset = lgp.InstructionSet(1, names=["t"], operators=["add", "mul", "exp", "sin"])

toolbox = base.Toolbox()
presets.regression(toolbox, iset, T, WAVE, max_length=16)


def main() -> None:
    random.seed(0)
    population, best = toolbox.population(n=200), tools.HallOfFame(1)
    stats = tools.Statistics(lambda program: program.fitness.values)
    stats.register("min", np.min)
    stats.register("median", np.median)

    algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen=15, stats=stats, halloffame=best)

    print(lgp.listing(best[0], iset))
    print("f(t) =", lgp.formula(best[0], iset))
    print(f"Mean squared error: {best[0].fitness.values[0]:.4f}")


if __name__ == "__main__":
    main()
