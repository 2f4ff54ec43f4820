"""The Santa Fe ant follows a broken trail of 89 pieces of food.

Its instructions act on the world, so this script steps through them itself, round and round.
"""

import random
from collections.abc import Callable
from itertools import cycle

from deap import algorithms, base, creator, tools

from deap_cmgp import lgp

# For each row of the 32 by 32 torus, the columns that hold food.
ROWS = (
    "1 2 3/3/3 25 26 27/3 24 29/3 24 29/3 4 5 6 8 9 10 11 12 21 22/12 29/12 20/12 20 29/12 20/20/"
    "12 29/12/12 20 26 27 28/12 20 23/17//12 24/12 16 27/12 16/12 16/12 16 26/12 23/12/"
    "3 4 7 8 9 10 11 16/1 16/1 16/1 8 9 10 11 12 13 14/1 7/7/2 3 4 5"
)
FOOD = {(r, int(c)) for r, columns in enumerate(ROWS.split("/")) for c in columns.split()}
STEPS, PATIENCE = 600, 40
MOVE, LEFT, RIGHT = range(3)


def eaten(choose: Callable[[bool], int]) -> int:
    """Walk the trail. `choose` is told whether food is ahead. A starving ant is stopped."""
    food, row, column, down, across, last_meal = set(FOOD), 0, 0, 0, 1, 0
    for step in range(STEPS):
        ahead = (row + down) % 32, (column + across) % 32
        action = choose(ahead in food)
        if action != MOVE:
            down, across = (-across, down) if action == LEFT else (across, -down)
        else:
            row, column = ahead
            if ahead in food:
                food.remove(ahead)
                last_meal = step
        if step - last_meal > PATIENCE:
            break
    return len(FOOD) - len(food)


ACTIONS = {"move": MOVE, "left": LEFT, "right": RIGHT}
operators = [lgp.Operator(name, 1, abs) for name in ACTIONS]  # Only their names are used.
iset = lgp.InstructionSet(
    2, names=["food", "no_food"], operators=["if", *operators], n_registers=1, constants=None
)


def evaluate(program: lgp.Program) -> tuple[int]:
    """An `if` on an input guards the next action. One on the register always holds."""
    actions = [ACTIONS.get(iset.operators[step.opcode].name) for step in program]
    sensors = [step.operand if step.reads_input else None for step in program]
    steps = cycle(zip(actions, sensors, strict=True))

    def choose(is_food_ahead: bool) -> int:
        holds = True
        for _ in program:
            action, sensor = next(steps)
            if action is None:
                holds &= sensor is None or (is_food_ahead, not is_food_ahead)[int(sensor)]
            elif holds:
                return action
            else:
                holds = True
        return LEFT  # A whole round did nothing.

    return (eaten(choose),)


creator.create("Food", base.Fitness, weights=(1.0,))
creator.create("Ant", lgp.Program, fitness=creator.Food)

toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.Ant(lgp.genRandom(iset, 5, 15)))
toolbox.register("evaluate", evaluate)
toolbox.register("select", tools.selTournament, tournsize=7)
toolbox.register("mate", lgp.cxSegment)
toolbox.register("mutate", lgp.mutProgram, iset=iset)


def main() -> None:
    random.seed(0)
    population, best = [toolbox.individual() for _ in range(300)], tools.HallOfFame(1)
    algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen=20, halloffame=best, verbose=False)
    print(lgp.listing(best[0], iset))
    print(f"Ate {best[0].fitness.values[0]:.0f} of {len(FOOD)} pieces")


if __name__ == "__main__":
    main()
