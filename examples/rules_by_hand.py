"""The rule learner's loop, written out for two classes. `rules.eaRules` does the same for any."""

import random

import numpy as np
from deap import base

from deap_cmgp import lgp, presets, rules

# A synthetic table, in which no column says anything by itself.
X, X_test = np.random.default_rng(0).normal(size=(2, 1000, 6))
y, y_test = ((rows[:, 0] * rows[:, 1] * rows[:, 2] > 0) & (rows[:, 3] > -1) for rows in (X, X_test))

toolbox = base.Toolbox()
presets.tuned(toolbox, lgp.InstructionSet(6, names=list("abcdef"), operators=["mul", "div"]))


def main() -> None:
    random.seed(0)
    state, training = rules.RuleState(toolbox.population(n=50)), rules.TrainingSet(X, y)
    board = rules.Board(state, toolbox, training)
    (label,) = board.labels  # Two classes need only one score.

    for generation in range(8):
        task, draft = board.task(label), board.drafts[label]
        prices = toolbox.price(task, board.terms, board.terms, toolbox.limits)

        # Breed formulas that explain what the rules still get wrong.
        formulas, _ = rules.evolve_formulas(state, toolbox, task, breed=True)

        # Propose larger and smaller rules, fit their numbers, and keep the best.
        larger = toolbox.grow(draft, task, prices, formulas)
        smaller = toolbox.prune(draft, task, prices)
        fitted = [toolbox.fit(each, task, prices) for each in (draft, *larger, *smaller)]
        board.offer(label, min(fitted, key=lambda each: each.loss + prices.of(each)), prices)
        print(f"Generation {generation}: {board.terms} terms, loss {board.member().loss:.3f}")

    team = toolbox.team(state, training)
    print(team)
    print(f"Accuracy: {np.mean(team.predict(X_test) == y_test):.2f}")


if __name__ == "__main__":
    main()
