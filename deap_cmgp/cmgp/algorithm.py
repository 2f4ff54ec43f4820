"""The CMGP loop, as DEAP shapes its algorithms."""

from collections.abc import Iterator
from typing import Any

from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp.cmgp.generation import generation
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.state import Evolution
from deap_cmgp.common import breeding
from deap_cmgp.common.logbook import logged
from deap_cmgp.toolboxes import warn_of_unused

STEPS = (*breeding.STEPS, "wrap", "demand")


def iterCMGP(
    state: Evolution, toolbox: base.Toolbox, training: TrainingSet, ngen: int
) -> Iterator[dict[str, float]]:
    """Run generations, and yield a record after each. It ends sooner if every class has stopped.

    Args:
        state: Changed in place.
        toolbox: The operators that `presets.thesis` registers.
        training: The labelled rows.
        ngen: The most generations.
    """
    _refuse_rules(toolbox)
    warn_of_unused(toolbox, "CMGP", STEPS, breeding.SYNONYMS)
    state.admit(training)
    for _ in range(ngen):
        if all(state.niches[label].settled for label in training.members):
            return
        nevals = generation(state, toolbox, training)
        yield {
            "gen": state.generation,
            "nevals": nevals,
            "learners": sum(len(archive.programs) for archive in state.archives),
            "points": sum(len(archive.points) for archive in state.archives),
            "settled": sum(niche.settled for niche in state.niches),
        }


def eaCMGP(
    population: list[Any] | Evolution,
    toolbox: base.Toolbox,
    X: ArrayLike,
    y: ArrayLike,
    ngen: int = 100,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
) -> tuple[Any, tools.Logbook]:
    """Evolve a team that classifies the rows `X` as `y`, whose classes are numbered from 0.

    Args:
        population: A list of individuals, which is updated in place, or an `Evolution` to resume.
        toolbox: The operators that `presets.thesis` registers.
        X: Numbers, of shape (rows, inputs).
        y: The class number of each row.
        ngen: The most generations.
        stats: Compiled into each record of the logbook.
        halloffame: Its scores come from different samples, as each generation draws its own points.
        verbose: Whether to print each record.

    Returns:
        The team, and a logbook with a record for each generation.
    """
    _refuse_rules(toolbox)
    state = population if isinstance(population, Evolution) else Evolution(population)
    training = TrainingSet(X, y)
    records = iterCMGP(state, toolbox, training, ngen)
    logbook = logged(records, state.population, stats, halloffame, verbose)
    return toolbox.team(state.archives, training, toolbox.execute), logbook


def _refuse_rules(toolbox: base.Toolbox) -> None:
    if getattr(toolbox, "learns_rules", False):
        raise TypeError(
            "this toolbox learns rules, which have their own loop: call deap_cmgp.rules.eaRules "
            "with the same arguments, or rules.iterRules"
        )
