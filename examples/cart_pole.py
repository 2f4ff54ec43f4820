"""An agent with memory: balance a pole on a cart, seeing positions but no velocities."""

import random
from math import cos, radians, sin

import numpy as np
from deap import algorithms, base, creator, tools

from deap_cmgp import lgp

GRAVITY, MASS, POLE_MASS, HALF_POLE, PUSH, TICK = 9.8, 1.1, 0.1, 0.5, 10.0, 0.02  # In SI units.
TRACK, TILT, STEPS = 2.4, radians(12), 300  # An episode ends beyond any of these.

creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Individual", lgp.Program, fitness=creator.FitnessMax)


def episode(agent: lgp.Agent, angle: float) -> int:
    """Return how many steps the pole stays up. A positive output pushes the cart to the right."""
    agent.reset()
    position = speed = spin = 0.0
    for step in range(STEPS):
        if abs(position) > TRACK or abs(angle) > TILT:
            return step
        force = PUSH if agent(position / TRACK, angle / TILT) > 0 else -PUSH
        drive = (force + POLE_MASS * HALF_POLE * spin**2 * sin(angle)) / MASS
        inertia = HALF_POLE * (4 / 3 - POLE_MASS * cos(angle) ** 2 / MASS)
        turning = (GRAVITY * sin(angle) - drive * cos(angle)) / inertia
        position, angle = position + TICK * speed, angle + TICK * spin
        speed += TICK * (drive - POLE_MASS * HALF_POLE * turning * cos(angle) / MASS)
        spin += TICK * turning
    return STEPS


def steps_balanced(program: lgp.Program, degrees: tuple[float, ...] = (-6, 3)) -> tuple[float]:
    agent = lgp.Agent(program, iset)
    return (sum(episode(agent, radians(start)) for start in degrees) / len(degrees),)


iset = lgp.InstructionSet(
    2,
    names=["position", "angle"],
    operators=["add", "sub", "copy"],
    n_registers=2,
    coefficients=True,
    memory=True,
)

toolbox = base.Toolbox()
toolbox.register("code", lgp.genRandom, iset, min_=2, max_=12)
toolbox.register("individual", tools.initIterate, creator.Individual, toolbox.code)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", steps_balanced)
toolbox.register("select", tools.selTournament, tournsize=4)
toolbox.register("mate", lgp.cxSegment)
toolbox.register("mutate", lgp.mutProgram, iset=iset)


def main() -> None:
    random.seed(0)
    population, best = toolbox.population(n=300), tools.HallOfFame(1)
    stats = tools.Statistics(lambda program: program.fitness.values)
    stats.register("max", np.max)

    algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen=20, stats=stats, halloffame=best)

    print(lgp.listing(lgp.effective(best[0], iset), iset))
    (steps,) = steps_balanced(best[0], degrees=(-5, -2, 1, 4))
    print(f"From new angles, balanced for {steps:.0f} of {STEPS} steps")


if __name__ == "__main__":
    main()
