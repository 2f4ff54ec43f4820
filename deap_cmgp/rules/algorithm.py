"""The rule learner's loop, as DEAP shapes its algorithms."""

from collections.abc import Iterator
from typing import Any

from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp.common import breeding
from deap_cmgp.common.logbook import logged
from deap_cmgp.rules.board import Board
from deap_cmgp.rules.state import RuleState
from deap_cmgp.rules.steps import evolve_formulas, improve_rules
from deap_cmgp.rules.training import TrainingSet
from deap_cmgp.toolboxes import warn_of_unused

STEPS = (*breeding.STEPS, "subsample", "extend", "price", "grow", "prune", "fit")


def iterRules(
    state: RuleState, toolbox: base.Toolbox, training: TrainingSet, ngen: int
) -> Iterator[dict[str, float]]:
    """Run generations, and yield a record after each. It ends sooner if every class has stopped.

    Args:
        state: Changed in place.
        toolbox: The operators that `presets.tuned` registers.
        training: The labelled rows.
        ngen: The most generations.
    """
    warn_of_unused(toolbox, "The rule learner", STEPS, breeding.SYNONYMS)
    board = Board(state, toolbox, training)
    for _ in range(ngen):
        if not (labels := state.unsettled_classes()):
            return

        # Evolve formulas for the class that needs them most: stalled first, then least explained.
        # Breeding seldom pays until a class has stalled, so until then formulas are only extended.
        labels.sort(key=lambda c: (state.idle[c] > 0, board.task(c).unexplained), reverse=True)
        task, has_stalled = board.task(labels[0]), state.idle[labels[0]] > 0
        formulas, nevals = evolve_formulas(state, toolbox, task, breed=has_stalled)

        # Each class may use them, as it grows or prunes its rules by one step.
        for label in labels:
            has_changed = improve_rules(board, label, formulas, toolbox)
            state.idle[label] = 0 if has_changed else state.idle[label] + 1
            team = board.member()
            toolbox.archive(state.front, team)
            if toolbox.stop(state.idle[label], board.task(label), state.inherits):
                del state.idle[label]  # It has settled.

        state.generation += 1
        yield {
            "gen": state.generation,
            "nevals": nevals,
            "rules": sum(len(score.rules) for score in team.scores),
            "terms": team.terms,
            "loss": team.loss,
            "settled": len(board.labels) - len(state.idle) - len(state.waiting),
        }


def eaRules(
    population: list[Any] | RuleState,
    toolbox: base.Toolbox,
    X: ArrayLike,
    y: ArrayLike,
    ngen: int = 100,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
) -> tuple[Any, tools.Logbook]:
    """Learn a team of rules that classifies the rows `X` as `y`, whose classes are numbered from 0.

    A formula's fitness is its gain over the rules of its own generation, so those in a
    `halloffame` were scored against different rules.

    Args:
        population: A list of formulas, which is updated in place; or a `RuleState` to go on from.
        toolbox: The operators that `presets.tuned` registers.
        X: The rows, in any units, with NaN for a gap.
        y: Their classes.
        ngen: The most generations.
        stats: Compiled into each record of the logbook.
        halloffame: Updated before each record.
        verbose: Whether to print each record.

    Returns:
        The team, and a logbook with a record for each generation.
    """
    state = population
    if not isinstance(state, RuleState):  # Of the thesis's state, only its programs are of use.
        state = RuleState(getattr(state, "population", state))
    training = TrainingSet(X, y)
    records = iterRules(state, toolbox, training, ngen)
    logbook = logged(records, state.population, stats, halloffame, verbose)
    return toolbox.team(state, training), logbook
