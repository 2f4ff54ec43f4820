"""The CMGP loop, as DEAP shapes its algorithms."""

from collections.abc import Iterator
from typing import Any

from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp.cmgp.generation import evolveThesis
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.state import Evolution


def iterCMGP(
    state: Evolution, toolbox: base.Toolbox, training: TrainingSet, ngen: int
) -> Iterator[dict[str, float]]:
    """Run generations, and yield a record after each. It ends sooner if every class has stopped.

    Args:
        state: Changed in place.
        toolbox: The operators that a preset registers. Its `evolve` runs the generations; without
            one, they are the thesis's.
        training: The labelled rows.
        ngen: The most generations.
    """
    return getattr(toolbox, "evolve", evolveThesis)(state, toolbox, training, ngen)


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

    `population` is a list of individuals, which is updated in place, or an `Evolution` to go on
    from. The toolbox holds the operators that a preset registers. Fitness depends on each
    generation's points, so the scores in a `halloffame` come from different samples.

    Args:
        population: A list of individuals, or an `Evolution`.
        toolbox: The operators.
        X: The rows.
        y: Their classes.
        ngen: The most generations.
        stats: Compiled into each record of the logbook.
        halloffame: Updated before each record.
        verbose: Whether to print each record.

    Returns:
        The team, and a logbook with a record for each generation.
    """
    state = population if isinstance(population, Evolution) else Evolution(population)
    training = TrainingSet(X, y, as_cells=getattr(toolbox, "takes_cells", False))
    logbook = tools.Logbook()
    for record in iterCMGP(state, toolbox, training, ngen):
        logbook.header = [*record, *(stats.fields if stats else [])]
        if halloffame is not None:
            halloffame.update(state.population)
        logbook.record(**record, **(stats.compile(state.population) if stats else {}))
        if verbose:
            print(logbook.stream)
    return toolbox.team(state.archives, training, toolbox.execute), logbook
